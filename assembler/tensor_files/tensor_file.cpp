// Tells the kinds of file apart, and puts the file's name into their readers' errors.
#include <llvm/ADT/StringRef.h>

#include "assembler/tensor_files/lac.h"
#include "assembler/tensor_files/matrix_text.h"
#include "assembler/tensor_files/npy.h"
#include "isa/error.h"

namespace lacuna {
namespace {

enum class FileKind : uint8_t { npy, lac, mtx, smtx };

std::optional<FileKind> kind_by_name(llvm::StringRef name) {
  if (name.ends_with_insensitive(".npy")) return FileKind::npy;
  if (name.ends_with_insensitive(".lac")) return FileKind::lac;
  if (name.ends_with_insensitive(".mtx")) return FileKind::mtx;
  if (name.ends_with_insensitive(".smtx")) return FileKind::smtx;
  return std::nullopt;
}

FileKind kind_of(const FileContents& file, const std::string& name) {
  const llvm::StringRef text = file.text();
  if (text.empty()) fail("it is empty");
  if (text.starts_with(npy_magic)) return FileKind::npy;
  if (text.starts_with(lac_magic)) return FileKind::lac;
  if (text.starts_with("%%MatrixMarket")) return FileKind::mtx;
  if (text.starts_with("\x1f\x8b")) fail("it is compressed; expand it first, with gunzip or tar");
  if (text.starts_with("PK\3\4")) {
    fail("it is a zip archive, such as .npz; save one array with numpy.save or scipy.io.mmwrite");
  }
  if (const auto kind = kind_by_name(name)) return *kind;
  fail("it is not a .npy, .mtx, .smtx or .lac file");
}

FileKind output_kind(const std::string& path) {
  const auto kind = kind_by_name(path);
  if (!kind || kind == FileKind::smtx) {
    fail("cannot write '{}': a tensor's file name must end in .npy, .mtx or .lac", path);
  }
  return *kind;
}

template <typename Function>
auto reading(const std::string& name, Function read) {
  try {
    return read();
  } catch (const Error& error) {
    fail("cannot read '{}': {}", name, error.what());
  }
}

/// A coordinate file leaves out 0, so it cannot hold a tensor with another zero.
bool is_sparse(const HostTensor& tensor) {
  const auto* packed = std::get_if<HostImage>(&tensor);
  if (packed == nullptr) return std::holds_alternative<HostEntries>(tensor);
  return read_header(packed->image).zero == 0;
}

/// Each tile of `nm` has its own groups and tables, so all together may not fit the format.
HostImage as_one_image(const HostTensor& tensor, const Descriptor& declared, const Format& format) {
  const Descriptor whole{.type = declared.type, .zero = declared.zero, .shape = shape_of(tensor)};
  try {
    return {std::move(pack_tiles(tensor, whole, format).front())};
  } catch (const Error&) {
    if (declared.format != FormatKind::nm) throw;
    return {std::move(pack_tiles(tensor, whole, DenseFormat{}).front())};
  }
}

}  // namespace

HostTensor parse_tensor_file(const FileContents& file, const std::string& name) {
  return reading(name, [&]() -> HostTensor {
    switch (kind_of(file, name)) {
      case FileKind::npy: return parse_npy(file);
      case FileKind::lac: return parse_lac(file);
      case FileKind::mtx: return parse_matrix_market(file);
      case FileKind::smtx: return parse_smtx(file);
    }
    __builtin_unreachable();
  });
}

HostTensor read_tensor_file(const std::string& path) {
  return parse_tensor_file(read_file(path), path);
}

bool is_tensor_file_name(const std::string& path) { return kind_by_name(path).has_value(); }

Shape read_tensor_shape(const std::string& path) {
  if (is_pipe(path)) fail("cannot read '{}' twice, since it is a pipe; save it as a file", path);
  const FileContents file = read_file(path);
  return reading(path, [&] {
    switch (kind_of(file, path)) {
      case FileKind::npy: return parse_npy_shape(file);
      case FileKind::lac: return shape_of(parse_lac(file));
      case FileKind::mtx: return parse_matrix_market_shape(file);
      case FileKind::smtx: return parse_smtx_shape(file);
    }
    __builtin_unreachable();
  });
}

void check_tensor_output_name(const std::string& path) { output_kind(path); }

void write_tensor_file(const std::string& path, const HostTensor& tensor) {
  const FileKind kind = output_kind(path);
  OutputFile file(path);
  if (kind == FileKind::npy) {
    write_npy(file, to_array(tensor));
  } else if (kind == FileKind::lac) {
    const auto* packed = std::get_if<HostImage>(&tensor);
    if (packed == nullptr) fail("cannot write '{}': the tensor must be packed first", path);
    write_lac(file, packed->image);
  } else if (is_sparse(tensor)) {
    write_matrix_market(file, to_entries(tensor));
  } else {
    write_matrix_market(file, to_array(tensor));
  }
  file.commit();
}

void write_tensor_file(const std::string& path, const Descriptor& declared, const Format& format,
                       ByteSpan storage) {
  HostTensor tensor = read_storage(declared, format, storage);
  if (output_kind(path) == FileKind::lac) {
    const auto* packed = std::get_if<HostImage>(&tensor);
    if (packed == nullptr || read_header(packed->image).format != declared.format) {
      tensor = as_one_image(tensor, declared, format);
    }
  }
  write_tensor_file(path, tensor);
}

}  // namespace lacuna
