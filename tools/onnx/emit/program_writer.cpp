// model.s: the graph's inputs and outputs, then for each layer a comment, its tensors and its code.
#include "tools/onnx/emit/program_writer.h"

#include <cctype>

#include "tools/onnx/emit/nest_writer.h"
#include "tools/onnx/schedule/weight_formats.h"

namespace lacuna::onnx {
namespace {

/// "conv_3", from an operator that the table has, so from letters and a domain's dots.
std::string label_for(const Layer& layer, size_t number) {
  std::string label = layer.main->operation.substr(layer.main->operation.rfind('.') + 1);
  for (char& letter : label) letter = static_cast<char>(std::tolower(letter));
  return fmt::format("{}_{}", label, number);
}

std::string typed_shape(const Tensor& tensor) {
  return lacuna::to_string(machine_type(tensor.type()), machine_shape(tensor.shape));
}

void describe_spmac(const Nest& nest, Listing& text) {
  const std::vector<Operand>& operands = nest.steps[0].operands;
  const Operand& x = operands[activations_argument];
  const Operand& w = operands[weights_argument];
  text.line(fmt::format("# {} by {} gives {}.", typed_shape(x.tensor), typed_shape(w.tensor),
                        typed_shape(operands[0].tensor)));
  if (w.tensor.is_constant()) {
    text.line(fmt::format("# The weights are {:.0f}% zero, and stored as {}.",
                          100 * share_of_zeros(w), lacuna::to_string(nest.weights_format)));
  }
  if (x.buffer && kind_of(nest.buffers[*x.buffer].format) == FormatKind::csc) {
    text.line("# The input is likely to be sparse, and is compressed wherever it turns out to be.");
  }
}

void write_layer(const Layer& layer, size_t number, Declarations& declarations, Listing& text) {
  const std::string label = declarations.new_name(label_for(layer, number));
  text.line();
  text.line(fmt::format("#{:=<98}", " "));
  for (const Node* node : layer.nodes) {
    text.line(fmt::format("# {} {}", node->operation, in_quotes(node->name)));
  }
  Listing code(text.is_far());
  code.line(label + ":");
  code.begin_region(in_quotes(layer.main->name));
  for (const Nest& nest : layer.nests) {
    if (nest.multiplies()) describe_spmac(nest, text);
    write_nest(nest, label, declarations, code);
  }
  code.instruction("region.end");
  text.line("\n" + declarations.take_text());
  text.append(code);
}

/// Whether `tload` and `region.begin` surely reach their targets, which follow the code. Code and
/// names take less than half the bytes of their text.
bool is_within_reach(const Listing& layers, const Declarations& declarations) {
  constexpr size_t reach_bytes = 1 << 20;
  return layers.text().size() / 2 + declarations.name_count() * sizeof(Descriptor) < reach_bytes;
}

CompiledModel write_model(const LoweredGraph& graph, const Schedule& schedule,
                          const MachineConfig& machine, const OnnxOptions& options, bool is_far) {
  CompiledModel model;
  Declarations declarations(model, options);
  declarations.declare_storage(graph, schedule);
  const std::string storage = declarations.take_text();

  Listing layers(is_far);
  for (size_t index = 0; index < schedule.layers.size(); ++index) {
    write_layer(schedule.layers[index], index + 1, declarations, layers);
  }
  if (!is_far && !is_within_reach(layers, declarations)) {
    return write_model(graph, schedule, machine, options, true);
  }
  model.source = fmt::format(
      "# An ONNX model, compiled for a MAC array of {} x {} and a scratchpad of {} bytes.\n"
      "# Inputs and outputs have the model's layout. Between layers, images are [H, W, C].\n\n"
      "{}{}\n.text\n.globl _start\n_start:\n{}\n    halt\n",
      machine.mac.rows, machine.mac.columns, machine.scratchpad.bytes, storage,
      macros_for(layers.text()), layers.text());
  return model;
}

}  // namespace

CompiledModel write_program(const LoweredGraph& graph, const Schedule& schedule,
                            const MachineConfig& machine, const OnnxOptions& options) {
  return write_model(graph, schedule, machine, options, false);
}

}  // namespace lacuna::onnx
