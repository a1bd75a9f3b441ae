#include "simulator/units/vector/tiles.h"

#include <optional>

#include "isa/numeric.h"

namespace lacuna {
namespace {

bool is_flat(TileShape shape, int64_t row_stride, int64_t column_stride) {
  return (shape.columns == 1 || column_stride == 1) &&
         (shape.rows == 1 || row_stride == shape.columns);
}

uint8_t* address_of(uint8_t* data, ElementType type, int64_t offset) {
  return data + offset * (bits_of(type) / 8);
}

void convert_run(MapFunction convert, uint8_t* results, const uint8_t* source, TileShape shape) {
  convert(results, {.sources = {Run{source}}}, shape.elements());
}

/// The reverse of TileReader: takes a kernel's results to their places in a view.
class TileWriter {
 public:
  TileWriter(const View& destination, int64_t row_stride, int64_t column_stride, ElementType lanes)
      : view_(destination), row_stride_(row_stride), column_stride_(column_stride) {
    if (lanes != destination.type) convert_ = conversion_kernel(lanes, destination.type).function;
  }

  bool writes_in_place() const {
    return column_stride_ == 1 && convert_ == nullptr && view_.type != ElementType::bit;
  }

  /// Has `compute(results)` make a tile's elements, one row after another.
  template <typename Compute>
  void write(int64_t offset, TileShape shape, Compute compute) {
    const bool in_place =
        view_.type != ElementType::bit && is_flat(shape, row_stride_, column_stride_);
    uint8_t* const elements =
        in_place ? address_of(view_.data, view_.type, offset) : converted_.data();
    if (convert_ == nullptr) {
      compute(elements);
    } else {
      compute(results_.data());
      convert_run(convert_, elements, results_.data(), shape);
    }
    if (in_place) return;
    copy_plane(view_.type, {view_.data, view_.first_bit + offset, row_stride_, column_stride_},
               {elements, 0, shape.columns}, shape.rows, shape.columns);
  }

