#include "tools/library/state_text.h"

#include <llvm/ADT/StringExtras.h>

#include "isa/formats/sparse_tensor.h"
#include "simulator/profile/reports.h"

namespace lacuna {
namespace {

constexpr std::string_view monitor_help =
    "monitor print NAME   a tensor, or what a tensor register describes, decoded\n"
    "monitor tensors      the program's tensors\n"
    "monitor registers    the tensor registers\n"
    "monitor queue        the accelerator's instructions in flight, and the dependency queue\n"
    "monitor counters     instructions, cycles and energy so far\n"
    "monitor profile      the profile so far\n";

std::optional<unsigned> find_tensor_register(llvm::StringRef name) {
  unsigned number = 0;
  const bool is_register = name.consume_front_insensitive("m") && !name.getAsInteger(10, number) &&
                           number < TensorRegisters::count && name == std::to_string(number);
  return is_register ? std::optional(number) : std::nullopt;
}

std::string lower(const std::string& name) { return llvm::StringRef(name).lower(); }

std::string elements_text(const Core& core, Descriptor view) {
  if (view.is_packed()) {
    const bool is_transposed = view.has(Descriptor::transposed);
    if (is_transposed) std::swap(view.shape[0], view.shape[1]);
    view.flags &= ~Descriptor::transposed;
    const Format format =
        decode_format(view.format, core.memory.read(view.format_address, view.format_bytes));
    const auto bytes = static_cast<int64_t>(std::min<uint64_t>(view.storage_bytes(), UINT32_MAX));
    const AddressRange range =
        core.memory.check(view.address, view.address + bytes, Direction::read);
    const HostTensor stored = read_storage(view, format, core.memory.span(range));
    if (!is_transposed) return to_text(stored);
    const SparseTensor matrix = read_columns(std::get<HostImage>(stored).image);
    return to_text(HostImage{pack(transpose(matrix), CscFormat{})});
  }
  ResolvedTensor resolved;
  Bytes storage;
  core.tensors.resolve(view, Direction::read, resolved, storage);
  if (view.storage_bytes() > abi::max_tensor_bytes) fail("the view is too large to print");
  const View elements = as_contiguous(resolved.operand.view(), storage);
  view.strides = elements.strides;
  view.first_bit = 0;
  return to_text(read_storage(view, DenseFormat{}, {elements.data, view.storage_bytes()}));
}

std::string equation(const std::string& name, const std::string& value) {
  return fmt::format("{} ={}{}\n", name, value.find('\n') == std::string::npos ? ' ' : '\n', value);
}

std::string queue_text(const Core& core) {
  const uint64_t now = core.registers.cycle;
  const std::vector<Scheduled> operations = core.pipeline.in_flight(now);
  std::string text = fmt::format("cycle {}: {} in flight\n", now, operations.size());
  for (const Scheduled& times : operations) {
    const std::string_view state = now < times.issue    ? "instruction queue"
                                   : now < times.start  ? "dependency queue"
                                   : now < times.finish ? "executing"
                                                        : "done";
    const uint32_t address = core.program.address_of(times.instruction);
    const SourceLocation location = core.program.location_of(address);
    text += fmt::format("  {:<17} {:<6} cycles {} to {}  {}:{}  {}\n", state, name_of(times.unit),
                        times.start, times.finish, location.file, location.line,
                        core.program.disassemble(address));
  }
  return text;
}

std::string tensors_text(const Core& core) {
  std::string text;
  for (const DeclaredTensor& tensor : core.program.tensors()) {
    text += describe(core, tensor.descriptor) + "\n";
  }
  return text;
}

std::string registers_text(const Core& core) {
  std::string text;
  for (unsigned number = 0; number < TensorRegisters::count; ++number) {
    if (const auto& held = core.tensors.contents()[number]) {
      text += fmt::format("m{} = {}\n", number, describe(core, *held));
    }
  }
  return text.empty() ? "every tensor register is empty\n" : text;
}

}  // namespace

void require_printable(const Workload& workload, const std::string& name) {
  if (!find_scalar_register(lower(name)) && !find_tensor_register(name)) workload.tensor(name);
}

std::string value_text(const Workload& workload, const Machine& machine, const std::string& name) {
  const Core& core = machine.core();
  if (const auto number = find_scalar_register(lower(name))) {
    return equation(name, std::to_string(static_cast<int32_t>(core.registers.x[*number])));
  }
  if (const auto number = find_tensor_register(name)) {
    if (!core.tensors.contents()[*number]) return equation(name, "empty");
    const Descriptor& view = core.tensors.get(*number);
    return fmt::format("{} = {}\n{}\n", name, describe(core, view), elements_text(core, view));
  }
  return equation(name, to_text(read_tensor(machine, workload.tensor(name))));
}

std::string monitor_text(const Workload& workload, const Machine& machine,
                         std::string_view command) {
  const auto [verb, argument] = llvm::getToken(command);
  const Core& core = machine.core();
  try {
    if (verb == "print" || verb == "tensor") {
      return value_text(workload, machine, argument.trim().str());
    }
    if (verb == "tensors") return tensors_text(core);
    if (verb == "registers") return registers_text(core);
    if (verb == "queue") return queue_text(core);
    if (verb == "profile") return to_text(machine.profile(), /*colour=*/false);
    if (verb == "counters") {
      return fmt::format("instret {}\ncycle {}\nwith what is in flight: {}", core.registers.retired,
                         core.registers.cycle, machine.summary());
    }
  } catch (const Error& error) {
    return fmt::format("{}\n", error.what());
  }
  return std::string(monitor_help);
}

}  // namespace lacuna
