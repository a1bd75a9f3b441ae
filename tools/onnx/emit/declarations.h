// Names tensors, and writes their `.tensor` lines the first time that they are asked for.
#pragma once

#include <set>
#include <utility>

#include "tools/onnx/schedule/schedule.h"

namespace lacuna::onnx {

class Declarations {
 public:
  /// Adds the ports and the files of weights to `model`.
  Declarations(CompiledModel& model, const OnnxOptions& options)
      : model_(model), options_(options) {}

  /// Declares the graph's inputs and outputs, and the two areas that intermediate results share.
  void declare_storage(const LoweredGraph& graph, const Schedule& schedule);

  /// `wanted`, or that with a number if it is taken.
  std::string new_name(const std::string& wanted);

  /// A contiguous view. A constant may be packed, in tiles of `tile_rows` if that is not 0.
  std::string tensor(const Argument& view, const std::string& wanted, const Format& format = {},
                     int64_t tile_rows = 0);
  std::string buffer(const ScratchBuffer& buffer, unsigned copy, const std::string& wanted);

  /// At least as many as there are tensors.
  size_t name_count() const { return names_.size(); }

  /// The lines written since the last call.
  std::string take_text() { return std::exchange(text_, ""); }

 private:
  void declare_ports(const std::vector<NamedTensor>& tensors, std::string_view kind,
                     std::vector<CompiledModel::Port>& ports);
  void write(const std::string& name, const std::string& description,
             std::string_view comment = "");
  std::string address_of(const Tensor& tensor) const;

  CompiledModel& model_;
  const OnnxOptions& options_;
  std::string text_;
  std::set<std::string> names_ = {"_start"};
  std::map<std::string, int> repeats_;
  std::string scratchpad_;
  std::string main_memory_;
  std::map<const Storage*, std::string> ports_;
  /// The name for each storage and description.
  std::map<std::pair<const Storage*, std::string>, std::string> declared_;
};

}  // namespace lacuna::onnx
