#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace lacuna {

/// Something wrong with the user's input, worded for the user. Raised while an instruction
/// executes, it becomes a trap, and the core adds the source line.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An Error whose text is whole diagnostics, each with its place, to be printed as it is.
class Diagnostics : public Error {
 public:
  using Error::Error;
};

template <typename... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Arguments...> message,
                                                 Arguments&&... arguments) {
  throw Error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace lacuna
