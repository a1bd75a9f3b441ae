// Reads a model. Protobuf's classes appear nowhere else.
#include "tools/onnx/model/graph.h"

#include <onnx.pb.h>

#include <climits>

#include "isa/error.h"
#include "tools/onnx/model/external_data.h"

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
    if (source.sparse_initializer_size() != 0) {
      fail("sparse initialisers are not supported: store them dense, and their zeros are found");
    }
    Graph graph;
    for (const auto& opset : model_->opset_import()) {
      if (is_onnx_domain(opset.domain())) graph.opset = opset.version();
    }
    for (const auto& tensor : source.initializer()) {
      graph.initialisers[tensor.name()] = read_tensor(tensor);
    }
    for (const auto& input : source.input()) {
      if (!graph.initialisers.contains(input.name())) graph.inputs.push_back(read_input(input));
    }
    for (const auto& output : source.output()) graph.outputs.push_back(output.name());
    for (const auto& node : source.node()) {
      graph.nodes.push_back(read_node(node, graph.nodes.size()));
    }
    return graph;
  }

 private:
  Node read_node(const proto::NodeProto& source, size_t position) {
    Node node{
        .name = source.name().empty() ? fmt::format("{}_{}", source.op_type(), position)
                                      : source.name(),
        .operation =
            (is_onnx_domain(source.domain()) ? "" : source.domain() + ".") + source.op_type(),
        .inputs = {source.input().begin(), source.input().end()},
        .outputs = {source.output().begin(), source.output().end()},
    };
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
