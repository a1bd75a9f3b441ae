// Reads a model. Protobuf's classes appear nowhere else.
#include "tools/onnx/model/graph.h"

#include <onnx.pb.h>

#include <climits>

#include "isa/error.h"
#include "tools/onnx/model/external_data.h"
#include "tools/onnx/model/scoped_names.h"

namespace lacuna::onnx {
namespace {

namespace proto = ::onnx;

bool is_onnx_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

/// Values that are not `raw_data` lie in a field of a type at least as wide, 16-bit floats as bits.
template <typename Field>
Tensor from_field(DataType type, const Dims& shape, const Field& field) {
  const size_t size = size_of(type);
  const auto bytes = std::make_shared<Bytes>(field.size() * size);
  for (int i = 0; i < field.size(); ++i) std::memcpy(&(*bytes)[i * size], &field[i], size);
  return make_constant(type, shape, *bytes, bytes);
}

GraphInput read_input(const proto::ValueInfoProto& info) {
  GraphInput input{.name = info.name()};
  if (!info.type().has_tensor_type()) return input;
  const auto& tensor = info.type().tensor_type();
  input.type = static_cast<DataType>(tensor.elem_type());
  if (!tensor.has_shape()) return input;
  input.shape.emplace();
  for (const auto& dimension : tensor.shape().dim()) {
    // Some exporters call every open length "?", and do not mean that they are equal.
    input.shape->push_back({.symbol = dimension.dim_param() == "?" ? "" : dimension.dim_param()});
    if (dimension.has_dim_value() && dimension.dim_value() >= 0) {
      input.shape->back().length = dimension.dim_value();
    }
  }
  return input;
}

class Reader {
 public:
  Reader(ByteSpan bytes, const std::string& folder) : external_(folder) {
    if (bytes.size() > INT_MAX || !model_->ParseFromArray(bytes.data(), bytes.size()) ||
        !model_->has_graph()) {
      fail("this is not an ONNX model, or it is damaged");
    }
  }

  Graph read() {
    const proto::GraphProto& source = model_->graph();
    for (const auto& opset : model_->opset_import()) {
      if (is_onnx_domain(opset.domain())) graph_.opset = opset.version();
    }
    for (const auto& input : source.input()) names_.reserve(input.name());
    graph_.outputs = read_body(source);
    for (const auto& input : source.input()) {
      if (!graph_.initialisers.contains(input.name())) graph_.inputs.push_back(read_input(input));
    }
    return std::move(graph_);
  }

 private:
  /// Adds the initialisers and nodes of the model's graph or of a branch, and returns its outputs.
  /// Protobuf refuses messages that nest more than 100 deep, which bounds the recursion.
  std::vector<std::string> read_body(const proto::GraphProto& source) {
    if (source.sparse_initializer_size() != 0) {
      fail("sparse initialisers are not supported: store them dense, and their zeros are found");
    }
    names_.enter_scope();
    for (const auto& tensor : source.initializer()) {
      graph_.initialisers[names_.define(tensor.name())] = read_tensor(tensor);
    }
    for (const auto& node : source.node()) {
      for (const std::string& output : node.output()) names_.define(output);
    }
    for (int position = 0; position < source.node_size(); ++position) {
      Node node = read_node(source.node(position), position);
      if (node.operation == "If") read_branches(source.node(position), node);
      graph_.nodes.push_back(std::move(node));
    }
    std::vector<std::string> outputs;
    for (const auto& output : source.output()) outputs.push_back(names_.find(output.name()));
    names_.leave_scope();
    return outputs;
  }

  /// A result that a branch lacks stays "", and the node is refused if it is needed.
  void read_branches(const proto::NodeProto& source, Node& node) {
    node.inputs.resize(1);
    node.inputs.resize(1 + 2 * node.outputs.size());
    for (const auto& given : source.attribute()) {
      const bool condition = given.name() == "then_branch";
      if (!condition && given.name() != "else_branch") continue;
      const std::vector<std::string> results = read_body(given.g());
      for (size_t output = 0; output < std::min(results.size(), node.outputs.size()); ++output) {
        node.inputs[branch_input(output, condition)] = results[output];
      }
    }
  }

