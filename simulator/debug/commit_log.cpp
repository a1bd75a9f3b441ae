#include "simulator/debug/commit_log.h"

#include "simulator/debug/commit.h"

namespace lacuna {

CommitLog::CommitLog(Machine& machine, const std::string& path, std::string region)
    : machine_(machine), file_(path), region_(std::move(region)) {
  file_.write("# lacuna commit log 1\n");
  machine.core().pipeline.add_listener(*this);
}

CommitLog::~CommitLog() { machine_.core().pipeline.remove_listener(*this); }

Stop CommitLog::run(const std::function<bool()>& should_pause) {
  while (!machine_.exit_code()) {
    if (is_logging()) {
      if (should_pause()) return Stop::paused;
      write_commit(machine_, step_and_record(machine_),
                   [this](std::string_view text) { file_.write(text); });
    } else if (const Stop stop = machine_.run(should_pause); !is_logging()) {
      return stop;
    }
  }
  return Stop::exited;
}

void CommitLog::finish() {
  if (!region_.empty() && !has_entered_ && machine_.exit_code()) {
    fail("there is nothing to log: the program entered no region named '{}'", region_);
  }
  file_.commit();
}

void CommitLog::on_region_begin(uint64_t /*cycle*/, std::string_view name) {
  if (depth_ == 0 && name != region_) return;
  ++depth_;
  has_entered_ = true;
  machine_.pause();
}

void CommitLog::on_region_end(uint64_t /*cycle*/) {
  if (depth_ > 0) --depth_;
}

}  // namespace lacuna
