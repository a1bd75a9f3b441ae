// The trace is in the JSON Trace Event Format, which Perfetto reads. Unlike Perfetto's protobuf it
// lets an arrow start from a slice that has already been written. Its microseconds are our cycles.
#include "simulator/profile/perfetto_trace.h"

#include <algorithm>
#include <exception>

#include "isa/error.h"
#include "isa/files.h"
#include "simulator/core/program.h"
#include "simulator/profile/wording.h"

namespace lacuna {

using wording::json_string;

class PerfettoTrace::Writer {
 public:
  /// Tracks are threads to Perfetto, which keeps thread 0 for the idle task.
  static constexpr unsigned region_track = 1;
  static constexpr unsigned core_region_track = 2;
  static constexpr unsigned track_of(Unit unit) { return 3 + static_cast<unsigned>(unit); }
  static constexpr unsigned channel_track = 3 + unit_names.size();

  /// An instruction's mnemonic and place, as JSON.
  struct Description {
    std::string name;
    std::string line;
  };

  Writer(const std::string& path, const Program& program)
      : file_(path), program_(program), descriptions_(program.code().size()) {
    buffer_ =
        "{\"traceEvents\":[\n"
        R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"Lacuna, 1 us = 1 cycle"}})";
    name_track(region_track, "regions");
    name_track(core_region_track, "regions on the core");
    for (unsigned unit = 0; unit < unit_names.size(); ++unit) {
      name_track(track_of(Unit(unit)), Unit(unit) == Unit::core ? "core waits" : unit_names[unit]);
    }
    name_track(channel_track, "dram");
  }

  template <typename... Arguments>
  void add(char phase, unsigned track, uint64_t cycle, fmt::format_string<Arguments...> members,
           Arguments&&... arguments) {
    buffer_ +=
        fmt::format(",\n{{\"ph\":\"{}\",\"pid\":1,\"tid\":{},\"ts\":{}", phase, track, cycle);
    buffer_ += fmt::format(members, std::forward<Arguments>(arguments)...);
    buffer_ += '}';
    if (buffer_.size() >= buffer_bytes) flush();
  }

  /// The core may run whole layers ahead of the units, which pass the same boundary only when the
  /// operations before it have finished.
  void add_region_boundary(char phase, uint64_t cycle, std::string_view members) {
    add(phase, region_track, std::max(cycle, last_commit), "{}", members);
    add(phase, core_region_track, cycle, "{}", members);
  }

  const Description& describe(uint32_t instruction) {
    Description& description = descriptions_[instruction];
    if (description.name.empty()) {
      const SourceLocation location = program_.location_of(program_.address_of(instruction));
      description = {json_string(info_of(program_.code()[instruction]->opcode).mnemonic),
                     json_string(fmt::format("{}:{}", location.file, location.line))};
    }
    return description;
  }

  std::string tensor_name(uint32_t name_address) const {
    const DeclaredTensor* tensor = program_.tensor_named_at(name_address);
    return json_string(tensor != nullptr ? tensor->name : "dependency");
  }

  void commit() {
    buffer_ += "\n]}\n";
    flush();
    if (failure_) std::rethrow_exception(failure_);
    file_.commit();
  }

  unsigned open_regions = 0;
  uint64_t last_commit = 0;

 private:
  static constexpr size_t buffer_bytes = 1 << 16;

  void name_track(unsigned track, std::string_view name) {
    add('M', track, 0, R"(,"name":"thread_name","args":{{"name":"{}"}})", name);
  }

  void flush() {
    try {
      if (!failure_) file_.write(buffer_);
    } catch (const Error&) {
      failure_ = std::current_exception();
    }
    buffer_.clear();
  }

  OutputFile file_;
  const Program& program_;
  std::vector<Description> descriptions_;
  std::string buffer_;
  std::exception_ptr failure_;
};

PerfettoTrace::PerfettoTrace(const std::string& path, const Program& program)
    : writer_(std::make_unique<Writer>(path, program)) {}

PerfettoTrace::~PerfettoTrace() = default;

void PerfettoTrace::on_operation(const OperationEvent& event) {
  const Scheduled& times = event.times;
  writer_->last_commit = times.commit;
  const unsigned track = Writer::track_of(times.unit);
  const auto& [name, line] = writer_->describe(times.instruction);
  writer_->add('X', track, times.start,
               R"(,"dur":{},"name":{},"args":{{"line":{},"dispatch":{},"finish":{}}})",
               times.release - times.start, name, line, times.dispatch, times.finish);
  for (const CycleSpan span : event.channel) {
    writer_->add('X', Writer::channel_track, span.begin, R"(,"dur":{},"name":{})", span.cycles(),
                 name);
  }
  if (event.awaited != nullptr) {
    // Each end of an arrow belongs to the slice that encloses it.
    const std::string tensor = writer_->tensor_name(event.awaited_tensor);
    writer_->add('s', Writer::track_of(event.awaited->unit), event.awaited->release - 1,
                 R"(,"id":{},"cat":"dependency","name":{})", times.number, tensor);
    writer_->add('f', track, times.start, R"(,"id":{},"cat":"dependency","name":{},"bp":"e")",
                 times.number, tensor);
  }
}

void PerfettoTrace::on_core_wait(const CoreWaitEvent& event) {
  writer_->add('X', Writer::track_of(Unit::core), event.span.begin, R"(,"dur":{},"name":"{}")",
               event.span.cycles(), core_wait_names[static_cast<size_t>(event.reason)]);
}

void PerfettoTrace::on_region_begin(uint64_t cycle, std::string_view name) {
  ++writer_->open_regions;
  writer_->add_region_boundary('B', cycle, R"(,"name":)" + json_string(name));
}

void PerfettoTrace::on_region_end(uint64_t cycle) {
  // The trace may have begun within a region.
  if (writer_->open_regions == 0) return;
  --writer_->open_regions;
  writer_->add_region_boundary('E', cycle, "");
}

void PerfettoTrace::finish(uint64_t cycles) {
  while (writer_->open_regions != 0) on_region_end(cycles);
  writer_->commit();
}

}  // namespace lacuna
