// The size of an image, mostly without making it.
#include <algorithm>

#include "isa/abi.h"
#include "isa/formats/csc.h"
#include "isa/formats/nm.h"
#include "isa/formats/rle.h"
#include "isa/formats/sparse_tensor.h"

namespace lacuna {
namespace {

std::optional<uint64_t> if_within_limit(uint64_t bytes) {
  return bytes <= abi::max_tensor_bytes ? std::optional(bytes) : std::nullopt;
}

/// Whether no group along the last axis has more values than the stage keeps.
template <typename Tensor>
bool groups_fit(const Tensor& source, const NmStage& stage) {
  const uint32_t columns = source.shape.columns();
  uint32_t group_end = 0;
  uint32_t values = 0;
  bool fits = true;
  for_each_nonzero(source, [&](Words places, Words /*values*/) {
    for (size_t index = 0; index < places.size() && fits; ++index) {
      if (const uint32_t place = places[index]; place >= group_end) {
        const uint32_t column = place % columns;
        group_end = place + std::min(stage.group - column % stage.group, columns - column);
        values = 0;
      }
      fits = ++values <= stage.kept;
    }
  });
  return fits;
}

View view_of(const View& source, Bytes& /*storage*/) { return source; }

View view_of(const SparseTensor& source, Bytes& storage) {
  storage = expand(source).bytes;
  return contiguous_view(storage.data(), source.type, source.shape, source.zero);
}

uint64_t values_in(const View& source) { return count_nonzero(source); }
uint64_t values_in(const SparseTensor& source) { return source.rows.size(); }

/// `source` is a contiguous View or a SparseTensor.
template <typename Tensor>
std::optional<uint64_t> measure(const Tensor& source, const Format& format) {
  if (const auto* csc = std::get_if<CscFormat>(&format)) {
    return if_within_limit(image_bytes(
        source.shape, csc_body_bytes(*csc, source.type, source.shape, values_in(source))));
  }
  if (!fits_dense(source.type, source.shape)) return std::nullopt;
  if (const auto* rle = std::get_if<RleFormat>(&format)) {
    return if_within_limit(image_bytes(source.shape, rle_body_bytes(source, *rle)));
  }
  const auto bytes = if_within_limit(worst_case_bytes(format, source.type, source.shape));
  const auto* nm = std::get_if<NmFormat>(&format);
  if (!bytes || !nm) return bytes;

  const std::span<const NmStage> stages = stages_of(*nm);
  if (stages.size() == 1 && stages[0].axis == NmAxis::channel &&
      stages[0].coding <= NmCoding::rank) {
    return groups_fit(source, stages[0]) ? bytes : std::nullopt;
  }
  Bytes storage;
  const View elements = view_of(source, storage);
  return count_dropped(elements, pack_nm(elements, *nm)) == 0 ? bytes : std::nullopt;
}

}  // namespace

std::optional<uint64_t> packed_bytes(const View& source, const Format& format) {
  validate(format, source.type, source.zero);
  if (!fits_dense(source.type, source.shape)) return std::nullopt;
  Bytes storage;
  return measure(as_contiguous(source, storage), format);
}

std::optional<uint64_t> packed_bytes(const SparseTensor& source, const Format& format) {
  validate(format, source.type, source.zero);
  return measure(source, format);
}

}  // namespace lacuna
