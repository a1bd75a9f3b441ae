// Answers gdb's remote protocol for one machine, over any connection.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <deque>

#include "simulator/core/machine.h"
#include "simulator/debug/gdb_packets.h"
#include "simulator/debug/watchpoints.h"

namespace lacuna::gdb {

class Connection {
 public:
  virtual ~Connection() = default;

  /// Whether `receive` would return at once.
  virtual bool is_ready() = 0;
  /// Waits for some bytes. None means that gdb has gone.
  virtual std::string receive() = 0;
  virtual void send(std::string_view bytes) = 0;
};

/// Answers `monitor COMMAND` with text.
using Monitor = std::function<std::string(std::string_view command)>;

/// How a debugging session ended.
enum class Ending : uint8_t { exited, detached, killed };

class Stub {
 public:
  Stub(Machine& machine, Connection& connection, Monitor monitor);

  /// If gdb lets the program die of a trap, this raises it.
  Ending serve();

 private:
  using Arguments = llvm::StringRef;

  void read_more();
  bool take_interrupt();
  void send(std::string_view payload);
  void print(std::string_view text);

  /// Nothing if the packet takes no reply. Raises an Error for one that is malformed or refused.
  std::optional<std::string> answer(llvm::StringRef packet);
  std::string answer_query(llvm::StringRef packet);
  std::string answer_file(llvm::StringRef packet) const;

  std::string read_register(uint32_t number) const;
  void write_register(uint32_t number, Arguments value);
  std::string read_memory(Arguments arguments) const;
  void write_memory(Arguments arguments, bool is_binary);
  void set_point(Arguments arguments, bool enabled);
  std::string resume(char action);
  std::string execute(bool single_step);

  Machine& machine_;
  Connection& connection_;
  Monitor monitor_;
  Watchpoints watchpoints_;
  std::set<uint32_t> breakpoints_;

  PacketParser parser_;
  std::deque<Event> events_;
  std::string last_sent_;
  bool acknowledges_ = true;

  std::string stop_reply_;
  /// The trap that the machine stands at.
  std::optional<Trap> trap_;
  std::optional<Ending> ending_;
};

}  // namespace lacuna::gdb
