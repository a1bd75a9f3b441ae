#include <boost/spirit/home/x3.hpp>
#include <cmath>

#include "assembler/tensor_files/matrix_text.h"
#include "assembler/tensor_files/text_cursor.h"

namespace lacuna {
namespace {

namespace x3 = boost::spirit::x3;

enum class Field : uint8_t { real, integer, pattern, complex };
enum class Symmetry : uint8_t { general, symmetric, skew };

struct MatrixHeader {
  bool is_vector = false;
  bool is_array = false;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  Shape shape;
  /// How many lines of values follow.
  uint64_t entries = 0;
};

/// %%MatrixMarket matrix coordinate real general
MatrixHeader parse_banner(TextCursor& cursor) {
  MatrixHeader header;
  const auto sets = [](const char* word, auto& member, auto value) {
    return x3::lexeme[x3::no_case[x3::lit(word)] >> !x3::char_("!-~")]
                     [([&member, value] { member = value; })];
  };
  const auto object = sets("matrix", header.is_vector, false) |  //
                      sets("vector", header.is_vector, true);
  const auto layout = sets("coordinate", header.is_array, false) |  //
                      sets("array", header.is_array, true);
  const auto field =
      sets("real", header.field, Field::real) | sets("double", header.field, Field::real) |
      sets("integer", header.field, Field::integer) |
      sets("unsigned-integer", header.field, Field::integer) |
      sets("pattern", header.field, Field::pattern) | sets("complex", header.field, Field::complex);
  const auto symmetry = sets("general", header.symmetry, Symmetry::general) |
                        sets("symmetric", header.symmetry, Symmetry::symmetric) |
                        sets("hermitian", header.symmetry, Symmetry::symmetric) |
                        sets("skew-symmetric", header.symmetry, Symmetry::skew);

  cursor.skip_empty_lines();
  std::string banner(cursor.take_line());
  // Spirit's ASCII parsers assert that their input is ASCII.
  std::ranges::replace_if(banner, [](char character) { return (character & 0x80) != 0; }, '?');
  auto next = banner.cbegin();
  const auto expect = [&](const auto& parser, std::string_view what) {
    if (!x3::phrase_parse(next, banner.cend(), parser, x3::ascii::blank)) {
      cursor.fail_here("the Matrix Market banner needs {}, as in '{}'", what,
                       "%%MatrixMarket matrix coordinate real general");
    }
  };
  expect(+x3::lit('%') >> x3::no_case["MatrixMarket"], "to come first");
  expect(object, "'matrix' or 'vector'");
  expect(layout, "'coordinate' or 'array'");
  expect(field, "'real', 'integer' or 'pattern'");
  expect(symmetry, "'general', 'symmetric' or 'skew-symmetric'");
  return header;
}

MatrixHeader parse_header(TextCursor& cursor) {
  MatrixHeader header = parse_banner(cursor);
  if (header.field == Field::complex) {
    cursor.fail_here("the matrix is complex; save its real and imaginary parts as two matrices");
  }
  if (header.is_array && header.field == Field::pattern) {
    cursor.fail_here("only a coordinate file can be a pattern");
  }
  cursor.find_content();
  header.shape.push_back(cursor.read_count("the number of rows"));
  if (!header.is_vector) header.shape.push_back(cursor.read_count("the number of columns"));
  const uint64_t side = header.shape[0];
  if (header.symmetry != Symmetry::general && (header.is_vector || side != header.shape[1])) {
    cursor.fail_here("a symmetric matrix is square, but this one is {}", to_string(header.shape));
  }
  if (!header.is_array) {
    header.entries = cursor.read_count("the number of entries", 0, INT32_MAX);
  } else if (header.symmetry == Symmetry::general) {
    header.entries = header.shape.elements();
  } else {
    header.entries = side * (side + 1) / 2 - (header.symmetry == Symmetry::skew ? side : 0);
  }
  cursor.expect_line_end();
  // An entry takes at least a digit and a line end, so no claim costs more than the file's size.
  if (header.entries > cursor.bytes_left() / 2) {
    cursor.fail_here("the file is truncated: {} bytes cannot hold its {} entries",
                     cursor.bytes_left(), header.entries);
  }
  return header;
}

/// Reads the lines after the header, holding each value as a Number.
template <typename Number>
class BodyReader {
 public:
  BodyReader(TextCursor& cursor, const MatrixHeader& header, HostType type)
      : cursor_(cursor), header_(header), type_(type) {}

