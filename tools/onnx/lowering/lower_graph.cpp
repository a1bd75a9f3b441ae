// Takes the graph's nodes through their operators, and gathers every refusal on the way.
#include "tools/onnx/lowering/lower_graph.h"

#include <set>

#include "assembler/tensor_files/open_shape.h"
#include "isa/error.h"
#include "tools/onnx/lowering/graph_inputs.h"
#include "tools/onnx/operators/operator.h"

namespace lacuna::onnx {
namespace {

constexpr int64_t newest_opset = 24;

class Lowering {
 public:
  explicit Lowering(const Graph& graph) : graph_(graph) {
    // Enough to quantise and dequantise each weight, as a model from quantised training does.
    constexpr int64_t operations_on_each_weight = 10;
    for (const auto& [name, tensor] : graph.initialisers) {
      values_.emplace(name, tensor);
      if (size_of(tensor.type()) != 0) {
        result_.folding_allowance += operations_on_each_weight * tensor.elements();
      }
    }
    for (const Node& node : graph.nodes) {
      for (const std::string& output : node.outputs) {
        if (!output.empty() && !producers_.emplace(output, &node).second) {
          fail("two nodes write {}", in_quotes(output));
        }
      }
    }
  }

  LoweredGraph run(const OnnxOptions& options) {
    std::vector<const Node*> nodes;
    for_each_needed_node(Branches::both, [&](const Node* node) { nodes.push_back(node); });
    bind_inputs(options, needed_at_compile_time(nodes));
    std::multimap<const Node*, size_t> outputs_of;
    for (const std::string& name : graph_.outputs) {
      outputs_of.emplace(producer_of(name), result_.outputs.size());
      result_.outputs.push_back({name});
    }
    const auto bind_outputs_of = [&](const Node* node) {
      for (auto [entry, end] = outputs_of.equal_range(node); entry != end; ++entry) {
        NamedTensor& output = result_.outputs[entry->second];
        attempt("output " + in_quotes(output.name), [&] { bind_output(output, node); });
      }
    };

    bind_outputs_of(nullptr);
    for_each_needed_node(Branches::taken, [&](const Node* node) {
      attempt(describe(*node), [&] { lower(*node); });
      for (const std::string& output : node->outputs) {
        if (!output.empty()) values_.try_emplace(output);
      }
      bind_outputs_of(node);
    });
    if (refusals_.empty()) return std::move(result_);
    const std::string message = "the model cannot be compiled:" + refusals_;
    if (has_open_shape_) throw OpenShapeError<Error>(message);
    throw Error(message);
  }

 private:
  enum class Branches : uint8_t { both, taken };

  void attempt(const std::string& subject, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      refusals_ += fmt::format("\n  {}: {}", subject, error.what());
      has_open_shape_ |= dynamic_cast<const OpenShape*>(&error) != nullptr;
    }
  }

  const Node* producer_of(const std::string& name) const {
    return producers_.contains(name) ? producers_.at(name) : nullptr;
  }

  /// An If reads only the branch that it takes, and neither unless its condition is a constant.
  bool reads(const Node& node, size_t index) const {
    if (node.operation != "If" || index == 0) return true;
    const auto found = values_.find(node.inputs[0]);
    if (found == values_.end() || !found->second) return false;
    const Tensor& condition = found->second->tensor;
    if (condition.type() != DataType::boolean || condition.elements() != 1) return false;
    const std::optional<Number> truth = uniform_value(condition);
    return truth && index == branch_input((index - 1) / 2, *truth != 0);
  }

  /// The nodes that the outputs need, depth first, so that a result is used soon after it is made,
  /// and a condition comes before its branches.
  void for_each_needed_node(Branches branches, const std::function<void(const Node*)>& work) const {
    std::set<const Node*> seen = {nullptr};
    std::vector<std::pair<const Node*, size_t>> path;
    const auto visit = [&](const std::string& name) {
      if (seen.insert(producer_of(name)).second) path.emplace_back(producer_of(name), 0);
    };
    for (const std::string& output : graph_.outputs) {
      for (visit(output); !path.empty();) {
        auto& [node, next_input] = path.back();
        const size_t index = next_input++;
        if (index == node->inputs.size()) {
          work(node);
          path.pop_back();
        } else if (branches == Branches::both || reads(*node, index)) {
          visit(node->inputs[index]);
        }
      }
    }
  }

