// An ONNX model as plain data.
#pragma once

#include <map>

#include "tools/onnx/model/tensor.h"

namespace lacuna::onnx {

/// A single number is a list of one.
struct Attribute {
  Dims integers;
  std::vector<float> reals;
  std::string text;
  std::optional<Tensor> tensor;
};

struct Node {
  /// The model's name for it, or else its operator and position.
  std::string name;
  /// With the domain in front unless that is ONNX's own: "Conv", "com.microsoft.QGemm".
  std::string operation;
  /// An optional one that is left out is "". Those of an If are its condition and then, for each
  /// output, the results of its two branches; see `branch_input`.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
};

/// Which input of an If becomes this output, given its condition.
inline size_t branch_input(size_t output, bool condition) {
  return 2 * output + (condition ? 1 : 2);
}

struct Dimension {
  std::optional<int64_t> length;
  std::string symbol;
};

struct GraphInput {
  std::string name;
  /// Nothing for a sequence, a map or an optional.
  std::optional<DataType> type;
  /// Nothing if even the number of axes is open.
  std::optional<std::vector<Dimension>> shape;
};

/// The nodes and initialisers of every If's branches lie among the others, under unique names.
struct Graph {
  /// The version of ONNX's own operators.
  int64_t opset = 0;
  /// Without those that have an initialiser.
  std::vector<GraphInput> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, Tensor> initialisers;
  std::vector<Node> nodes;
};

/// Takes any bytes. External data must lie in `folder` or below it, after links are followed.
Graph read_graph(ByteSpan model, const std::string& folder);

/// Text from a model in double quotes, escaped so that it is safe in a message, a comment or an
/// assembler string.
std::string in_quotes(std::string_view text);

/// `node "name" (Conv)`
std::string describe(const Node& node);

}  // namespace lacuna::onnx
