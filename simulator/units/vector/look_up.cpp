// The instructions that pick elements by index.
#include "simulator/units/checks.h"
#include "simulator/units/vector/tally.h"
#include "simulator/units/vector/tiles.h"
#include "simulator/units/vector/vector_unit.h"

namespace lacuna {
namespace {

using enum ElementType;

/// The entries of a vector, one after another, as a look-up kernel reads them.
const uint8_t* lay_out(const View& table, ElementType entry, Bytes& storage) {
  constexpr uint32_t byte_values = 256;
  if (bits_of(entry) > 8 || table.shape[0] >= byte_values) return as_run_of(entry, table, storage);
  storage.assign(byte_values, 0);
  convert_elements(contiguous_view(storage.data(), entry, table.shape), table);
  return storage.data();
}

/// Every index, read as unsigned, is inside the table.
void pick_entries(const View& destination, const View& indices, const View& table) {
  const ElementType entry = table.type == bit ? u8 : table.type;
  Bytes storage;
  map_elements(look_up_kernel(narrow_lanes(indices.type), entry), destination, {indices},
               {.table = lay_out(table, entry, storage)});
}

/// Takes `rows[i]` of the source to the i-th place among the destination's first `axes` axes.
void pick_rows(const View& destination, unsigned axes, const uint32_t*& rows, const View& source) {
  if (axes > 0) {
    for (uint32_t position = 0; position < destination.shape[0]; ++position) {
      pick_rows(first_axis_at(destination, position), axes - 1, rows, source);
    }
  } else if (destination.type == source.type) {
    copy_elements(destination, first_axis_at(source, *rows++));
  } else {
    convert_elements(destination, first_axis_at(source, *rows++));
  }
}

/// Each of `picks` takes an equal part of the destination from the table.
VectorWork work_of(const Operand& destination, const View& table, uint32_t table_operand,
                   uint64_t picks) {
  const uint64_t elements = destination.shape().elements();
  const auto bytes_each =
      static_cast<uint32_t>(bytes_of(table.type, picks == 0 ? 0 : elements / picks));
  return {VectorWork::Kind::move,
          wide_lanes(destination.type()),
          elements,
          {table_operand, bytes_each, picks}};
}

}  // namespace

VectorWork look_up(UnitContext& /*context*/, const Operand& destination, const Operand& indices,
                   const Operand& table) {
  const View results = destination.view();
  const View keys = broadcastable_view(indices, destination);
  const View entries = table.view();
  require_integers(indices, "indices are integers");
  if (entries.shape.rank != 1) fail("the table {} must have one axis", to_string(table));
  const VectorWork work = work_of(destination, entries, 2, results.shape.elements());
  if (results.shape.elements() == 0) return work;

  const int64_t length = entries.shape[0];
  const int64_t values = int64_t{1} << bits_of(keys.type);
  if (length < values) {
    // In a long table, the negative values of an i8 or i16 are the second half.
    const bool wraps = (keys.type == i8 || keys.type == i16) && length > values / 2;
    const Tally outside = wraps ? Tally::of_interval(keys.type, length - values, -1)
                                : Tally::outside_interval(keys.type, 0, length - 1);
    if (const auto found = outside.first_in(keys)) {
      const auto index = static_cast<int64_t>(found->value);
      fail("element {} of {} asks for entry {}, but the table {} has {} entries", found->position,
           to_string(indices), keys.type == i32 ? index : index & (values - 1), to_string(table),
           length);
    }
  }
  pick_entries(results, keys, entries);
  return work;
}

VectorWork gather(UnitContext& /*context*/, const Operand& destination, const Operand& source,
                  const Operand& indices) {
  const View results = destination.view();
  const View table = source.view();
  const View keys = indices.view();
  require_integers(indices, "indices are integers");
  if (table.shape.rank == 0) fail("{} has no axis to take rows from", to_string(source));
  if (keys.shape.rank + table.shape.rank - 1 > max_rank) {
    fail("the rows of {} at {} would make a tensor of more than {} axes", to_string(source),
         to_string(indices), max_rank);
  }
  Shape shape = keys.shape;
  for (unsigned axis = 1; axis < table.shape.rank; ++axis) shape.push_back(table.shape[axis]);
  if (results.shape != shape) {
    fail("the rows of {} at {} have the shape {}, but the destination is {}", to_string(source),
         to_string(indices), to_string(shape), to_string(destination));
  }
  const VectorWork work = work_of(destination, table, 1, keys.shape.elements());
  if (shape.elements() == 0) return work;

  const int64_t length = table.shape[0];
  if (const auto found = Tally::outside_interval(keys.type, -length, length - 1).first_in(keys)) {
    fail("element {} of {} asks for row {}, but {} has {} rows", found->position,
         to_string(indices), static_cast<int64_t>(found->value), to_string(source), length);
  }
  Buffer<uint32_t> rows(keys.shape.elements());
  const View row_view = contiguous_view(reinterpret_cast<uint8_t*>(rows.data()), i32, keys.shape);
  convert_elements(row_view, keys);
  for (uint32_t& row : rows) row += static_cast<int32_t>(row) < 0 ? table.shape[0] : 0;

  const View first_row = first_axis_at(table, 0);
  const bool bytes_adjoin = table.type != bit && table.is_contiguous();
  if (table.shape.rank == 1 && (bytes_adjoin || table.shape[0] <= rows.size())) {
    pick_entries(results, row_view, table);
  } else if (table.type != bit && table.type == results.type && first_row.is_contiguous() &&
             results.is_contiguous()) {
    gather_rows(results.data, table.data, int64_t{table.strides[0]} * (bits_of(table.type) / 8),
                bytes_of(table.type, first_row.shape.elements()), rows);
  } else {
    const uint32_t* next = rows.data();
    pick_rows(results, keys.shape.rank, next, table);
  }
  return work;
}

}  // namespace lacuna