  HostTensor read() {
    HostTensor tensor = header_.is_array ? HostTensor(read_array()) : HostTensor(read_entries());
    if (cursor_.find_content()) {
      cursor_.fail_here("there are more entries than the {} that the header states",
                        header_.entries);
    }
    return tensor;
  }

 private:
  void start_entry(uint64_t done) {
    if (!cursor_.find_content()) {
      cursor_.fail_here("the file is truncated: it ends after {} of its {} entries", done,
                        header_.entries);
    }
  }

  Number finish_entry() {
    const double value = header_.field == Field::pattern ? 1 : cursor_.read_real();
    if constexpr (std::is_integral_v<Number>) {
      if (!(std::abs(value) < 0x1p63) || static_cast<int64_t>(value) != value) {
        cursor_.fail_here("the banner says integer, but {} is not a 64-bit integer", value);
      }
    }
    cursor_.expect_line_end();
    return static_cast<Number>(value);
  }

  Number mirrored(Number value) const {
    return header_.symmetry == Symmetry::skew ? 0 - value : value;
  }

  HostEntries read_entries() {
    const bool mirrors = header_.symmetry != Symmetry::general;
    const size_t most = header_.entries * (mirrors ? 2 : 1);
    HostEntries entries{header_.shape, Buffer<uint32_t>(most), Buffer<uint32_t>(most)};
    Buffer<Number> values(most);
    uint32_t count = 0;
    const auto add = [&](uint32_t row, uint32_t column, Number value) {
      entries.rows[count] = row;
      entries.columns[count] = column;
      values[count++] = value;
    };
    for (uint64_t done = 0; done < header_.entries; ++done) {
      start_entry(done);
      const uint32_t row =
          header_.is_vector ? 0 : cursor_.read_count("the row", 1, header_.shape[0]) - 1;
      const uint32_t column = cursor_.read_count(header_.is_vector ? "the index" : "the column", 1,
                                                 header_.shape.columns()) -
                              1;
      const Number value = finish_entry();
      add(row, column, value);
      if (mirrors && row != column) add(column, row, mirrored(value));
    }
    entries.rows.resize(count);
    entries.columns.resize(count);
    values.resize(count);
    entries.values = make_array(type_, {count}, std::move(values));
    return entries;
  }

  /// The file runs down each column, and only from the diagonal if it is symmetric.
  HostArray read_array() {
    const size_t rows = header_.shape[0];
    const size_t columns = header_.is_vector ? 1 : header_.shape[1];
    const bool mirrors = header_.symmetry != Symmetry::general;
    const size_t below_diagonal = header_.symmetry == Symmetry::skew ? 1 : 0;
    Buffer<Number> values(rows * columns, 0);
    uint64_t done = 0;
    for (size_t column = 0; done < header_.entries; ++column) {
      for (size_t row = mirrors ? column + below_diagonal : 0; row < rows; ++row) {
        start_entry(done++);
        const Number value = finish_entry();
        values[row * columns + column] = value;
        if (mirrors) values[column * columns + row] = mirrored(value);
      }
    }
    return make_array(type_, header_.shape, std::move(values));
  }

  TextCursor& cursor_;
  const MatrixHeader& header_;
  HostType type_;
};

}  // namespace

Shape parse_matrix_market_shape(const FileContents& file) {
  TextCursor cursor(file.text());
  return parse_header(cursor).shape;
}

HostTensor parse_matrix_market(const FileContents& file) {
  TextCursor cursor(file.text());
  const MatrixHeader header = parse_header(cursor);
  switch (header.field) {
    case Field::pattern: return BodyReader<int8_t>(cursor, header, HostType::i8).read();
    case Field::integer: return BodyReader<int64_t>(cursor, header, HostType::i64).read();
    default: return BodyReader<double>(cursor, header, HostType::f64).read();
  }
}

}  // namespace lacuna
