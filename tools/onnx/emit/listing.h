#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

namespace lacuna::onnx {

/// Assembly text in columns.
class Listing {
 public:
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

  /// Ends the last line with a comment.
  void remark(std::string_view comment) {
    constexpr size_t column = 50;
    text_.pop_back();
    const size_t length = text_.size() - (text_.rfind('\n') + 1);
    line(fmt::format("{:{}}# {}", "", length < column ? column - length : 1, comment));
  }

 private:
  std::string text_;
};

}  // namespace lacuna::onnx
