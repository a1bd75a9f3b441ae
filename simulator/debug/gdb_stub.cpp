#include "simulator/debug/gdb_stub.h"

#include <llvm/ADT/StringExtras.h>

namespace lacuna::gdb {
namespace {

using llvm::StringRef;

constexpr uint32_t pc_number = 32;
constexpr size_t register_digits = 8;
/// Escapes and hexadecimal each at most double a chunk.
constexpr size_t max_chunk_bytes = max_payload_bytes / 2 - 16;

/// gdb reads the program's symbols and lines from this file, the only one that it can open.
constexpr StringRef program_path = "/program.elf";

/// gdb's own numbers, which are the same on every host.
enum Signal : uint8_t {
  interrupt = 2,
  illegal = 4,
  trace = 5,
  aborted = 6,
  segmentation = 11,
  cpu_limit = 24
};

Signal signal_of(Trap::Kind kind) {
  switch (kind) {
    case Trap::Kind::memory: return segmentation;
    case Trap::Kind::illegal_instruction: return illegal;
    case Trap::Kind::breakpoint: return trace;
    case Trap::Kind::limit: return cpu_limit;
    default: return aborted;
  }
}

std::string stopped(Signal signal, std::string_view reason = "") {
  return fmt::format("T{:02x}{}", static_cast<unsigned>(signal), reason);
}

/// Takes a hexadecimal number, and the separator after it.
uint32_t take_number(StringRef& text) {
  uint32_t number = 0;
  if (text.consumeInteger(16, number)) fail("expected a number");
  text = text.substr(1);
  return number;
}

std::string from_hex(StringRef digits) {
  std::string bytes;
  if (!llvm::tryGetFromHex(digits, bytes)) fail("expected hexadecimal digits");
  return bytes;
}

std::string to_hex(StringRef bytes) { return llvm::toHex(bytes, /*LowerCase=*/true); }

StringRef as_text(ByteSpan bytes) { return llvm::toStringRef({bytes.data(), bytes.size()}); }

/// The part of a document that "OFFSET,LENGTH" asks for.
std::string transfer(StringRef document, StringRef arguments) {
  const StringRef rest = document.substr(take_number(arguments));
  const StringRef part = rest.take_front(std::min<size_t>(take_number(arguments), max_chunk_bytes));
  return (part.size() < rest.size() ? "m" : "l") + part.str();
}

std::string target_description() {
  std::string registers;
  for (unsigned number = 0; number < pc_number; ++number) {
    registers +=
        fmt::format(R"(<reg name="{}" bitsize="32" type="int"/>)", scalar_register_name(number));
  }
  return fmt::format(
      R"(<?xml version="1.0"?><target version="1.0"><architecture>riscv:rv32</architecture>)"
      R"(<osabi>none</osabi><feature name="org.gnu.gdb.riscv.cpu">{}<reg name="pc" bitsize="32" type="code_ptr"/></feature></target>)",
      registers);
}

}  // namespace

Stub::Stub(Machine& machine, Connection& connection, Monitor monitor)
    : machine_(machine),
      connection_(connection),
      monitor_(std::move(monitor)),
      watchpoints_(machine.core()),
      stop_reply_(stopped(trace)) {}

void Stub::read_more() {
  const std::string bytes = connection_.receive();
  if (bytes.empty()) ending_ = Ending::killed;
  for (const char byte : bytes) {
    if (std::optional<Event> event = parser_.feed(byte)) events_.push_back(std::move(*event));
  }
}

bool Stub::take_interrupt() {
  if (events_.empty() && connection_.is_ready()) read_more();
  // While the program runs, gdb has nothing else to say.
  const bool interrupted = std::ranges::count(events_, Event::Kind::interrupt, &Event::kind) != 0;
  events_.clear();
  return interrupted || ending_;
}

void Stub::send(std::string_view payload) {
  last_sent_ = frame(payload);
  connection_.send(last_sent_);
}

void Stub::print(std::string_view text) {
  for (size_t offset = 0; offset < text.size(); offset += max_chunk_bytes) {
    send("O" + to_hex(text.substr(offset, max_chunk_bytes)));
  }
}

Ending Stub::serve() {
  while (!ending_) {
    if (events_.empty()) {
      read_more();
      continue;
    }
    const Event event = std::move(events_.front());
    events_.pop_front();
    if (event.kind == Event::Kind::resend) connection_.send(last_sent_);
    if (event.kind == Event::Kind::damaged_packet && acknowledges_) connection_.send("-");
    if (event.kind != Event::Kind::packet) continue;
    if (acknowledges_) connection_.send("+");
    try {
      if (const std::optional<std::string> reply = answer(event.payload)) send(*reply);
    } catch (const Error&) {
      send("E01");
    }
  }
  for (const uint32_t address : breakpoints_) machine_.set_breakpoint(address, false);
  if (trap_ && ending_ == Ending::killed && trap_->kind != Trap::Kind::breakpoint) {
    throw Trap(*trap_);
  }
  return *ending_;
}

std::optional<std::string> Stub::answer(StringRef packet) {
  if (packet.empty()) return "";
  StringRef arguments = packet.drop_front();
  switch (packet.front()) {
    case '?': return stop_reply_;
    case 'g': {
      std::string values;
      for (uint32_t number = 0; number <= pc_number; ++number) values += read_register(number);
      return values;
    }
    case 'p': return read_register(take_number(arguments));
    case 'm': return read_memory(arguments);
    case 'c':
    case 'C':
    case 's':
    case 'S': return resume(packet.front());
    case 'k': ending_ = Ending::killed; return std::nullopt;

    case 'G':
      for (uint32_t number = 0; number <= pc_number; ++number) {
        write_register(number, arguments.substr(number * register_digits, register_digits));
      }
      break;
    case 'P': {
      const uint32_t number = take_number(arguments);
      write_register(number, arguments);
      break;
    }
    case 'M':
    case 'X': write_memory(arguments, packet.front() == 'X'); break;
    case 'Z':
    case 'z': set_point(arguments, packet.front() == 'Z'); break;
    case 'D': ending_ = Ending::detached; break;
    case 'H':
    case 'T': break;
    default: return answer_query(packet);
  }
  return "OK";
}

std::string Stub::answer_query(StringRef packet) {
  if (packet.starts_with("qSupported")) {
    return fmt::format(
        "PacketSize={:x};QStartNoAckMode+;qXfer:features:read+;qXfer:exec-file:read+;"
        "swbreak+;vContSupported+",
        max_payload_bytes);
  }
  if (packet == "QStartNoAckMode") {
    acknowledges_ = false;
    return "OK";
  }
  // Says that the program was started, not attached to, so that quitting gdb ends it.
  if (packet.starts_with("qAttached")) return "0";
  if (packet == "vCont?") return "vCont;c;C;s;S";
  if (packet.consume_front("vCont;") && !packet.empty()) return resume(packet.front());
  if (packet.consume_front("qXfer:features:read:target.xml:")) {
    return transfer(target_description(), packet);
  }
  if (packet.consume_front("qXfer:exec-file:read:")) {
    return transfer(program_path, packet.split(':').second);
  }
  if (packet.consume_front("vFile:")) return answer_file(packet);
  if (packet.consume_front("qRcmd,")) {
    print(monitor_(from_hex(packet)));
    return "OK";
  }
  return "";
}

std::string Stub::answer_file(StringRef packet) const {
  const StringRef elf = as_text(machine_.program().elf());
  if (packet.consume_front("open:")) {
    return from_hex(packet.split(',').first) == program_path ? "F1" : "F-1,2";
  }
  if (packet.consume_front("pread:1,")) {
    const size_t bytes = std::min<size_t>(take_number(packet), max_chunk_bytes);
    const StringRef part = elf.substr(take_number(packet), bytes);
    return fmt::format("F{:x};{}", part.size(), part.str());
  }
  return packet.starts_with("close:") || packet.starts_with("setfs:") ? "F0" : "";
}

std::string Stub::read_register(uint32_t number) const {
  if (number > pc_number) fail("no such register");
  const Core& core = machine_.core();
  const uint32_t value = number == pc_number ? core.pc() : core.registers.x[number];
  return fmt::format("{:08x}", llvm::byteswap(value));
}

void Stub::write_register(uint32_t number, Arguments value) {
  if (number > pc_number || value.size() != register_digits) fail("no such register");
  const uint32_t word = llvm::byteswap(take_number(value));
  Core& core = machine_.core();
  if (number != pc_number) return core.registers.set(number, word);
  if (word == core.pc()) return;
  core.interpreter.move_to(word);
  trap_.reset();
}

std::string Stub::read_memory(Arguments arguments) const {
  const uint32_t address = take_number(arguments);
  // A short answer makes gdb ask for the rest, so it gets all that is mapped.
  const size_t bytes = std::min<size_t>(
      {take_number(arguments), max_chunk_bytes, abi::page_bytes - address % abi::page_bytes});
  return to_hex(as_text(machine_.core().memory.read(address, bytes)));
}

void Stub::write_memory(Arguments arguments, bool is_binary) {
  const uint32_t address = take_number(arguments);
  const uint32_t length = take_number(arguments);
  const std::string bytes = is_binary ? arguments.str() : from_hex(arguments);
  if (bytes.size() != length) fail("the length is wrong");
  machine_.core().memory.write(address, {StringRef(bytes).bytes_begin(), bytes.size()});
}

void Stub::set_point(Arguments arguments, bool enabled) {
  constexpr uint32_t first_watchpoint_type = 2;
  const uint32_t type = take_number(arguments);
  const uint32_t address = take_number(arguments);
  const uint32_t bytes = take_number(arguments);
  if (type < first_watchpoint_type) {
    machine_.set_breakpoint(address, enabled);
    breakpoints_.insert(address);
    return;
  }
  if (type - first_watchpoint_type > static_cast<uint32_t>(Watchpoint::Kind::access)) {
    fail("no such type");
  }
  const Watchpoint watchpoint{
      static_cast<Watchpoint::Kind>(type - first_watchpoint_type),
      machine_.core().memory.check(address, int64_t{address} + bytes, Direction::read)};
  enabled ? watchpoints_.add(watchpoint) : watchpoints_.remove(watchpoint);
}

std::string Stub::resume(char action) {
  // A capital letter passes the signal on, and the program has no handler.
  if (trap_ && trap_->kind != Trap::Kind::breakpoint && llvm::isUpper(action)) {
    ending_ = Ending::killed;
    return fmt::format("X{:02x}", static_cast<unsigned>(signal_of(trap_->kind)));
  }
  return stop_reply_ = execute(/*single_step=*/llvm::toLower(action) == 's');
}

std::string Stub::execute(bool single_step) {
  const bool at_ebreak = trap_ && trap_->kind == Trap::Kind::breakpoint;
  trap_.reset();
  if (at_ebreak) machine_.core().interpreter.advance();
  try {
    if (single_step) {
      if (!at_ebreak) machine_.step();
    } else if (const Stop stop = machine_.run([this] { return take_interrupt(); });
               stop != Stop::exited) {
      return stop == Stop::breakpoint ? stopped(trace, "swbreak:;") : stopped(interrupt);
    }
  } catch (const Watchpoint& watchpoint) {
    constexpr std::array names = {"watch", "rwatch", "awatch"};
    return stopped(trace, fmt::format("{}:{:x};", names[static_cast<size_t>(watchpoint.kind)],
                                      watchpoint.range.begin));
  } catch (const Trap& trap) {
    trap_ = trap;
    if (trap.kind != Trap::Kind::breakpoint) print(trap.what());
    return stopped(signal_of(trap.kind));
  }
  if (!machine_.exit_code()) return stopped(trace);
  ending_ = Ending::exited;
  return fmt::format("W{:02x}", *machine_.exit_code());
}

}  // namespace lacuna::gdb
