#include <charconv>

#include "assembler/tensor_files/matrix_text.h"
#include "isa/error.h"

namespace lacuna {
namespace {

class Line {
 public:
  template <typename Number>
  Line& add(Number number) {
    end_ = std::to_chars(end_, text_.end() - 1, number).ptr;
    *end_++ = ' ';
    return *this;
  }

  /// A float is written as the double that equals it, so that every reader gets its exact value.
  Line& add(const HostArray& values, size_t index) {
    double value = 0;
    widen(values, index, {&value, 1});
    if (is_float(values.type)) return add(value);
    end_ = std::to_chars(end_, text_.end() - 1, value, std::chars_format::fixed).ptr + 1;
    return *this;
  }

  void write(OutputFile& file) {
    end_[-1] = '\n';
    file.write(std::string_view(text_.data(), end_));
  }

 private:
  std::array<char, 80> text_;
  char* end_ = text_.data();
};

std::pair<uint64_t, uint64_t> matrix_size(const Shape& shape) {
  if (shape.rank == 1) return {shape[0], 1};
  return {shape.rows(), shape.columns()};
}

void write_banner(OutputFile& file, std::string_view layout, HostType type) {
  file.write(fmt::format("%%MatrixMarket matrix {} {} general\n", layout,
                         is_float(type) ? "real" : "integer"));
}

}  // namespace

void write_matrix_market(OutputFile& file, const HostArray& array) {
  const auto [rows, columns] = matrix_size(array.shape);
  write_banner(file, "array", array.type);
  Line().add(rows).add(columns).write(file);
  for (uint64_t done = 0; done < array.size(); ++done) {
    Line().add(array, done % rows * columns + done / rows).write(file);
  }
}

void write_matrix_market(OutputFile& file, const HostEntries& entries) {
  const auto [rows, columns] = matrix_size(entries.shape);
  write_banner(file, "coordinate", entries.values.type);
  Line().add(rows).add(columns).add(entries.rows.size()).write(file);
  for (size_t index = 0; index < entries.rows.size(); ++index) {
    uint64_t row = entries.rows[index];
    uint64_t column = entries.columns[index];
    if (entries.shape.rank == 1) std::swap(row, column);
    Line().add(row + 1).add(column + 1).add(entries.values, index).write(file);
  }
}

}  // namespace lacuna
