// Loop n keeps the start of its tile in s(2n) and the length in s(2n+1). Buffers that are loaded or
// swapped keep their tensor registers for the whole nest, and other operands are described afresh
// just before their first use in the innermost loop.
#include "tools/onnx/emit/nest_writer.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lacuna::onnx {
namespace {

using Use = ScratchBuffer::Use;

/// m31 is for `swap`.
constexpr unsigned usable_registers = 31;

std::string start_register(size_t level) { return fmt::format("s{}", 2 * level); }
std::string length_register(size_t level) { return fmt::format("s{}", 2 * level + 1); }

bool is_packed(const Format& format) { return kind_of(format) != FormatKind::dense; }

std::string_view role_of(const Step& step, size_t index) {
  if (step.multiplies()) return std::array{"out", "in", "weights", "bias"}[index];
  if (index == 0) return "out";
  if (index == 2 && step.mnemonic.find("quant") != std::string_view::npos) return "scale";
  return step.arguments[index].tensor.is_constant() ? "constant" : "in";
}

class NestWriter {
 public:
  NestWriter(const Nest& nest, const std::string& prefix, Declarations& declarations, Listing& code)
      : nest_(nest),
        prefix_(prefix),
        declarations_(declarations),
        code_(code),
        buffers_(nest.buffers.size()) {}

  void write() {
    for (const NestStep& member : nest_.steps) {
      for (size_t index = 0; index < member.operands.size(); ++index) prepare_buffer(member, index);
    }
    reserved_registers_ = next_register_;
    write_level(0);
  }

 private:
  struct BufferState {
    std::string name;
    /// The registers of two copies; `current` describes the one that is in use.
    std::string current;
    std::string other;
    /// Of a staged buffer: describes the tile that was loaded.
    std::string loaded;
  };

  std::string new_register() { return fmt::format("m{}", next_register_++); }
  std::string name_for(std::string_view role) const { return fmt::format("{}_{}", prefix_, role); }

  void prepare_buffer(const NestStep& member, size_t index) {
    const Operand& operand = member.operands[index];
    if (!operand.buffer || !buffers_[*operand.buffer].name.empty()) return;
    const ScratchBuffer& buffer = nest_.buffers[*operand.buffer];
    BufferState& state = buffers_[*operand.buffer];
    const std::string_view role = role_of(*member.step, index);
    std::string wanted = name_for(role) + "_tile";
    if (buffer.use == Use::temporary) {
      wanted = name_for(member.step->multiplies() ? "sums" : "temporary");
    }
    if (buffer.use == Use::preloaded) wanted = name_for(role) + "_copy";

    state.name = declarations_.buffer(buffer, 0, buffer.copies == 2 ? wanted + "_a" : wanted);
    if (buffer.use == Use::staged) state.loaded = new_register();
    if (buffer.copies == 2) {
      code_.load_descriptor(state.current = new_register(), state.name);
      code_.load_descriptor(state.other = new_register(),
                            declarations_.buffer(buffer, 1, wanted + "_b"));
    }
    if (buffer.use == Use::preloaded) {
      code_.load_descriptor("m29", state.name);
      describe_view("m30", operand, role);
      code_.instruction("copy", "m29", "m30");
    }
  }

  void write_level(size_t depth) {
    // Weights go first: they wait for no earlier layer, and the load engine works in order.
    for (const size_t index : {weights_argument, activations_argument}) {
      if (!nest_.multiplies()) break;
      const Operand& operand = nest_.steps[0].operands[index];
      if (operand.buffer && nest_.depth_of(operand) == depth) load_tile(index);
    }
    const std::span<const NestStep> steps = nest_.steps;
    if (depth == nest_.loops.size()) {
      write_steps(nest_.splits_channels() ? steps.first(1) : steps);
    } else {
      write_loop(depth);
      if (nest_.loops[depth].dimension == channel_dimension) write_steps(steps.subspan(1));
    }
    for (size_t index = 0; index < buffers_.size(); ++index) {
      const ScratchBuffer& buffer = nest_.buffers[index];
      if (buffer.copies == 2 && nest_.depth_of(buffer.source) == depth) {
        code_.instruction("swap", buffers_[index].current, buffers_[index].other);
      }
    }
  }

  std::string_view noun_for(const Loop& loop) const {
    if (loop.dimension == channel_dimension) return "channels";
    const Step::Kind kind = nest_.steps[0].step->kind;
    if (kind == Step::Kind::convolution) {
      return std::array{"kernels", "columns", "rows", "images"}[loop.dimension];
    }
    if (loop.dimension == 0) return nest_.multiplies() ? "kernels" : "columns";
    return loop.dimension == 1 ? "rows" : "planes";
  }

