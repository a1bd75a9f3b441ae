#include "simulator/units/codec.h"

#include <algorithm>

#include "isa/error.h"
#include "isa/formats/sparse_tensor.h"

namespace lacuna {
namespace {

void require_format(const Operand& operand, FormatKind format) {
  if (operand.format() != format) operand.refuse_format(name_of(format));
}

void require_same_elements(const Operand& destination, const Operand& source) {
  if (destination.type() != source.type()) {
    fail("{} and {} must have the same element type", to_string(destination), to_string(source));
  }
  if (destination.zero() != source.zero()) {
    fail("{} has zero={}, but {} has zero={}; they must be the same", to_string(destination),
         destination.zero(), to_string(source), source.zero());
  }
}

/// The format in which `destination` takes `source`, if it can.
Format format_to_pack(const Operand& destination, FormatKind kind, const Operand& source) {
  require_format(destination, kind);
  require_same_elements(destination, source);
  Shape largest = source.shape();
  if (largest.rank != 0) largest[0] = std::max(largest[0], destination.shape()[0]);
  if (largest != destination.shape()) {
    fail("{} cannot hold {}: their shapes must match, but for a shorter first axis in the source",
         to_string(destination), to_string(source));
  }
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
  if (destination.shape() != source.shape()) {
    fail("{} must have the shape of the image in {}", to_string(destination), to_string(source));
  }
  expand(source.image, elements);
  return {.elements = elements.shape.elements()};
}

CodecWork csc_load(UnitContext& /*context*/, const Operand& destination, const Operand& source) {
  if (source.format() == FormatKind::nm) source.refuse_format("dense, rle or csc");
  const Format format = format_to_pack(destination, FormatKind::csc, source);
  if (source.format() == FormatKind::dense) {
    destination.store_image(pack(source.view(), format));
  } else if (is_compressed_csc(source.image)) {
    return load_columns(destination, source, format);
  } else {
    const DenseTensor elements = expand(source.image);
    const bool is_transposed = source.descriptor.has(Descriptor::transposed);
    destination.store_image(
        pack(is_transposed ? transpose(elements.view()) : elements.view(), format));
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
