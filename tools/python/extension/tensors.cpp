// Tensors between NumPy and the library. Neither way copies their elements.

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "assembler/tensor_files/format_grammar.h"
#include "assembler/tensor_files/inspection.h"
#include "tools/python/extension/bindings.h"

namespace lacuna::python {
namespace {

using namespace nb::literals;

using ArrayIn = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using IndicesIn = nb::ndarray<const uint32_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using ArrayOut = nb::ndarray<nb::numpy>;

nb::dlpack::dtype dtype_of(const HostTraits& type) {
  using enum nb::dlpack::dtype_code;
  const auto code = type.kind == 'b'   ? Bool
                    : type.kind == 'i' ? Int
                    : type.kind == 'u' ? UInt
                                       : Float;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * type.bytes), 1};
}

Shape shape_from(std::span<const int64_t> lengths) {
  if (lengths.size() > max_rank) {
    fail("the array has {} axes, and a tensor has at most {}", lengths.size(), max_rank);
  }
  Shape shape;
  for (const int64_t length : lengths) {
    if (length > UINT32_MAX) {
      fail("the array has an axis of {}, and the limit is {}", length, UINT32_MAX);
    }
    shape.push_back(length);
  }
  return shape;
}

HostArray from_numpy(const ArrayIn& array) {
  const auto type = std::ranges::find(host_traits, array.dtype(), dtype_of);
  if (type == host_traits.end()) fail("the array's elements are of no type that a tensor can take");
  return {static_cast<HostType>(type - host_traits.begin()),
          shape_from({array.shape_ptr(), array.ndim()}),
          {static_cast<const uint8_t*>(array.data()), array.nbytes()},
          std::make_shared<ArrayIn>(array)};
}

ArrayOut to_numpy(const HostArray& array) {
  const std::vector<size_t> lengths(array.shape.begin(), array.shape.end());
  auto kept = std::make_unique<HostArray>(array);
  const nb::capsule owner(kept.get(),
                          [](void* held) noexcept { delete static_cast<HostArray*>(held); });
  // NumPy wants an address even for no elements.
  void* const kept_address = kept.release();
  void* const data =
      array.elements.empty() ? kept_address : const_cast<uint8_t*>(array.elements.data());
  return {data, lengths.size(), lengths.data(), owner, nullptr, dtype_of(traits_of(array.type))};
}

ArrayOut to_numpy(Buffer<uint32_t> indices) {
  const Shape length{static_cast<uint32_t>(indices.size())};
  return to_numpy(make_array(HostType::u32, length, std::move(indices)));
}

Tensor from_entries(const std::vector<int64_t>& lengths, const IndicesIn& rows,
                    const IndicesIn& columns, const ArrayIn& values) {
  const auto copy = [](const IndicesIn& indices) {
    return Buffer<uint32_t>(indices.data(), indices.data() + indices.size());
  };
  return {HostEntries{shape_from(lengths), copy(rows), copy(columns), from_numpy(values)}};
}

Tensor from_image(const nb::bytes& bytes) {
  HostImage packed{copy_of({static_cast<const uint8_t*>(bytes.data()), bytes.size()})};
  read_header(packed.image);
  return {std::move(packed)};
}

std::optional<nb::bytes> image_of(const Tensor& tensor) {
  const auto* packed = std::get_if<HostImage>(&tensor.value);
  if (packed == nullptr) return std::nullopt;
  return nb::bytes(packed->image.data(), packed->image.size());
}

ArrayOut elements_of(const Tensor& tensor) {
  HostArray array;
  {
    const ReleasedGil released;
    array = to_array(tensor.value);
  }
  return to_numpy(array);
}

/// SciPy leaves out 0, whatever the tensor's own zero is.
nb::tuple entries_of(const Tensor& tensor) {
  HostEntries entries;
  {
    const ReleasedGil released;
    const bool has_other_zero = declaration_for(tensor.value, {}).zero != 0;
    entries = has_other_zero ? to_entries(to_array(tensor.value)) : to_entries(tensor.value);
  }
  return nb::make_tuple(nb::make_tuple(entries.shape.rows(), entries.shape.columns()),
                        to_numpy(std::move(entries.rows)), to_numpy(std::move(entries.columns)),
                        to_numpy(entries.values));
}

ElementChoice element_choice(const std::optional<std::string>& type, std::optional<int64_t> zero) {
  return {type ? std::optional(parse_element_type(*type)) : std::nullopt, zero};
}

Tensor packed(const Tensor& tensor, const std::string& format,
              const std::optional<std::string>& type, std::optional<int64_t> zero, bool prune) {
  return {pack_tensor(tensor.value, parse_format(format), element_choice(type, zero),
                      static_cast<Pruning>(prune))};
}

std::string inspected(const Tensor& tensor, const std::optional<std::string>& type,
                      std::optional<int64_t> zero) {
  return to_json(inspect(tensor.value, element_choice(type, zero)), tensor.value);
}

}  // namespace

HostTensor detached(HostTensor tensor) {
  if (const auto* array = std::get_if<HostArray>(&tensor)) {
    return make_array(array->type, array->shape, copy_of(array->elements));
  }
  return tensor;
}

void bind_tensors(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def_static("from_array", [](const ArrayIn& array) { return Tensor{from_numpy(array)}; })
      .def_static("from_entries", from_entries)
      .def_static("from_image", from_image)
      .def_static(
          "read",
          [](const nb::bytes& path) { return Tensor{detached(read_tensor_file(path.c_str()))}; },
          ReleasesGil())
      .def(
          "save",
          [](const Tensor& tensor, const nb::bytes& path) {
            write_tensor_file(path.c_str(), tensor.value);
          },
          WritesFiles())
      .def("shape",
           [](const Tensor& tensor) {
             const Shape shape = shape_of(tensor.value);
             return std::vector(shape.begin(), shape.end());
           })
      .def("image", image_of)
      .def("elements", elements_of)
      .def("entries", entries_of)
      .def("pack", packed, "format"_a, "type"_a, "zero"_a, "prune"_a, ReleasesGil())
      .def("inspect", inspected, "type"_a, "zero"_a, ReleasesGil());
}

}  // namespace lacuna::python