  void write_loop(size_t level) {
    const Loop& loop = nest_.loops[level];
    const std::string start = start_register(level);
    const std::string length = length_register(level);
    const std::string label = declarations_.new_name(name_for(noun_for(loop)));
    code_.instruction("li", start, 0);
    if (!loop.is_ragged()) code_.instruction("li", length, loop.tile);
    code_.line(label + ":");
    code_.remark(fmt::format("{} {}, {} at a time", loop.length, noun_for(loop), loop.tile));
    if (loop.is_ragged()) code_.instruction("tile_length", length, start, loop.tile, loop.length);
    write_level(level + 1);
    code_.instruction("add", start, start, length);
    code_.instruction("li", "t0", loop.length);
    code_.instruction("blt", start, "t0", label);
  }

  /// Makes a register describe a view in all its extent.
  void describe_view(const std::string& target, const Argument& view, std::string_view role) {
    const Tensor& tensor = view.tensor;
    Dims order = tensor.is_contiguous() ? first_integers(tensor.rank()) : memory_order(tensor);
    Argument declared = view;
    declared.tensor = permute(tensor, order);
    if (!declared.tensor.is_contiguous()) return describe_view_with_gaps(target, view, role);
    code_.load_descriptor(target, declarations_.tensor(declared, name_for(role)));
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      const auto place = std::ranges::find(order, axis) - order.begin();
      if (place == axis) continue;
      code_.instruction("ttranspose", target, target, axis, place);
      std::swap(order[axis], order[place]);
    }
  }

