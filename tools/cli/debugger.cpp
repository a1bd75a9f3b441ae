#include "tools/cli/debugger.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/Program.h>

#include <csignal>
#include <cstdio>

#include "simulator/debug/gdb_socket.h"
#include "tools/library/state_text.h"

namespace lacuna::cli {
namespace {

llvm::sys::ProcessInfo start_gdb(uint16_t port, const std::vector<std::string>& commands) {
  const auto program = llvm::sys::findProgramByName("gdb-multiarch");
  if (!program) fail("gdb-multiarch is missing; install it with: apt install gdb-multiarch");
  const std::string attach = fmt::format("target remote 127.0.0.1:{}", port);
  std::vector<llvm::StringRef> arguments = {*program, "--quiet", "-ex", attach};
  for (const std::string& command : commands) arguments.insert(arguments.end(), {"-ex", command});
  std::string problem;
  const auto process = llvm::sys::ExecuteNoWait(*program, arguments, std::nullopt, {}, 0, &problem);
  if (process.Pid == 0) fail("cannot start gdb-multiarch: {}", problem);
  return process;
}

gdb::Ending serve(const Workload& workload, Machine& machine, gdb::Connection& connection) {
  // What the program printed should be there when gdb shows where it stopped.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const auto monitor = [&](std::string_view command) {
    return monitor_text(workload, machine, command);
  };
  return gdb::Stub(machine, connection, monitor).serve();
}

}  // namespace

gdb::Ending debug(const Workload& workload, Machine& machine, const RunOptions& options,
                  const std::function<bool()>& give_up) {
  std::optional<gdb::LoopbackServer> server(options.gdb_port.value_or(0));
  if (!options.start_gdb) {
    fmt::print(stderr, "lacuna: waiting for gdb-multiarch -ex 'target remote 127.0.0.1:{}'\n",
               server->port());
    if (!server->accept(give_up)) return gdb::Ending::killed;
    // Nothing polls while gdb has the machine, so Ctrl-C here must end the process by itself.
    const auto handler = std::signal(SIGINT, SIG_DFL);
    const auto restore = llvm::make_scope_exit([&] { std::signal(SIGINT, handler); });
    return serve(workload, machine, *server);
  }

  const llvm::sys::ProcessInfo process = start_gdb(server->port(), options.gdb_commands);
  // Ctrl-C reaches both processes, and is gdb's to handle.
  const auto handler = std::signal(SIGINT, SIG_IGN);
  const auto wait_for_gdb = llvm::make_scope_exit([&] {
    server.reset();
    llvm::sys::Wait(process, std::nullopt);
    std::signal(SIGINT, handler);
  });
  if (!server->accept([&] { return llvm::sys::Wait(process, 0).Pid != 0; })) {
    fail("gdb-multiarch ended before it attached");
  }
  return serve(workload, machine, *server);
}

}  // namespace lacuna::cli
