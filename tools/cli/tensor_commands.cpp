// pack, unpack and inspect.
#include "assembler/tensor_files/format_grammar.h"
#include "assembler/tensor_files/inspection.h"
#include "tools/cli/commands.h"

namespace lacuna::cli {
namespace {

ElementChoice element_choice(const std::string& dtype, std::optional<int64_t> zero) {
  if (dtype.empty()) return {std::nullopt, zero};
  return {parse_element_type(dtype), zero};
}

Format format_option(const std::string& text) {
  try {
    return parse_format(text);
  } catch (const SyntaxError& error) {
    fail("in --format: {}\n  {}\n  {:>{}}", error.what(), text, '^', error.offset() + 1);
  }
}

/// Puts "cannot `verb` 'file'" before an Error about what the file holds.
template <typename Function>
auto working_on(std::string_view verb, const std::string& file, Function work) {
  const HostTensor tensor = read_tensor_file(file);
  try {
    return work(tensor);
  } catch (const Error& error) {
    fail("cannot {} '{}': {}", verb, file, error.what());
  }
}

}  // namespace

void pack_command(const PackOptions& options) {
  const Format format = format_option(options.format);
  const ElementChoice choice = element_choice(options.dtype, options.zero);
  check_tensor_output_name(options.output);
  const HostTensor packed = working_on("pack", options.file, [&](const HostTensor& tensor) {
    return pack_tensor(tensor, format, choice, static_cast<Pruning>(options.prune));
  });
  write_tensor_file(options.output, packed);
}

void unpack_command(const std::string& file, const std::string& output) {
  check_tensor_output_name(output);
  working_on("unpack", file, [&](const HostTensor& tensor) { write_tensor_file(output, tensor); });
}

void inspect_command(const InspectOptions& options) {
  const ElementChoice choice = element_choice(options.dtype, options.zero);
  fmt::print("{}", working_on("inspect", options.file, [&](const HostTensor& tensor) {
               const Inspection inspection = inspect(tensor, choice);
               return options.json ? to_json(inspection, tensor) : to_text(inspection);
             }));
}

}  // namespace lacuna::cli
