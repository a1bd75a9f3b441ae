#include <algorithm>

#include "isa/abi.h"
#include "isa/error.h"
#include "tools/onnx/schedule/passes.h"

namespace lacuna::onnx {
namespace {

Tensor laid_out(const Tensor& constant) {
  if (constant.type() == DataType::i64) {
    return make_constant(DataType::i32, constant.shape, numbers_of(constant));
  }
  const View view = view_of(constant);
  const uint64_t bytes = bytes_of(view.type, constant.elements());
  if (view.is_contiguous()) {
    return make_constant(constant.type(), constant.shape, {view.data, bytes}, constant.storage);
  }
  const auto copy = std::make_shared<Bytes>(bytes);
  copy_elements(contiguous_view(copy->data(), view.type, view.shape), view);
  return make_constant(constant.type(), constant.shape, *copy, copy);
}

}  // namespace

void lay_out_constants(std::vector<Step>& steps) {
  // A constant that repeats, or is seen in many ways, must not let a small model fill the memory.
  constexpr uint64_t free_bytes = uint64_t{64} << 20;
  constexpr uint64_t most_growth = 4;
  uint64_t allowed_bytes = free_bytes;
  uint64_t used_bytes = 0;

  std::map<const Storage*, std::vector<std::pair<Tensor, Tensor>>> done;
  for (Step& step : steps) {
    for (Argument& argument : step.arguments) {
      Tensor& tensor = argument.tensor;
      if (!tensor.is_constant() || argument.in_register) continue;
      auto& views = done[tensor.storage.get()];
      if (views.empty()) allowed_bytes += most_growth * tensor.storage->bytes.size();
      auto found = std::ranges::find(views, tensor, &std::pair<Tensor, Tensor>::first);
      if (found == views.end()) {
        used_bytes += bytes_of(machine_type(tensor.type()), tensor.elements());
        if (const uint64_t most = std::min(allowed_bytes, abi::max_program_bytes);
            used_bytes > most) {
          fail("{}: the model's constants grow to {} bytes, and may take {}", describe(*step.node),
               used_bytes, most);
        }
        found = views.insert(views.end(), {tensor, laid_out(tensor)});
      }
      tensor = found->second;
    }
  }
}

}  // namespace lacuna::onnx