  Node read_node(const proto::NodeProto& source, int position) {
    Node node{
        .name = source.name().empty() ? fmt::format("{}_{}", source.op_type(), position)
                                      : source.name(),
        .operation =
            (is_onnx_domain(source.domain()) ? "" : source.domain() + ".") + source.op_type(),
    };
    for (const std::string& name : source.input()) node.inputs.push_back(names_.find(name));
    for (const std::string& name : source.output()) node.outputs.push_back(names_.find(name));
    for (const auto& given : source.attribute()) {
      Attribute& attribute = node.attributes[given.name()];
      attribute.integers.assign(given.ints().begin(), given.ints().end());
      attribute.reals.assign(given.floats().begin(), given.floats().end());
      attribute.text = given.s();
      // Writers that follow proto3 leave out a number that is 0.
      if (given.has_i() || given.type() == proto::AttributeProto::INT) {
        attribute.integers = {given.i()};
      }
      if (given.has_f() || given.type() == proto::AttributeProto::FLOAT) {
        attribute.reals = {given.f()};
      }
      if (given.has_t()) attribute.tensor = read_tensor(given.t());
    }
    return node;
  }

  Tensor read_tensor(const proto::TensorProto& tensor) {
    try {
      return read_values(tensor, static_cast<DataType>(tensor.data_type()),
                         {tensor.dims().begin(), tensor.dims().end()});
    } catch (const Error& error) {
      fail("the tensor {}: {}", in_quotes(tensor.name()), error.what());
    }
  }

  Tensor read_values(const proto::TensorProto& tensor, DataType type, const Dims& shape) {
    // The nodes that use a type without values are refused by name.
    if (size_of(type) == 0) return make_constant(type, shape, {}, nullptr);
    if (tensor.data_location() == proto::TensorProto::EXTERNAL) {
      std::map<std::string, std::string> keys;
      for (const auto& entry : tensor.external_data()) keys[entry.key()] = entry.value();
      const FileContents part = external_.read(keys, count_elements(shape) * size_of(type));
      return make_constant(type, shape, part.bytes, part.owner);
    }
    if (tensor.has_raw_data()) {
      const std::string& raw = tensor.raw_data();
      return make_constant(type, shape, {reinterpret_cast<const uint8_t*>(raw.data()), raw.size()},
                           model_);
    }
    switch (type) {
      case DataType::f32: return from_field(type, shape, tensor.float_data());
      case DataType::f64: return from_field(type, shape, tensor.double_data());
      case DataType::i64: return from_field(type, shape, tensor.int64_data());
      case DataType::u32:
      case DataType::u64: return from_field(type, shape, tensor.uint64_data());
      default: return from_field(type, shape, tensor.int32_data());
    }
  }

  std::shared_ptr<proto::ModelProto> model_ = std::make_shared<proto::ModelProto>();
  ExternalData external_;
  ScopedNames names_;
  Graph graph_;
};

}  // namespace

Graph read_graph(ByteSpan model, const std::string& folder) { return Reader(model, folder).read(); }

std::string in_quotes(std::string_view text) {
  constexpr size_t longest = 1000;
  std::string result = "\"";
  for (const unsigned char character : text.substr(0, longest)) {
    if (character < ' ' || character > '~') {
      result += fmt::format("\\{:03o}", character);
      continue;
    }
    if (character == '"' || character == '\\') result += '\\';
    result += static_cast<char>(character);
  }
  return result + (text.size() > longest ? "...\"" : "\"");
}

std::string describe(const Node& node) {
  const std::string operation = in_quotes(node.operation);
  return fmt::format("node {} ({})", in_quotes(node.name),
                     operation.substr(1, operation.size() - 2));
}

}  // namespace lacuna::onnx
