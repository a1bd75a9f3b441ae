// Users' tensors on their way into and out of a program.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "assembler/tensor_files/host_array.h"
#include "isa/files.h"
#include "isa/formats/image.h"

namespace lacuna {

/// A tensor, seen as a matrix, by its entries in any order. Duplicates add up, and the rest is the
/// tensor's zero.
struct HostEntries {
  Shape shape;
  Buffer<uint32_t> rows;
  Buffer<uint32_t> columns;
  /// A vector with one value for each entry.
  HostArray values;
};

/// A packed image, as a `.lac` file holds it.
struct HostImage {
  Bytes image;
};

using HostTensor = std::variant<HostArray, HostEntries, HostImage>;

Shape shape_of(const HostTensor& tensor);

/// Reads .npy, .mtx, .smtx or .lac.
HostTensor read_tensor_file(const std::string& path);
/// The same for a file in memory, whose kind its first bytes tell, or else the end of its `name`.
HostTensor parse_tensor_file(const FileContents& file, const std::string& name);
/// Whether it ends as one of those four does.
bool is_tensor_file_name(const std::string& path);
/// Reads no more of the file than its shape takes.
Shape read_tensor_shape(const std::string& path);

/// The shape in which a file's tensor fills a declared one of `rank` axes. A matrix of one row or
/// column fills a vector, since Matrix Market has nothing else. Nothing if it cannot.
std::optional<Shape> shape_with_rank(const Shape& shape, unsigned rank);
/// The same under `flatten`: the declared last axis takes all of the file's that are left. A file
/// of too few axes, or of just `row_length` elements, is a single row.
std::optional<Shape> flattened_shape(const Shape& shape, unsigned rank,
                                     std::optional<uint64_t> row_length);

/// The images of a packed tensor that `declared` describes, one for each tile. Its address and room
/// are not used. A wrong shape or a value that does not fit raises an Error that names the place.
std::vector<Bytes> pack_tiles(const HostTensor& tensor, const Descriptor& declared,
                              const Format& format);

/// Fills `storage`, the bytes of the dense or packed tensor that `declared` describes.
void write_storage(const HostTensor& tensor, const Descriptor& declared, const Format& format,
                   std::span<uint8_t> storage);

/// The contents of a declared tensor: a dense one's elements, which may refer to `storage`, or one
/// image for all its tiles. That image is `dense` for tiles of `rle` or `nm`.
HostTensor read_storage(const Descriptor& declared, const Format& format, ByteSpan storage);

/// All the elements. `bit` comes as boolean and `bf16` as f32, which NumPy has.
HostArray to_array(const HostTensor& tensor);
/// The entries that are not zero, without expanding a compressed `csc` image.
HostEntries to_entries(const HostTensor& tensor);

/// As NumPy prints an array, with the middle of a large one left out. No newline ends it.
std::string to_text(const HostTensor& tensor);

/// Saves a declared tensor, whole or not at all: expanded as .npy or .mtx, or as a .lac image.
void write_tensor_file(const std::string& path, const Descriptor& declared, const Format& format,
                       ByteSpan storage);
/// The same for any tensor, though only an image can be saved as .lac.
void write_tensor_file(const std::string& path, const HostTensor& tensor);
/// Raises the Error that saving would if `path` ends in none of those three.
void check_tensor_output_name(const std::string& path);

}  // namespace lacuna