  /// Declares the whole span of the view as its last axis, then sets each axis.
  void describe_view_with_gaps(const std::string& target, const Argument& view,
                               std::string_view role) {
    const Tensor& tensor = view.tensor;
    int64_t below = 0;
    int64_t above = 0;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      const int64_t distance = (tensor.shape[axis] - 1) * tensor.strides[axis];
      (distance < 0 ? below : above) += std::abs(distance);
    }
    Argument span = view;
    span.tensor =
        with_rank({tensor.storage, {below + 1 + above}, {1}, tensor.offset - below}, tensor.rank());
    code_.load_descriptor(target, declarations_.tensor(span, name_for(role)));
    if (below != 0) {
      code_.instruction("li", "t0", below);
      code_.instruction("li", "t1", 1);
      code_.instruction("tslice", target, target, "t0", "t1", tensor.rank() - 1);
    }
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      if (tensor.shape[axis] == 1 && axis + 1 != tensor.rank()) continue;
      code_.instruction("set_axis", target, axis, tensor.shape[axis], tensor.strides[axis]);
    }
  }

  /// Narrows `whole` to the current tile. `tile`, if there is one, describes a buffer for it, and
  /// is cut to the same shape.
  void cut_tile(const Operand& operand, const std::string& whole, const std::string& tile) {
    const bool cuts_buffer = !tile.empty() && !is_packed(nest_.buffers[*operand.buffer].format);
    for (size_t level = 0; level < nest_.loops.size(); ++level) {
      const Loop& loop = nest_.loops[level];
      if (!operand.follows(loop)) continue;
      const int64_t axis = operand.axes[loop.dimension];
      std::string start = start_register(level);
      std::string length = length_register(level);
      if (operand.has_halo(loop)) {
        const Window& window = *operand.window;
        const unsigned side = window_axis(loop.dimension);
        code_.instruction("halo", start, length, window.stride[side], reach_of(window, side),
                          window.pad_before[side], operand.tensor.shape[axis]);
        start = "t0";
        length = "t1";
        const std::string& sliding = tile.empty() ? whole : tile;
        if (window.pad_before[side] + window.pad_after[side] != 0) {
          code_.instruction("tsetwin", sliding, sliding, "t2", side == 0 ? "pad_top" : "pad_left");
          code_.instruction("tsetwin", sliding, sliding, "t3",
                            side == 0 ? "pad_bottom" : "pad_right");
        }
      }
      if (!whole.empty()) code_.instruction("tslice", whole, whole, start, length, axis);
      if (cuts_buffer && (loop.is_ragged() || operand.has_halo(loop))) {
        code_.instruction("tslice", tile, tile, "zero", length, axis);
      }
    }
  }

  void describe_buffer(const std::string& target, size_t index) {
    const BufferState& state = buffers_[index];
    if (state.current.empty()) {
      code_.load_descriptor(target, state.name);
    } else {
      code_.instruction("tmov", target, state.current);
    }
  }

  void describe_packed_weights(const std::string& target, const Operand& weights) {
    const auto loop = std::ranges::find(nest_.loops, 0, &Loop::dimension);
    const int64_t tile_rows = loop == nest_.loops.end() ? 0 : loop->tile;
    code_.load_descriptor(target, declarations_.tensor(weights, name_for("weights"),
                                                       nest_.weights_format, tile_rows));
    if (tile_rows == 0) return;
    code_.instruction("li", "t0", tile_rows);
    code_.instruction("divu", "t0", start_register(loop - nest_.loops.begin()), "t0");
    code_.instruction("ttile", target, target, "t0");
  }

  bool holds_packed_weights(const Operand& operand) const {
    return is_packed(nest_.weights_format) &&
           &operand == &nest_.steps[0].operands[weights_argument];
  }

  void load_tile(size_t index) {
    const Operand& operand = nest_.steps[0].operands[index];
    const std::string& tile = buffers_[*operand.buffer].loaded;
    describe_buffer(tile, *operand.buffer);
    if (holds_packed_weights(operand)) {
      describe_packed_weights("m30", operand);
    } else {
      describe_view("m30", {operand.tensor, operand.zero}, role_of(*nest_.steps[0].step, index));
      cut_tile(operand, "m30", tile);
    }
    const bool compresses =
        index == activations_argument && is_packed(nest_.buffers[*operand.buffer].format);
    code_.instruction(compresses ? "csc_load" : "copy", tile, "m30");
  }

  std::string scalar_register(const Operand& operand, size_t index) {
    std::string target = fmt::format("a{}", index);
    const Number value = numbers_of(operand.tensor)[0];
    const auto real = static_cast<float>(value);
    if (!is_real(operand.tensor.type())) {
      code_.instruction("li", target, static_cast<int64_t>(value));
    } else if (std::isfinite(real)) {
      code_.instruction("li.f", target, real);
    } else {
      code_.instruction("li", target, fmt::format("{:#x}", std::bit_cast<uint32_t>(real)));
      code_.remark(fmt::format("{}", real));
    }
    return target;
  }

  std::string tensor_register(const Operand& operand, std::string_view role) {
    const ScratchBuffer* buffer = operand.buffer ? &nest_.buffers[*operand.buffer] : nullptr;
    if (buffer && buffer->use == Use::staged) return buffers_[*operand.buffer].loaded;
    for (const auto& [known, name] : described_) {
      const bool is_same = buffer ? known->buffer == operand.buffer
                                  : !known->buffer && known->tensor == operand.tensor &&
                                        known->axes == operand.axes && !known->window;
      if (is_same && known->zero == operand.zero) return name;
    }
    std::string target = new_register();
    if (holds_packed_weights(operand)) {
      describe_packed_weights(target, operand);
      return target;
    }
    described_.emplace_back(&operand, target);
    if (buffer) {
      describe_buffer(target, *operand.buffer);
    } else {
      describe_view(target, operand, role);
    }
    if (buffer && buffer->source.zero != operand.zero) {
      code_.instruction("li", "t0", operand.zero);
      code_.instruction("tsetzero", target, target, "t0");
    }
    const bool is_tile = buffer && buffer->use == Use::temporary;
    cut_tile(operand, is_tile ? "" : target, is_tile ? target : "");
    return target;
  }

  /// The first tile of channels starts from the bias, and the others from the sums so far.
  void write_partial_sums(const std::vector<std::string>& operands) {
    code_.instruction("bnez", start_register(nest_.loops.size() - 1), "1f");
    code_.instruction_with("spmac", operands);
    code_.instruction("j", "2f");
    code_.line("1:");
    code_.instruction("spmac", operands[0], operands[1], operands[2], operands[0]);
    code_.line("2:");
  }

  void write_steps(std::span<const NestStep> steps) {
    for (const NestStep& member : steps) {
      const Step& step = *member.step;
      if (next_register_ + member.operands.size() > usable_registers) {
        next_register_ = reserved_registers_;
        described_.clear();
      }
      std::vector<std::string> operands;
      for (const Operand& operand : member.operands) {
        const size_t index = operands.size();
        operands.push_back(operand.in_register ? scalar_register(operand, index)
                                               : tensor_register(operand, role_of(step, index)));
      }
      if (step.kind == Step::Kind::reduction) {
        operands.push_back(
            std::to_string(member.operands[1].tensor.rank() - 1 - step.axis_from_end));
      }
      if (step.multiplies() && nest_.splits_channels()) {
        write_partial_sums(operands);
        continue;
      }
      code_.instruction_with(step.mnemonic, operands);
      if (std::exchange(remarked_, step.node) != step.node) code_.remark(step.node->operation);
    }
  }

  const Nest& nest_;
  const std::string& prefix_;
  Declarations& declarations_;
  Listing& code_;
  std::vector<BufferState> buffers_;
  std::vector<std::pair<const Operand*, std::string>> described_;
  unsigned next_register_ = 0;
  unsigned reserved_registers_ = 0;
  const Node* remarked_ = nullptr;
};

}  // namespace

void write_nest(const Nest& nest, const std::string& prefix, Declarations& declarations,
                Listing& code) {
  NestWriter(nest, prefix, declarations, code).write();
}

}  // namespace lacuna::onnx
