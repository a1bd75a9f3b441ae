#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

namespace lacuna::onnx {

/// Assembly text in columns.
class Listing {
 public:
  /// A far listing does not count on descriptors and names lying within reach of its instructions.
  explicit Listing(bool is_far) : is_far_(is_far) {}

  bool is_far() const { return is_far_; }
  const std::string& text() const { return text_; }

  void line(std::string_view text = "") { (text_ += text) += '\n'; }
  void append(const Listing& more) { text_ += more.text_; }

  template <typename... Operands>
  void instruction(std::string_view mnemonic, const Operands&... operands) {
    instruction_with(mnemonic, {fmt::format("{}", operands)...});
  }

  void instruction_with(std::string_view mnemonic, const std::vector<std::string>& operands) {
    std::string joined;
    for (const std::string& operand : operands) joined += (joined.empty() ? "" : ", ") + operand;
    line(operands.empty() ? fmt::format("    {}", mnemonic)
                          : fmt::format("    {:<13} {}", mnemonic, joined));
  }

  void load_descriptor(const std::string& target, const std::string& tensor) {
    if (is_far_) instruction("la", "t5", tensor + ".descriptor");
    instruction("tload", target, is_far_ ? "(t5)" : tensor);
  }

  void begin_region(const std::string& quoted_name) {
    if (!is_far_) return instruction("region.begin", quoted_name);
    line(fmt::format(".pushsection .rodata\n1:  .asciz {}\n.popsection", quoted_name));
    instruction("la", "t5", "1b");
    instruction("region.begin", "t5");
  }

  /// Ends the last line with a comment.
  void remark(std::string_view comment) {
    constexpr size_t column = 50;
    text_.pop_back();
    const size_t length = text_.size() - (text_.rfind('\n') + 1);
    line(fmt::format("{:{}}# {}", "", length < column ? column - length : 1, comment));
  }

 private:
  bool is_far_;
  std::string text_;
};

}  // namespace lacuna::onnx
