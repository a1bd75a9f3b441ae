// A C macro for each of the accelerator's instructions. They are written with `.insn`, which
// clang's own assembler knows, and are macros because a register's number must be a constant even
// without optimisation.

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include <map>
#include <set>

#include "isa/generator/backends.h"

namespace lacuna::generator {
namespace {

constexpr unsigned rd_bit = 7, rs1_bit = 15, rs2_bit = 20, funct_bit = 25, rs3_bit = 27;

bool is_custom(const InstructionRecord& instruction) {
  return std::set{0x0BU, 0x2BU, 0x5BU, 0x7BU}.contains(instruction.match & 0x7F);
}

/// The parts of one `__asm__` statement.
class Intrinsic {
 public:
  explicit Intrinsic(const InstructionRecord& instruction) : instruction_(instruction) {
    // The parameters come in the order that assembly writes them.
    for (const char letter : instruction.syntax) {
      if (letter >= '0' && letter <= '9') add(instruction.operands.at(letter - '0'));
    }
  }

  std::string definition() const {
    std::string body =
        fmt::format("__asm__ volatile({} : {} : {} : \"memory\")", assembly(),
                    has_result_ ? "[rd] \"=r\"(lacuna_result)" : "", fmt::join(inputs_, ", "));
    // Without operands, a % in the string needs no escape.
    if (target_ != nullptr && inputs_.empty()) body = fmt::format("__asm__({})", assembly());
    if (has_result_) body = "int32_t lacuna_result; " + body + "; lacuna_result";
    return fmt::format("/* {}: {} */\n#define {}({}) \\\n  __extension__({{ {}{}; }})\n",
                       usage_of(instruction_), instruction_.summary,
                       llvm::StringRef(instruction_.name).lower(), fmt::join(parameters_, ", "),
                       checks_, body);
  }

 private:
  void add(const OperandRecord& operand) {
    const std::string& name = operand.name;
    const unsigned first_bit = operand.fields.front().word_bit;
    if (operand.kind == "scalar_out") {
      has_result_ = true;
      fields_[first_bit] = "%[rd]";
      return;
    }
    parameters_.push_back(name);
    // The preprocessor would replace a parameter's own name between the brackets.
    const std::string reference = fmt::format("%[{}_]", name);
    if (operand.kind == "pc_relative") {
      target_ = &operand;
    } else if (operand.kind == "scalar_in") {
      inputs_.push_back(fmt::format("[{0}_] \"r\"(lacuna_word({0}))", name));
      fields_[first_bit] = reference;
    } else {
      inputs_.push_back(fmt::format("[{0}_] \"i\"({0})", name));
      checks_ += fmt::format("LACUNA_CHECK({}, {}, {}); ", name, operand.lowest, operand.highest);
      if (operand.lowest < 0) {
        offset_ = &operand;
      } else {
        fields_[first_bit] = first_bit == funct_bit ? reference : "x" + reference;
      }
    }
  }

  std::string register_at(unsigned bit) const {
    const auto found = fields_.find(bit);
    return found != fields_.end() ? found->second
                                  : fmt::format("x{}", instruction_.match >> bit & 31);
  }

  /// C string literals.
  std::string assembly() const {
    const uint32_t opcode = instruction_.match & 0x7F;
    if (target_ != nullptr) {
      return fmt::format("LACUNA_{}(\".insn j {:#x}, {}, \", {})",
                         target_->definition == "StringTarget" ? "WITH_STRING" : "WITH_DESCRIPTOR",
                         opcode, register_at(rd_bit), target_->name);
    }
    const std::string codes = fmt::format("{:#x}, {}", opcode, instruction_.match >> 12 & 7);
    if (offset_ != nullptr) {
      const bool is_store = offset_->fields.size() > 1;
      return fmt::format("\".insn {} {}, {}, %[{}_]({})\"", is_store ? 's' : 'i', codes,
                         register_at(is_store ? rs2_bit : rd_bit), offset_->name,
                         register_at(rs1_bit));
    }
    const bool has_four = fields_.contains(rs3_bit);
    return fmt::format("\".insn {} {}, {}, {}, {}, {}{}\"", has_four ? "r4" : "r", codes,
                       fields_.contains(funct_bit)
                           ? fields_.at(funct_bit)
                           : std::to_string(instruction_.match >> funct_bit),
                       register_at(rd_bit), register_at(rs1_bit), register_at(rs2_bit),
                       has_four ? ", " + register_at(rs3_bit) : "");
  }

  const InstructionRecord& instruction_;
  std::vector<std::string> parameters_;
  std::vector<std::string> inputs_;
  std::string checks_;
  /// The text of each field that an operand fills, by its lowest bit.
  std::map<unsigned, std::string> fields_;
  const OperandRecord* target_ = nullptr;
  const OperandRecord* offset_ = nullptr;
  bool has_result_ = false;
};

}  // namespace

std::string intrinsics_header(const Description& description) {
  std::string macros;
  std::map<std::string, int64_t> words;
  for (const InstructionRecord& instruction : description.instructions) {
    if (!is_custom(instruction)) continue;
    macros += "\n" + Intrinsic(instruction).definition();
    for (const OperandRecord& operand : instruction.operands) {
      words.insert(operand.words.begin(), operand.words.end());
    }
  }
  std::string text =
      "/* Lacuna's instructions for C. Generated from the description of the ISA. */\n"
      "#pragma once\n\n#include \"lacuna_base.h\"\n\nenum {\n";
  for (const auto& [word, value] : words) {
    text += fmt::format("  LACUNA_{} = {},\n", llvm::StringRef(word).upper(), value);
  }
  return text + "};\n" + macros;
}

}  // namespace lacuna::generator