  /// The tensors whose values decide a shape, an axis or a scale.
  static std::set<std::string> needed_at_compile_time(const std::vector<const Node*>& nodes) {
    std::set<std::string> needed;
    for (size_t position = nodes.size(); position-- > 0;) {
      const Node& node = *nodes[position];
      const Operator* known = find_operator(node.operation);
      if (!known || known->inputs == Operator::Inputs::measured) continue;
      bool is_needed = false;
      for (const std::string& output : node.outputs) {
        is_needed |= !output.empty() && needed.contains(output);
      }
      for (size_t index = 0; index < node.inputs.size(); ++index) {
        const bool is_setting = index < 8 && (known->settings >> index & 1) != 0;
        if (is_needed || is_setting) needed.insert(node.inputs[index]);
      }
    }
    return needed;
  }

  void bind_inputs(const OnnxOptions& options, const std::set<std::string>& needed) {
    const InputBinder binder(graph_, options);
    for (size_t index = 0; index < graph_.inputs.size(); ++index) {
      const std::string& name = graph_.inputs[index].name;
      values_.try_emplace(name);
      attempt("input " + in_quotes(name), [&] {
        const Tensor tensor = binder.bind(index, needed.contains(name));
        has_open_shape_ |= needed.contains(name) && !tensor.is_constant();
        if (!tensor.is_constant()) check_fits_machine(tensor);
        result_.inputs.push_back({name, tensor});
        values_[name] = tensor;
      });
    }
  }

  /// Nothing if what makes it was refused.
  const std::optional<Value>& value_of(const std::string& name) const {
    if (!values_.contains(name)) fail("nothing before it makes {}", in_quotes(name));
    const std::optional<Value>& value = values_.at(name);
    if (value && size_of(value->tensor.type()) == 0) {
      fail("{} holds {} values, which are not supported", in_quotes(name),
           name_of(value->tensor.type()));
    }
    return value;
  }

  void lower(const Node& node) {
    const Operator* known = find_operator(node.operation);
    if (!known) fail("this operator is not supported");
    Call::Values inputs;
    for (const std::string& name : node.inputs) {
      const bool is_given = !name.empty() && reads(node, inputs.size());
      inputs.push_back(is_given ? value_of(name) : std::nullopt);
      if (is_given && !inputs.back()) return;
    }

    std::optional<Quantisation> carried;
    if (known->inputs == Operator::Inputs::moved && !inputs.empty() && inputs[0] &&
        inputs[0]->has_one_scale()) {
      carried.swap(inputs[0]->quantisation);
    }
    Call call(Builder(result_, node), graph_.opset, std::move(inputs));
    call.set_output(0, known->lower(call));
    for (size_t index = 0; index < node.outputs.size(); ++index) {
      if (!call.wants_output(index)) continue;
      if (index >= call.outputs().size() || !call.outputs()[index]) {
        fail("its output {} is not supported", index);
      }
      std::optional<Value>& value = values_[node.outputs[index]] = call.outputs()[index];
      if (carried) value->quantisation = carried;
    }
  }

  void bind_output(NamedTensor& output, const Node* producer) {
    const std::optional<Value>& value = value_of(output.name);
    if (!value) return;
    static const Node pass_through{.name = "outputs", .operation = "Identity"};
    Builder builder(result_, producer ? *producer : pass_through);
    const Tensor tensor = real_values(builder, *value);
    check_fits_machine(tensor);

    // The last step writes the output itself, unless that needs another layout, or bits.
    output.tensor = tensor;
    if (tensor.storage->role != Storage::Role::intermediate || !tensor.is_contiguous() ||
        tensor.elements() != tensor.storage->elements || tensor.type() == DataType::boolean) {
      output.tensor = make_tensor(tensor.type(), tensor.shape);
      builder.assign(output.tensor, tensor);
    }
    output.tensor.storage->role = Storage::Role::output;
  }

  const Graph& graph_;
  std::map<std::string, const Node*> producers_;
  std::map<std::string, std::optional<Value>> values_;
  LoweredGraph result_;
  std::string refusals_;
  /// An input that was not given would have decided a shape.
  bool has_open_shape_ = false;
};

}  // namespace

LoweredGraph lower_graph(const Graph& graph, const OnnxOptions& options) {
  if (graph.opset > newest_opset) {
    fail("the model has opset {}, and the newest supported is {}", graph.opset, newest_opset);
  }
  if (graph.outputs.empty()) fail("the model has no outputs");
  return Lowering(graph).run(options);
}

}  // namespace lacuna::onnx
