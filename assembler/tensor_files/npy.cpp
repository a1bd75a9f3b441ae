#include "assembler/tensor_files/npy.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/bit.h>

#include <algorithm>
#include <boost/spirit/home/x3.hpp>
#include <optional>

#include "isa/error.h"

namespace lacuna {
namespace {

namespace x3 = boost::spirit::x3;

/// NumPy pads its header so that the elements start at a multiple of this.
constexpr size_t header_alignment = 64;

struct NpyHeader {
  HostType type = HostType::f64;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
  ByteSpan elements;
};

/// `descr` is such as "<f4".
void parse_type(llvm::StringRef descr, NpyHeader& header) {
  header.big_endian = descr.starts_with(">");
  descr = descr.ltrim("<>|=");
  for (size_t index = 0; index < host_traits.size(); ++index) {
    if (descr == fmt::format("{}{}", host_traits[index].kind, host_traits[index].bytes)) {
      header.type = static_cast<HostType>(index);
      return;
    }
  }
  if (descr.starts_with("c")) {
    fail("it holds complex numbers; save the real and imaginary parts as two arrays");
  }
  fail("its dtype is '{}'{}; save it as bool, an integer type, float16, float32 or float64",
       descr.take_while(llvm::isPrint).take_front(20).str(),
       descr == "O" ? ", Python objects" : "");
}

/// The header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
NpyHeader parse_dictionary(std::string_view text) {
  std::optional<llvm::StringRef> descr;
  std::optional<bool> fortran_order;
  std::optional<std::vector<uint64_t>> lengths;
  const auto set_descr = [&](auto& match) {
    descr.emplace(x3::_attr(match).begin(), x3::_attr(match).size());
  };
  const auto refuse_fields = [] { fail("it holds records; save one of their fields as an array"); };

  const auto quote = x3::omit[x3::char_("'\"")];
  const auto key = [&](const char* name) { return x3::lexeme[quote >> name >> quote] >> ':'; };
  const auto type = x3::lexeme[quote >> x3::raw[*(x3::char_ - quote)][set_descr] >> quote] |
                    x3::lit('[')[refuse_fields];
  const auto order = x3::lit("True")[([&] { fortran_order = true; })] |
                     x3::lit("False")[([&] { fortran_order = false; })];
  // Python 2 wrote an L after a long integer.
  const auto length =
      x3::uint64[([&](auto& match) { lengths->push_back(x3::_attr(match)); })] >> -x3::lit('L');
  const auto shape =
      x3::lit('(')[([&] { lengths.emplace(); })] >> -(length % ',' >> -x3::lit(',')) >> ')';
  const auto item =
      (key("descr") >> type) | (key("fortran_order") >> order) | (key("shape") >> shape);
  const auto dictionary = '{' >> item % ',' >> -x3::lit(',') >> '}' >> x3::eoi;

  const char* first = text.data();
  if (!x3::phrase_parse(first, first + text.size(), dictionary, x3::char_(" \t\r\n")) || !descr ||
      !fortran_order || !lengths) {
    fail("its header is damaged: it is not a dictionary of descr, fortran_order and shape");
  }
  NpyHeader header{.fortran_order = *fortran_order};
  parse_type(*descr, header);
  if (lengths->size() > max_rank) {
    fail("it has {} axes, and a tensor has at most {}", lengths->size(), max_rank);
  }
  for (const uint64_t axis : *lengths) {
    if (axis > UINT32_MAX) fail("it has an axis of {}, and the limit is {}", axis, UINT32_MAX);
    header.shape.push_back(axis);
  }
  return header;
}

NpyHeader parse_header(const FileContents& file) {
  if (!file.text().starts_with(npy_magic)) fail("it is not a .npy file, as numpy.save writes them");
  ByteSpan rest = file.bytes.subspan(npy_magic.size());
  const auto take = [&](size_t bytes) {
    if (rest.size() < bytes) fail("it is truncated: it ends in its header");
    return std::exchange(rest, rest.subspan(bytes)).first(bytes);
  };
  const ByteSpan version = take(2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    fail("it is a .npy file of version {}.{}, and Lacuna reads 1.0 to 3.0", version[0], version[1]);
  }
  const uint32_t text_bytes = version[0] == 1 ? load_unaligned<uint16_t>(take(2).data())
                                              : load_unaligned<uint32_t>(take(4).data());
  NpyHeader header = parse_dictionary(FileContents{take(text_bytes)}.text());
  const size_t width = traits_of(header.type).bytes;
  if (header.shape.elements() > rest.size() / width) {
    fail("it is truncated: its shape is {}, but it ends after {} elements", to_string(header.shape),
         rest.size() / width);
  }
  header.elements = rest.first(header.shape.elements() * width);
  return header;
}

/// Transposes in square blocks, so that neither side leaves the cache.
template <typename Word>
void transpose(const uint8_t* source, size_t source_stride, Word* destination,
               size_t destination_stride, size_t rows, size_t columns) {
  constexpr size_t block = 32;
  for (size_t top = 0; top < rows; top += block) {
    for (size_t left = 0; left < columns; left += block) {
      for (size_t row = top; row < std::min(top + block, rows); ++row) {
        for (size_t column = left; column < std::min(left + block, columns); ++column) {
          destination[row * destination_stride + column] =
              load_unaligned<Word>(source + (column * source_stride + row) * sizeof(Word));
        }
      }
    }
  }
}

template <typename Word>
HostArray rearrange(const NpyHeader& header) {
  const Shape& shape = header.shape;
  Buffer<Word> words(shape.elements());
  if (header.fortran_order && shape.rank >= 2) {
    const size_t rows = shape[0];
    const size_t columns = shape.columns();
    const size_t outer = shape.rank > 2 ? shape[1] : 1;
    const size_t inner = shape.rank > 3 ? shape[2] : 1;
    for (size_t plane = 0; plane < outer * inner; ++plane) {
      const size_t source_plane = plane % inner * outer + plane / inner;
      transpose(&header.elements[source_plane * rows * sizeof(Word)], words.size() / columns,
                &words[plane * columns], words.size() / rows, rows, columns);
    }
  } else {
    std::memcpy(words.data(), header.elements.data(), header.elements.size());
  }
  if (header.big_endian) {
    for (Word& word : words) word = llvm::byteswap(word);
  }
  return make_array(header.type, shape, std::move(words));
}

}  // namespace

Shape parse_npy_shape(const FileContents& file) { return parse_header(file).shape; }

HostArray parse_npy(const FileContents& file) {
  const NpyHeader header = parse_header(file);
  if (header.elements.empty() || (!header.big_endian && !header.fortran_order)) {
    return {header.type, header.shape, header.elements, file.owner};
  }
  switch (traits_of(header.type).bytes) {
    case 1: return rearrange<uint8_t>(header);
    case 2: return rearrange<uint16_t>(header);
    case 4: return rearrange<uint32_t>(header);
    default: return rearrange<uint64_t>(header);
  }
}

void write_npy(OutputFile& file, const HostArray& array) {
  const HostTraits& type = traits_of(array.type);
  const std::string lengths = to_string(array.shape);
  std::string text =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  type.bytes == 1 ? '|' : '<', type.kind, type.bytes,
                  lengths.substr(1, lengths.size() - 2), array.shape.rank == 1 ? "," : "");
  std::array<uint8_t, 4> version_and_length = {1, 0};
  const size_t before = npy_magic.size() + version_and_length.size();
  text.resize(round_up(before + text.size() + 1, header_alignment) - before, ' ');
  text.back() = '\n';
  store_unaligned<uint16_t>(&version_and_length[2], text.size());
  file.write(npy_magic);
  file.write(version_and_length);
  file.write(text);
  file.write(array.elements);
}

}  // namespace lacuna
