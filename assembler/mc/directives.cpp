#include "assembler/mc/directives.h"

#include "assembler/mc/raw_instruction.h"
#include "assembler/mc/source_error.h"

namespace lacuna::mc {

void Directives::parse_default() {
  const llvm::AsmToken name = parser.getTok();
  check(parser.parseToken(llvm::AsmToken::Identifier, "expected a name, as in `.default N, 32`"));
  check_is_no_register(name.getString());
  check(parser.parseComma());
  definitions.set_default(name.getString(), expressions.parse_constant());
}

void Directives::observe(llvm::StringRef name, llvm::SMLoc location) {
  if (name == ".macro") {
    expansions.before_macro();
  } else if (name == ".rept" || name == ".rep") {
    expansions.before_rept(location);
  } else if (name == ".irp" || name == ".irpc") {
    expansions.before_irp(location, name == ".irpc");
  } else if (name == ".include") {
    expansions.before_include(location);
  } else if (name == ".incbin") {
    expansions.before_incbin();
  } else if (name == ".ds" || name.starts_with(".ds.") || name.starts_with(".dcb")) {
    expansions.before_repeated_data();
  } else if (name == ".file" && parser.getTok().is(llvm::AsmToken::Integer)) {
    // LLVM makes a table as long as the number, as it does for CodeView's.
    constexpr uint64_t max_file_number = 100'000;
    if (parser.getTok().getAPIntVal().ugt(max_file_number)) {
      fail_at(parser.getTok().getLoc(), "a file's number may be at most {}", max_file_number);
    }
    lines.leave_to_source();
  } else if (name.starts_with(".cv_")) {
    fail_at(location, "CodeView is for Windows; describe lines with .file and .loc");
  }
}

bool Directives::parse(const llvm::AsmToken& directive) {
  const std::string name = directive.getString().lower();
  if (name == ".tensor") {
    tensors.parse();
  } else if (name == ".default") {
    parse_default();
  } else if (name == ".scratch") {
    streamer.switchSection(streamer.sections.scratchpad);
  } else if (name == ".insn") {
    parse_raw_instruction(parser, operands, writer, directive.getLoc());
  } else if (name == ".option" || name == ".attribute") {
    // They choose among extensions and kinds of relaxation, and there is only RV32IM, unrelaxed.
    parser.parseStringToEndOfStatement();
  } else if (name == macro_marker) {
    expansions.parse_macro_marker(directive.getLoc());
  } else {
    observe(name, directive.getLoc());
    return false;
  }
  check(parser.parseEOL());
  return true;
}

}  // namespace lacuna::mc
