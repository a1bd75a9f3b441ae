// Each line of the input is sent as a packet, or as raw bytes if it starts with a space.

#include "simulator/debug/gdb_stub.h"
#include "tests/fuzz/running.h"
#include "tools/library/state_text.h"

namespace lacuna {
namespace {

class Script final : public gdb::Connection {
 public:
  explicit Script(llvm::StringRef text) : rest_(text) {}

  bool is_ready() override { return true; }
  void send(std::string_view /*bytes*/) override {}
  std::string receive() override {
    if (rest_.empty()) return "";
    llvm::StringRef line;
    std::tie(line, rest_) = rest_.split('\n');
    return line.starts_with(" ") ? line.str() : gdb::frame(line);
  }

 private:
  llvm::StringRef rest_;
};

}  // namespace

void fuzz(ByteSpan input) {
  Machine machine(arena().program());
  machine.set_instruction_limit(10000);
  Script script(as_text(input));
  gdb::Stub(machine, script, [&](std::string_view command) {
    return monitor_text(arena(), machine, command);
  }).serve();
}

}  // namespace lacuna
