#include "simulator/core/tensor_registers.h"

namespace lacuna {
namespace {

/// Strides of 0 let a view have any number of elements, but no unit could get through more.
constexpr uint64_t max_view_elements = uint64_t{1} << 36;
constexpr uint32_t image_alignment = 4;

bool is_same_view(const Descriptor& one, const Descriptor& other) {
  if (one.is_packed() || other.is_packed() || one.address != other.address ||
      one.first_bit != other.first_bit || bits_of(one.type) != bits_of(other.type) ||
      one.shape != other.shape) {
    return false;
  }
  for (unsigned axis = 0; axis < one.shape.rank; ++axis) {
    if (one.shape[axis] != 1 && one.strides[axis] != other.strides[axis]) return false;
  }
  return true;
}

/// An image may be shorter than its tensor along the first axis, and must agree in all else.
void adopt_image_shape(Operand& source, const ImageHeader& header) {
  Descriptor& descriptor = source.descriptor;
  Shape shape = header.shape;
  const unsigned first_axis = descriptor.has(Descriptor::transposed) ? 1 : 0;
  if (first_axis == 1) std::swap(shape[0], shape[1]);
  Shape expected = descriptor.shape;
  expected[first_axis] = std::min(expected[first_axis], shape[first_axis]);
  if (header.format != descriptor.format || header.type != descriptor.type ||
      header.zero != descriptor.zero || shape != expected) {
    fail("{}, with zero {}, holds a damaged image, or one of another tensor: {}, {}, with zero {}",
         to_string(source), descriptor.zero, to_string(header.type, header.shape),
         name_of(header.format), header.zero);
  }
  descriptor.shape = shape;
}

}  // namespace

void TensorRegisters::refuse_empty(unsigned number) {
  fail("tensor register m{} is empty; fill it with tload", number);
}

std::string_view TensorRegisters::name_of(const Descriptor& descriptor) const {
  const DeclaredTensor* tensor = program_.tensor_named_at(descriptor.name_address);
  return tensor != nullptr ? std::string_view(tensor->name) : "an unnamed tensor";
}

const ResolvedTensor& TensorRegisters::resolve(unsigned number, Direction direction) {
  ResolvedTensor& resolved = resolved_[number];
  if (checked_for_[number] < direction) {
    const Descriptor& descriptor = get(number);
    checked_for_[number].reset();
    resolve(descriptor, direction, resolved, blank_images_[number]);
    if (!descriptor.is_packed()) checked_for_[number] = direction;
  }
  return resolved;
}

void TensorRegisters::resolve(const Descriptor& descriptor, Direction direction,
                              ResolvedTensor& resolved, Bytes& blank_image) const {
  Operand& operand = resolved.operand;
  if (operand.name.empty() || operand.descriptor.name_address != descriptor.name_address) {
    operand.name = name_of(descriptor);
  }
  operand.descriptor = descriptor;
  const bool is_packed = descriptor.is_packed();
  if (descriptor.tile_rows != 0) {
    fail("{} is split into tiles; pick one with ttile", to_string(operand));
  }
  if (!is_packed && descriptor.shape.elements() > max_view_elements) {
    fail("{} has more than {} elements", to_string(operand), max_view_elements);
  }

  Footprint& footprint = resolved.footprint;
  if (is_packed) {
    const int64_t end = int64_t{descriptor.address} + descriptor.room_bytes;
    operand.range = memory_.check(descriptor.address, end, direction);
    footprint = Footprint(operand.range);
  } else {
    footprint = Footprint(descriptor);
    operand.range = memory_.check(footprint.begin(), footprint.end(), direction);
  }
  const uint32_t alignment = is_packed ? image_alignment : bytes_of(descriptor.type, 1);
  if (!operand.range.empty() && (descriptor.address & (alignment - 1)) != 0) {
    throw MemoryFault(
        fmt::format("{} is misaligned: its address, {:#010x}, is not a multiple of {}",
                    to_string(operand), descriptor.address, alignment));
  }
  if (direction == Direction::write && footprint.overlaps_itself()) {
    fail("the destination, {}, overlaps itself", to_string(operand));
  }
  // An empty view may point anywhere, and kernels like a pointer that is not null.
  operand.data =
      memory_.host(operand.range.empty() ? program_.segments()[0].range.begin : descriptor.address);

  operand.image = {};
  if (is_packed) {
    operand.format_parameters = memory_.read(descriptor.format_address, descriptor.format_bytes);
  }
  if (is_packed && direction == Direction::read) attach_image(operand, blank_image);

  resolved.access = {.range = operand.range,
                     .bytes = is_packed ? operand.image.size() : footprint.bytes(),
                     .run_bytes = footprint.run_bytes(),
                     .run_stride_bytes = footprint.run_stride_bytes(),
                     .tensor = descriptor.name_address,
                     .in_scratchpad = program_.scratchpad().overlaps(operand.range)};
}

void TensorRegisters::attach_image(Operand& source, Bytes& blank_image) const {
  ByteSpan room = memory_.span(source.range);
  if (is_blank(room)) {
    SparseTensor zeros{source.type(), source.shape(), source.zero()};
    if (source.descriptor.has(Descriptor::transposed)) std::swap(zeros.shape[0], zeros.shape[1]);
    const Format format = decode_format(source.format(), source.format_parameters);
    room = blank_image = pack(zeros, format);
  }
  const ImageHeader header = read_header(room);
  adopt_image_shape(source, header);
  source.image = room.first(header.bytes);
}

void TensorRegisters::check_overlap(const ResolvedTensor& destination, const ResolvedTensor& source,
                                    bool in_place) {
  const Operand& to = destination.operand;
  const Operand& from = source.operand;
  if (!to.range.overlaps(from.range)) return;
  if (in_place && is_same_view(to.descriptor, from.descriptor)) return;
  if (destination.footprint.overlaps(source.footprint)) {
    fail("the destination, {} at {:#010x}, overlaps the source, {} at {:#010x}", to_string(to),
         to.descriptor.address, to_string(from), from.descriptor.address);
  }
}

}  // namespace lacuna
