#include "simulator/units/codec.h"

#include <algorithm>

#include "isa/error.h"
#include "isa/formats/sparse_tensor.h"
#include "simulator/units/checks.h"
#include "simulator/units/expansion.h"

namespace lacuna {
namespace {

void require_format(const Operand& operand, FormatKind format) {
  if (operand.format() != format) operand.refuse_format(name_of(format));
}

/// The format in which `destination` takes `source`, if it can.
Format format_to_pack(const Operand& destination, FormatKind kind, const Operand& source) {
  require_format(destination, kind);
  require_same_elements(destination, source);
  require_room_for_shape(destination, source);
  return decode_format(kind, destination.format_parameters);
}

/// Loads a compressed `csc` source without expanding it.
CodecWork load_columns(const Operand& destination, const Operand& source, const Format& format) {
  SparseTensor columns = read_columns(source.image);
  const bool is_transposed = source.descriptor.has(Descriptor::transposed);
  if (is_transposed) columns = transpose(columns);
  const Bytes image = pack(columns, format);
  destination.store_image(image);
  // The header gives the sparsity, but a transposition first counts the values in each row.
  return {.elements = is_compressed_csc(image) ? columns.rows.size() : source.shape().elements(),
          .passes = is_transposed ? 2U : 1U};
}

void load_elements(DerivedCache& cache, const Operand& destination, const View& elements,
                   const Format& format) {
  const Bytes image = pack(elements, format);
  destination.store_image(image);
  // A tile usually goes straight on to `spmac`, which would spend as long again on expanding it.
  constexpr uint64_t most_tile_bytes = 1 << 20;
  const uint64_t bytes = bytes_of(elements.type, elements.shape.elements());
  if (bytes <= most_tile_bytes && bytes <= 16 * image.size() && is_compressed_csc(image)) {
    remember_expansion(cache, destination, elements);
  }
}

}  // namespace

CodecWork rle_enc(UnitContext& /*context*/, const Operand& destination, const Operand& source) {
  const View elements = source.view();
  const Format format = format_to_pack(destination, FormatKind::rle, source);
  destination.store_image(pack(elements, format));
  return {.elements = elements.shape.elements(),
          .passes = std::get<RleFormat>(format).is_complete() ? 1U : 2U};
}

CodecWork rle_dec(UnitContext& /*context*/, const Operand& destination, const Operand& source) {
  require_format(source, FormatKind::rle);
  const View elements = destination.view();
  require_same_elements(destination, source);
  require_shape_of_image(destination, source);
  expand(source.image, elements);
  return {.elements = elements.shape.elements()};
}

CodecWork csc_load(UnitContext& context, const Operand& destination, const Operand& source) {
  if (source.format() == FormatKind::nm) source.refuse_format("dense, rle or csc");
  const Format format = format_to_pack(destination, FormatKind::csc, source);
  if (source.format() == FormatKind::dense) {
    load_elements(context.cache, destination, source.view(), format);
  } else if (is_compressed_csc(source.image)) {
    return load_columns(destination, source, format);
  } else {
    const DenseTensor elements = expand(source.image);
    const bool is_transposed = source.descriptor.has(Descriptor::transposed);
    load_elements(context.cache, destination,
                  is_transposed ? transpose(elements.view()) : elements.view(), format);
  }
  return {.elements = source.shape().elements(), .passes = 2};
}

CodecWork nm_pack(UnitContext& /*context*/, const Operand& destination, const Operand& source) {
  const View elements = source.view();
  const Format format = format_to_pack(destination, FormatKind::nm, source);
  destination.store_image(pack(elements, format, Pruning::allow));
  const auto tables_to_choose =
      std::ranges::count(std::get<NmFormat>(format).stages, NmCoding::best, &NmStage::coding);
  return {.elements = elements.shape.elements(),
          .passes = 1 + static_cast<uint32_t>(tables_to_choose)};
}

}  // namespace lacuna
