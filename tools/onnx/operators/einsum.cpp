// Einsum of two operands, as a batched matrix product between transposes.
#include <algorithm>

#include "isa/error.h"
#include "tools/onnx/operators/operator.h"

namespace lacuna::onnx {
namespace {

/// Stand for the axes under an ellipsis, counted from the last so that they broadcast.
constexpr std::string_view ellipsis_labels = "01234567";
static_assert(ellipsis_labels.size() == max_axes);

/// A tensor with a different character for each axis.
struct Labelled {
  Tensor tensor;
  std::string labels;

  bool has(char label) const { return labels.find(label) != std::string::npos; }

  Dims axes_of(const std::string& chosen) const {
    Dims axes;
    for (const char label : chosen) axes.push_back(static_cast<int64_t>(labels.find(label)));
    return axes;
  }

  Dims lengths_of(const std::string& chosen) const {
    Dims lengths;
    for (const int64_t axis : axes_of(chosen)) lengths.push_back(tensor.shape[axis]);
    return lengths;
  }
};

/// One term of the equation, with `hidden` axes in the place of its ellipsis.
std::string expanded_term(std::string term, int64_t hidden) {
  const size_t ellipsis = term.find("...");
  if (ellipsis != std::string::npos) term.erase(ellipsis, 3);
  for (const char label : term) {
    if ((label < 'a' || label > 'z') && (label < 'A' || label > 'Z')) {
      fail("its equation has {} in the place of a letter", in_quotes({&label, 1}));
    }
    if (std::ranges::count(term, label) > 1) {
      fail("its equation repeats {} within a term; diagonals are not supported", label);
    }
  }
  if (ellipsis == std::string::npos || hidden <= 0) return term;
  return term.insert(ellipsis, ellipsis_labels.substr(max_axes - hidden));
}

Labelled labelled(const Tensor& tensor, const std::string& term) {
  const int64_t letters = std::ssize(expanded_term(term, 0));
  const std::string labels = expanded_term(term, tensor.rank() - letters);
  if (labels.size() != tensor.shape.size()) {
    fail("the term {} does not fit the shape {}", in_quotes(term), to_string(tensor.shape));
  }
  return {tensor, labels};
}

/// Without a term, the result has the ellipsis and then the letters that occur once, in order.
std::string result_labels(const Labelled& a, const Labelled& b, std::optional<std::string> term) {
  if (!term) {
    term = "...";
    for (char label = 'A'; label <= 'z'; ++label) {
      if (a.has(label) != b.has(label)) *term += label;
    }
  }
  const auto is_used = [&](char label) { return a.has(label) || b.has(label); };
  std::string labels = expanded_term(*term, std::ranges::count_if(ellipsis_labels, is_used));
  if (!std::ranges::all_of(labels, is_used)) fail("its result has a letter that no operand has");
  return labels;
}

/// Sums over the axes that neither the other operand nor the result has.
void sum_lone_axes(Call& call, Labelled& x, const std::string& wanted) {
  for (int axis = x.tensor.rank(); axis-- > 0;) {
    if (wanted.find(x.labels[axis]) != std::string::npos) continue;
    x.tensor = remove_axis(call.reduce(Reducer::sum, x.tensor, axis), axis);
    x.labels.erase(axis, 1);
  }
}

/// The axes of `batch`, then one for all of `rows` and one for all of `columns`.
Tensor as_matrices(Call& call, const Labelled& x, const std::string& batch, const std::string& rows,
                   const std::string& columns) {
  Dims shape = x.lengths_of(batch);
  shape.push_back(count_elements(x.lengths_of(rows)));
  shape.push_back(count_elements(x.lengths_of(columns)));
  return call.reshape(permute(x.tensor, x.axes_of(batch + rows + columns)), shape);
}

Tensor contract(Call& call, Labelled a, Labelled b, const std::string& result) {
  sum_lone_axes(call, a, b.labels + result);
  sum_lone_axes(call, b, a.labels + result);
  std::string batch;
  std::string rows;
  std::string columns;
  for (const char label : result) (!b.has(label) ? rows : !a.has(label) ? columns : batch) += label;
  std::string summed = a.labels;
  std::erase_if(summed, [&](char label) { return result.find(label) != std::string::npos; });
  if (a.lengths_of(summed) != b.lengths_of(summed)) {
    fail("it sums over the lengths {} of one operand and {} of the other",
         to_string(a.lengths_of(summed)), to_string(b.lengths_of(summed)));
  }

  Call product = call.with_inputs(
      {as_matrices(call, a, batch, rows, summed), as_matrices(call, b, batch, summed, columns)});
  const Tensor matrices = find_operator("MatMul")->lower(product).tensor;
  Dims shape(matrices.shape.begin(), matrices.shape.end() - 2);
  for (const Dims& lengths : {a.lengths_of(rows), b.lengths_of(columns)}) {
    shape.insert(shape.end(), lengths.begin(), lengths.end());
  }
  const Labelled y{call.reshape(matrices, shape), batch + rows + columns};
  return permute(y.tensor, y.axes_of(result));
}

Value einsum(Call& call) {
  if (call.input_count() != 2) fail("it is supported on two operands, not {}", call.input_count());
  const Attribute* given = call.attribute("equation");
  std::string equation = given ? given->text : "";
  std::erase(equation, ' ');
  std::optional<std::string> result;
  if (const size_t arrow = equation.find("->"); arrow != std::string::npos) {
    result = equation.substr(arrow + 2);
    equation.erase(arrow);
  }
  const size_t comma = equation.find(',');
  if (comma == std::string::npos) fail("its equation needs a term for each operand");
  const Labelled a = labelled(call.input(0), equation.substr(0, comma));
  const Labelled b = labelled(call.input(1), equation.substr(comma + 1));
  return contract(call, a, b, result_labels(a, b, result));
}

constexpr Operator einsum_table[] = {{"Einsum", einsum}};

}  // namespace

std::span<const Operator> einsum_operators() { return einsum_table; }

}  // namespace lacuna::onnx
