// Source text, assembled in this process. As in lacuna-as, what kills LLVM is recovered from; a
// sanitizer's report on our own code is not.

#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/raw_ostream.h>

#include "assembler/mc/object_assembler.h"
#include "tests/fuzz/fuzz.h"

// LLVM is left by exceptions and signals that it does not expect, and lacuna-as frees nothing.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int __lsan_is_turned_off() { return 1; }

void lacuna::fuzz(ByteSpan input) {
  const Job job{.source_name = "input.s", .whole_program = true};
  const std::string source(as_text(input));
  auto assembler = std::make_unique<mc::ObjectAssembler>(job, source);
  llvm::raw_null_ostream object;
  llvm::CrashRecoveryContext::Enable();
  const bool survived = llvm::CrashRecoveryContext().RunSafely([&] { assembler->run(object); });
  llvm::CrashRecoveryContext::Disable();
  if (survived) {
    assembler->report();
  } else {
    // Its state is unknown, so it is left as it is.
    std::ignore = assembler.release();
  }
}
