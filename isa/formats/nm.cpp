#include "isa/formats/nm.h"

#include <algorithm>

#include "isa/abi.h"
#include "isa/formats/elements.h"
#include "isa/formats/nm_patterns.h"
#include "isa/numeric.h"

namespace lacuna {
namespace {

std::array<uint64_t, 3> axis_lengths(const Shape& shape) {
  if (shape.rank < 2) return {1, 1, shape.columns()};
  return {shape[0], shape.product(1, shape.rank - 1), shape.columns()};
}

/// The length of the format's parameters once every `best` stage has become a table.
uint64_t parameter_bytes(const NmFormat& format) {
  uint64_t bytes = 0;
  for (const NmStage& stage : stages_of(format)) {
    const size_t masks = stage.coding == NmCoding::best    ? stage.best_patterns
                         : stage.coding == NmCoding::table ? stage.table.size()
                                                           : 0;
    bytes += encoded_stage_bytes + masks * sizeof(uint16_t);
  }
  return bytes;
}

NmFormat read_stages(const Image& image) {
  const auto length = image.parameters<uint32_t>();
  const ByteSpan rest = image.body.subspan(sizeof length);
  if (length == 0 || length > rest.size()) refuse_damage("its stages claim {} bytes", length);
  Format format = decode_format(FormatKind::nm, rest.first(length));
  image.check_format(format);
  for (const NmStage& stage : std::get<NmFormat>(format).stages) {
    if (stage.coding == NmCoding::best) refuse_damage("a stage lacks its table");
  }
  return std::get<NmFormat>(std::move(format));
}

/// Storage for the array between two stages.
DenseTensor new_array(const View& like, const StageArray& array) {
  return {like.type, {static_cast<uint32_t>(array.elements())}, like.zero};
}

}  // namespace

NmLayout::NmLayout(const NmFormat& format, ElementType type, const Shape& shape)
    : stored_lengths(axis_lengths(shape)),
      values_offset(round_up(sizeof(uint32_t) + parameter_bytes(format), sizeof(uint32_t))) {
  if (!fits_dense(type, shape)) return;
  const std::span<const NmStage> rules = stages_of(format);
  for (size_t number = 0; number < rules.size(); ++number) {
    const NmStage& rule = rules[number];
    const auto axis = static_cast<size_t>(rule.axis);
    StageArray array{1, stored_lengths[axis], 1};
    for (size_t other = 0; other < stored_lengths.size(); ++other) {
      if (other != axis) (other < axis ? array.outer : array.inner) *= stored_lengths[other];
    }
    stages[number] = {array, 0, array.groups(rule) * index_bits(rule)};
    stored_lengths[axis] = divide_up(array.length, rule.group) * rule.kept;
    // Padding can make a short axis grow.
    if (bytes_of(type, array.groups(rule) * rule.kept) > abi::max_tensor_bytes) return;
  }
  body_bytes = values_offset + bytes_of(type, values());
  for (Stage& stage : stages) {
    stage.index_offset = body_bytes;
    body_bytes += divide_up(stage.index_bits, 8);
  }
}

Bytes pack_nm(const View& source, const NmFormat& format) {
  const ImageHeader header = header_for(FormatKind::nm, source);
  const NmLayout layout(format, source.type, source.shape);
  require_fits_image(header, layout.body_bytes);
  ImageBuilder builder(header, layout.body_bytes);
  uint8_t* const body = builder.body();
  const View values =
      contiguous_view(body + layout.values_offset, source.type, {layout.values()}, source.zero);

  Format chosen = NmFormat{{stages_of(format).begin(), stages_of(format).end()}};
  auto& stages = std::get<NmFormat>(chosen).stages;
  Bytes storage;
  View array = as_contiguous(source, storage);
  for (size_t number = 0; number < stages.size(); ++number) {
    const bool is_last = number + 1 == stages.size();
    DenseTensor kept = new_array(source, is_last ? StageArray{} : layout.stages[number + 1].array);
    const View result = is_last ? values : kept.view();
    pack_stage(stages[number], layout.stages[number].array, array, result.data,
               body + layout.stages[number].index_offset);
    array = result;
    storage = std::move(kept.bytes);
  }
  clear_negative_zeros(values);

  const Bytes parameters = encode_format(chosen);
  store_unaligned<uint32_t>(body, parameters.size());
  std::fill(std::copy_n(parameters.data(), parameters.size(), body + sizeof(uint32_t)), values.data,
            0);
  return std::move(builder).finish(layout.body_bytes);
}

uint64_t count_dropped(const View& source, ByteSpan pruned) {
  return count_nonzero(source) - count_nonzero(NmImage(open_image(pruned)).values());
}

void refuse_to_prune(const View& source, const Format& format, ByteSpan pruned) {
  const DenseTensor kept = expand(pruned);
  const ZeroTest is_zero(source.type, source.zero);
  std::optional<uint32_t> first_dropped;
  Bytes storage;
  for_each_nonzero(as_contiguous(source, storage), [&](Words places, Words /*values*/) {
    for (size_t index = 0; index < places.size() && !first_dropped; ++index) {
      if (is_zero(load_bits(kept.type, kept.bytes.data(), places[index]))) {
        first_dropped = places[index];
      }
    }
  });
  Shape place = source.shape;
  for (uint32_t axis = place.rank, rest = *first_dropped; axis-- > 0; rest /= source.shape[axis]) {
    place[axis] = rest % source.shape[axis];
  }
  fail("{} would drop {} of the {} non-zero values, first the one at {}; `prune` allows that",
       to_string(format), count_dropped(source, pruned), count_nonzero(source), to_string(place));
}

NmImage::NmImage(const Image& image)
    : image_(image), format_(read_stages(image)), layout_(format_, image.type, image.shape) {
  image.expect_body_bytes(layout_.body_bytes);
}

ByteSpan NmImage::index(size_t stage) const {
  const NmLayout::Stage& place = layout_.stages[stage];
  return image_.body.subspan(place.index_offset, divide_up(place.index_bits, 8));
}

View NmImage::values() const {
  return image_.elements_at(layout_.values_offset, {layout_.values()});
}

Buffer<uint32_t> NmImage::origins() const {
  const auto places_kept_by = [&](size_t stage) {
    return kept_places(format_.stages[stage], layout_.stages[stage].array, index(stage));
  };
  size_t stage = format_.stages.size() - 1;
  Buffer<uint32_t> places = places_kept_by(stage);
  while (stage-- > 0) {
    const Buffer<uint32_t> earlier = places_kept_by(stage);
    for (uint32_t& place : places) place = place == nm_padding ? place : earlier[place];
  }
  return places;
}

bool NmImage::has_padding() const {
  for (size_t number = 0; number < format_.stages.size(); ++number) {
    if (layout_.stages[number].array.length % format_.stages[number].group != 0) return true;
  }
  return false;
}

NmParts NmImage::parts() const {
  NmParts parts{{image_.type, values().shape, image_.zero}, {}};
  copy_elements(parts.values.view(), values());
  for (size_t number = 0; number < format_.stages.size(); ++number) {
    parts.stages.push_back(
        {format_.stages[number].axis, layout_.stages[number].index_bits, copy_of(index(number))});
  }
  return parts;
}

void NmImage::expand(const View& destination) const {
  const uint8_t* kept = values().data;
  Bytes storage;
  for (size_t number = format_.stages.size(); number-- > 0;) {
    const StageArray& array = layout_.stages[number].array;
    if (number == 0 && destination.is_contiguous()) {
      return expand_stage(format_.stages[0], array, kept, index(0), destination);
    }
    DenseTensor expanded = new_array(destination, array);
    expand_stage(format_.stages[number], array, kept, index(number), expanded.view());
    storage = std::move(expanded.bytes);
    kept = storage.data();
  }
  copy_elements(destination,
                contiguous_view(storage.data(), image_.type, image_.shape, image_.zero));
}

}  // namespace lacuna
