#include <algorithm>
#include <set>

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

  std::set<std::shared_ptr<Storage>> originals;
  std::map<std::tuple<const Storage*, int64_t, Dims, Dims>, Tensor> done;
  for (Step& step : steps) {
    for (Argument& argument : step.arguments) {
      Tensor& tensor = argument.tensor;
      if (!tensor.is_constant() || argument.in_register) continue;
      if (originals.insert(tensor.storage).second) {
        allowed_bytes = std::min(allowed_bytes + most_growth * tensor.storage->bytes.size(),
                                 abi::max_program_bytes);
      }
      Tensor& result = done[{tensor.storage.get(), tensor.offset, tensor.shape, tensor.strides}];
      if (!result.storage) {
        used_bytes += bytes_of(machine_type(tensor.type()), tensor.elements());
        if (used_bytes > allowed_bytes) {
          fail("{}: the model's constants grow to {} bytes, and may take {}", describe(*step.node),
               used_bytes, allowed_bytes);
        }
        result = laid_out(tensor);
      }
      tensor = result;
    }
  }
}

}  // namespace lacuna::onnx
