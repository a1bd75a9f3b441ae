// The way of every accelerator instruction: check its operands, execute it, and tell the pipeline
// what it did.

#include <llvm/ADT/SmallVector.h>

#include "simulator/core/core.h"
#include "simulator/units/codec.h"
#include "simulator/units/count.h"
#include "simulator/units/dma.h"
#include "simulator/units/mac/spmac.h"
#include "simulator/units/vector/vector_unit.h"

namespace lacuna {
namespace {

/// An instruction's operands by kind, as the generated cases ask for them. A result comes first.
class UnitOperands {
 public:
  UnitOperands(Core& core, const Instruction& instruction)
      : core_(core), fields_(instruction.operands), kinds_(info_of(instruction.opcode).operands) {
    for (unsigned index = 0; index < kinds_.size(); ++index) {
      if (is_tensor(index)) resolve(index, instruction.opcode);
    }
  }

  uint32_t immediate(unsigned index) const { return fields_[index]; }
  uint32_t scalar_in(unsigned index) const { return core_.registers.x[fields_[index]]; }
  uint32_t& scalar_out(unsigned /*index*/) { return result_; }
  const Operand& tensor(unsigned index) const { return tensors_[index]->operand; }

  llvm::SmallVector<Touch, max_operands> touches() const {
    llvm::SmallVector<Touch, max_operands> touches;
    for (unsigned index = 0; index < kinds_.size(); ++index) {
      if (!is_tensor(index)) continue;
      touches.push_back({tensors_[index]->footprint, direction_of(index), &tensor(index)});
    }
    return touches;
  }

  /// Comes before the unit's work, so that the unit may leave the cache something about its result.
  void announce_write() const {
    if (kinds_[0].kind != OperandKind::scalar_out) core_.memory.note_write(tensor(0).range);
  }

  /// Makes the result known, and records the operands.
  void commit(Operation& operation) {
    for (unsigned index = 0; index < kinds_.size(); ++index) {
      if (is_tensor(index)) {
        operation.access_slots[operation.access_count++] = tensors_[index]->access;
      }
    }
    if (kinds_[0].kind == OperandKind::scalar_out) {
      core_.registers.set(fields_[0], result_);
      operation.result_register = fields_[0];
      return;
    }
    Access& written = operation.access_slots[0];
    written.is_write = true;
    if (tensor(0).descriptor.is_packed()) {
      written.bytes = read_header(core_.memory.span(written.range)).bytes;
    }
    if (operation.unit == Unit::load && !written.in_scratchpad) operation.unit = Unit::store;
  }

 private:
  bool is_tensor(unsigned index) const {
    const OperandKind kind = kinds_[index].kind;
    return kind == OperandKind::tensor_in || kind == OperandKind::tensor_out ||
           kind == OperandKind::tensor_in_place;
  }
  Direction direction_of(unsigned index) const {
    return kinds_[index].kind == OperandKind::tensor_out ? Direction::write : Direction::read;
  }

  void resolve(unsigned index, Opcode opcode) {
    const ResolvedTensor& resolved = core_.tensors.resolve(fields_[index], direction_of(index));
    tensors_[index] = &resolved;
    if (resolved.operand.descriptor.has(Descriptor::transposed) &&
        (opcode != Opcode::CSC_LOAD || index == 0)) {
      fail("{} is a transposed csc matrix, which only csc_load can read",
           to_string(resolved.operand));
    }
    if (index != 0 && tensors_[0] != nullptr) {
      TensorRegisters::check_overlap(*tensors_[0], resolved,
                                     kinds_[index].kind == OperandKind::tensor_in_place);
    }
  }

  Core& core_;
  const std::array<int32_t, max_operands>& fields_;
  std::span<const OperandInfo> kinds_;
  std::array<const ResolvedTensor*, max_operands> tensors_{};
  uint32_t result_ = 0;
};

Work call_unit(UnitContext& context, Opcode opcode, UnitOperands& operands) {
  switch (opcode) {
#include "simulator/unit_dispatch.inc"
    default: __builtin_unreachable();
  }
}

}  // namespace

void execute_on_unit(Core& core, const Instruction& instruction) {
  UnitOperands operands(core, instruction);
  for (Observer* observer : core.observers) observer->before(operands.touches());
  operands.announce_write();

  Operation operation{.instruction = core.registers.position,
                      .unit = info_of(instruction.opcode).unit,
                      .work = call_unit(core.unit_context, instruction.opcode, operands)};
  operands.commit(operation);
  core.registers.cycle = core.pipeline.dispatch(core.registers.cycle, operation);
  core.memory.revoke_grants();

  for (Observer* observer : core.observers) observer->after(operands.touches(), operation.work);
}

}  // namespace lacuna
