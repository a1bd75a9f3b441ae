#include "assembler/linker.h"

namespace lacuna {

std::string explain_link_errors(std::string_view messages, const std::vector<LinkerInput>&) {
  return std::string(messages);
}

}  // namespace lacuna
