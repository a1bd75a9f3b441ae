// Prints a tensor as NumPy does.
#include <algorithm>
#include <map>

#include "assembler/tensor_files/host_tensor.h"
#include "isa/error.h"

namespace lacuna {
namespace {

constexpr uint64_t max_elements_shown = 1000;
/// How many places a long axis of a larger tensor shows at each end.
constexpr uint32_t edge_length = 3;
constexpr size_t line_characters = 100;

class Printer {
 public:
  explicit Printer(const HostTensor& tensor)
      : shape_(shape_of(tensor)), elided_(shape_.elements() > max_elements_shown) {}

  /// `text_of` gives the element at a row-major index.
  template <typename Function>
  std::string print(Function text_of) {
    list_cells(0, 0, text_of);
    for (const std::string& cell : cells_) width_ = std::max(width_, cell.size());
    print_axis(0);
    return std::move(text_);
  }

  bool shows(uint64_t index) const {
    for (unsigned axis = shape_.rank; axis-- > 0; index /= shape_[axis]) {
      const uint32_t place = index % shape_[axis];
      if (has_gap(axis) && place >= edge_length && place < shape_[axis] - edge_length) return false;
    }
    return true;
  }

 private:
  bool has_gap(unsigned axis) const { return elided_ && shape_[axis] > 2 * edge_length; }

  uint32_t next_place(unsigned axis, uint32_t place) const {
    return has_gap(axis) && place + 1 == edge_length ? shape_[axis] - edge_length : place + 1;
  }

  template <typename Function>
  void list_cells(unsigned axis, uint64_t index, Function text_of) {
    if (axis == shape_.rank) return cells_.push_back(text_of(index));
    for (uint32_t place = 0; place < shape_[axis]; place = next_place(axis, place)) {
      list_cells(axis + 1, index * shape_[axis] + place, text_of);
    }
  }

  void separate(unsigned axis) {
    const size_t line_length = text_.size() - (text_.rfind('\n') + 1);
    const unsigned later_axes = shape_.rank - 1 - axis;
    if (later_axes == 0 && line_length + 1 + width_ + shape_.rank <= line_characters) {
      text_ += ' ';
    } else {
      text_.append(std::max(later_axes, 1U), '\n').append(axis + 1, ' ');
    }
  }

  void print_axis(unsigned axis) {
    if (axis == shape_.rank) {
      text_ += fmt::format("{:>{}}", cells_[next_cell_++], width_);
      return;
    }
    text_ += '[';
    for (uint32_t place = 0; place < shape_[axis]; place = next_place(axis, place)) {
      if (place > 0) separate(axis);
      if (has_gap(axis) && place == shape_[axis] - edge_length) {
        text_ += "...";
        separate(axis);
      }
      print_axis(axis + 1);
    }
    text_ += ']';
  }

  Shape shape_;
  bool elided_;
  std::vector<std::string> cells_;
  size_t next_cell_ = 0;
  size_t width_ = 0;
  std::string text_;
};

}  // namespace

std::string to_text(const HostTensor& tensor) {
  const Shape shape = shape_of(tensor);
  if (shape.elements() == 0) return "[]";
  Printer printer(tensor);
  const auto* packed = std::get_if<HostImage>(&tensor);
  if (packed == nullptr || read_header(packed->image).format != FormatKind::csc) {
    const HostArray array = to_array(tensor);
    return printer.print([&](uint64_t index) { return element_text(array, index); });
  }
  // A csc image may be far too large to expand.
  const HostEntries entries = to_entries(tensor);
  std::map<uint64_t, std::string> shown;
  for (size_t entry = 0; entry < entries.rows.size(); ++entry) {
    const uint64_t index = uint64_t{entries.rows[entry]} * shape.columns() + entries.columns[entry];
    if (printer.shows(index)) shown[index] = element_text(entries.values, entry);
  }
  const std::string zero = std::to_string(read_header(packed->image).zero);
  return printer.print([&](uint64_t index) { return shown.contains(index) ? shown[index] : zero; });
}

}  // namespace lacuna