 private:
  const View& view_;
  int64_t row_stride_;
  int64_t column_stride_;
  MapFunction convert_ = nullptr;
  TileBuffer results_;
  TileBuffer converted_;
};

template <size_t Sources>
void map_tiles(const MapKernel& kernel, const View& destination, const View* sources,
               KernelInputs& inputs) {
  std::array<Strides, Sources + 1> strides{destination.strides};
  for (size_t i = 0; i < Sources; ++i) {
    strides[i + 1] = broadcast(sources[i], destination.shape).strides;
  }
  LoopNest<Sources + 1> nest(destination.shape, strides);
  auto& rows = nest.rows();
  const auto& columns = nest.columns();
  // A tile cannot span planes, so tiny ones trade their rows for a longer loop.
  for (unsigned outer = 0; outer < 2 && rows.length * columns.length < 32; ++outer) {
    if (nest.loops[outer].length > rows.length) std::swap(nest.loops[outer], rows);
  }

  TileWriter writer(destination, rows.strides[0], columns.strides[0], kernel.result);
  const int64_t result_capacity = tile_capacity(destination.type, kernel.result);
  int64_t capacity = result_capacity;
  bool sources_in_place = true;
  bool rows_adjoin = rows.strides[0] == columns.length;
  std::array<std::optional<TileReader>, Sources> readers;
  for (size_t i = 0; i < Sources; ++i) {
    const int64_t row_stride = rows.strides[i + 1];
    const int64_t column_stride = columns.strides[i + 1];
    const TileReader& reader = readers[i].emplace(
        sources[i], row_stride, column_stride, kernel.sources[i], i == 0 && kernel.has_condition);
    capacity = std::min(capacity, reader.capacity());
    sources_in_place &= column_stride == 0 || reader.reads_in_place();
    rows_adjoin &= row_stride == 0 || row_stride == columns.length;
  }

  TileShape most = TileShape::within(capacity, columns.length);
  const bool goes_by_rows = most.rows < 4 || (columns.length >= long_row && !rows_adjoin);
  if (sources_in_place && goes_by_rows) {
    most = {1, writer.writes_in_place() ? columns.length : result_capacity};
  }
  for_each_tile(nest, most, [&](const auto& offsets, TileShape shape) {
    for (size_t i = 0; i < Sources; ++i) {
      inputs.sources[i] = readers[i]->read_run(offsets[i + 1], shape);
    }
    writer.write(offsets[0], shape,
                 [&](uint8_t* results) { kernel.function(results, inputs, shape.elements()); });
  });
}

}  // namespace

TileReader::TileReader(const View& source, int64_t row_stride, int64_t column_stride,
                       ElementType lanes, bool is_condition)
    : data_(source.data),
      first_bit_(source.first_bit),
      row_stride_(row_stride),
      column_stride_(column_stride),
      type_(source.type),
      lanes_(lanes) {
  if (type_ == lanes_) return;
  convert_ = (is_condition ? nonzero_kernel(type_) : conversion_kernel(type_, lanes_)).function;
}

Tile TileReader::read_rows(int64_t offset, TileShape shape) {
  const int64_t size = bits_of(lanes_) / 8;
  const auto rows = static_cast<size_t>(shape.rows);
  const auto columns = static_cast<size_t>(shape.columns);
  if (reads_in_place()) {
    return {address_of(data_, type_, offset), row_stride_ * size, rows, columns};
  }
  return {read_flat(offset, shape), shape.columns * size, rows, columns};
}

const uint8_t* TileReader::read_flat(int64_t offset, TileShape shape) {
  const bool adjoins = type_ != ElementType::bit && is_flat(shape, row_stride_, column_stride_);
  if (adjoins && convert_ == nullptr) return address_of(data_, type_, offset);
  if (offset == held_offset_ && shape.columns == held_shape_.columns &&
      shape.rows <= held_shape_.rows) {
    return held_;
  }
  held_offset_ = offset;
  held_shape_ = shape;
  if (adjoins) {
    held_ = address_of(data_, type_, offset);
  } else {
    held_ = gathered_.data();
    copy_plane(type_, {gathered_.data(), 0, shape.columns},
               {data_, first_bit_ + offset, row_stride_, column_stride_}, shape.rows,
               shape.columns);
  }
  if (convert_ != nullptr) {
    convert_run(convert_, converted_.data(), held_, shape);
    held_ = converted_.data();
  }
  return held_;
}

Run TileReader::read_run(int64_t offset, TileShape shape) {
  if (column_stride_ != 0 || (shape.rows > 1 && row_stride_ != 0)) {
    return {read_flat(offset, shape)};
  }
  const int64_t vector = tile_capacity(lanes_, lanes_) / (tile_bytes / widest_vector_bytes);
  return {read_flat(offset, {1, std::min(vector, shape.elements())}), 0};
}

void map_elements(const MapKernel& kernel, const View& destination,
                  std::initializer_list<View> sources, KernelInputs inputs) {
  if (destination.shape.elements() == 0) return;
  switch (sources.size()) {
    case 1: return map_tiles<1>(kernel, destination, sources.begin(), inputs);
    case 2: return map_tiles<2>(kernel, destination, sources.begin(), inputs);
    default: return map_tiles<max_sources>(kernel, destination, sources.begin(), inputs);
  }
}

void convert_elements(const View& destination, const View& source) {
  map_elements(conversion_kernel(source.type, destination.type), destination, {source});
}

void fill_elements(const View& destination, double value) {
  View filled = destination;
  filled.zero = static_cast<int32_t>(element_bits(destination.type, value));
  fill_with_zero(filled);
}

const uint8_t* as_run_of(ElementType type, const View& source, Bytes& storage) {
  if (source.type == type) return as_contiguous(source, storage).data;
  storage.resize(bytes_of(type, source.shape.elements()));
  convert_elements(contiguous_view(storage.data(), type, source.shape), source);
  return storage.data();
}

View first_axis_at(const View& view, int64_t position) {
  View part{.type = view.type, .zero = view.zero};
  for (unsigned axis = 1; axis < view.shape.rank; ++axis) {
    part.strides[axis - 1] = view.strides[axis];
    part.shape.push_back(view.shape[axis]);
  }
  const int64_t bit = view.first_bit + position * view.strides[0] * bits_of(view.type);
  part.data = view.data + (bit >> 3);
  part.first_bit = bit & 7;
  return part;
}

}  // namespace lacuna
