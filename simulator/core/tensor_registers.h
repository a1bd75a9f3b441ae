// The tensor registers, and the one place where a descriptor becomes memory that a unit may touch:
// bounds, alignment and overlap are checked here and nowhere else.
#pragma once

#include <array>
#include <optional>

#include "simulator/core/program.h"
#include "simulator/memory/footprint.h"
#include "simulator/memory/memory.h"
#include "simulator/timing/operation.h"
#include "simulator/units/operand.h"

namespace lacuna {

/// A checked operand, as the unit, the overlap check and the timing model each need it.
struct ResolvedTensor {
  Operand operand;
  Footprint footprint{AddressRange{}};
  Access access;
};

class TensorRegisters {
 public:
  static constexpr unsigned count = 32;
  using Contents = std::array<std::optional<Descriptor>, count>;

  TensorRegisters(const Program& program, const Memory& memory)
      : program_(program), memory_(memory) {}

  /// Raises an Error if the register is empty.
  const Descriptor& get(unsigned number) const {
    if (!contents_[number]) refuse_empty(number);
    return *contents_[number];
  }
  void set(unsigned number, const Descriptor& descriptor) {
    contents_[number] = descriptor;
    checked_for_[number].reset();
  }

  const Contents& contents() const { return contents_; }
  void restore(const Contents& contents) {
    contents_ = contents;
    checked_for_ = {};
  }

  /// Valid until this register is next set or resolved.
  const ResolvedTensor& resolve(unsigned number, Direction direction);
  /// The same for any one image or dense view. `blank_image` may come to hold what it points at.
  void resolve(const Descriptor& descriptor, Direction direction, ResolvedTensor& resolved,
               Bytes& blank_image) const;

  /// Raises an Error if the two share memory, unless `in_place` allows them to be the same view.
  static void check_overlap(const ResolvedTensor& destination, const ResolvedTensor& source,
                            bool in_place);

 private:
  [[noreturn]] static void refuse_empty(unsigned number);
  std::string_view name_of(const Descriptor& descriptor) const;
  void attach_image(Operand& source, Bytes& blank_image) const;

  const Program& program_;
  const Memory& memory_;
  Contents contents_;
  /// A dense view's checks hold until its register changes, so loops pay for them once.
  std::array<std::optional<Direction>, count> checked_for_;
  std::array<ResolvedTensor, count> resolved_;
  std::array<Bytes, count> blank_images_;
};

}  // namespace lacuna
