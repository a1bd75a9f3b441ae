// Our parsers raise exceptions, and LLVM's returns true; these join the two.
#pragma once

#include <llvm/Support/SMLoc.h>

#include <string_view>

#include "isa/error.h"

namespace lacuna::mc {

/// Ends the statement. One that is `final` ends the assembly too, since going on would be futile.
class SourceError : public Error {
 public:
  SourceError(llvm::SMLoc location, const std::string& message, bool final = false)
      : Error(message), location(location), final(final) {}

  llvm::SMLoc location;
  bool final;
};

template <typename... Arguments>
[[noreturn]] void fail_at(llvm::SMLoc location, fmt::format_string<Arguments...> message,
                          Arguments&&... arguments) {
  throw SourceError(location, fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// Where a part of the source text begins.
inline llvm::SMLoc location_of(std::string_view text) {
  return llvm::SMLoc::getFromPointer(text.begin());
}

/// Ends a statement whose fault LLVM's parser has recorded.
struct AlreadyReported {};

inline void check(bool failed) {
  if (failed) throw AlreadyReported();
}

}  // namespace lacuna::mc
