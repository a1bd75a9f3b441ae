// lacuna-as: assembles one file for the library. It is a process of its own because some inputs
// make LLVM crash or loop, which must end as a diagnostic and never take the caller along.

#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "assembler/mc/object_assembler.h"
#include "isa/error.h"
#include "isa/files.h"

namespace {

constexpr rlim_t max_cpu_seconds = 120;
constexpr rlim_t max_heap_bytes = rlim_t{8} << 30;

void lower_limit(decltype(RLIMIT_CPU) resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, value);
  setrlimit(resource, &limit);
}

[[noreturn]] void run(const lacuna::Job& job) {
  std::error_code error;
  llvm::raw_fd_ostream object(job.object_file, error);
  llvm::raw_fd_ostream report(job.report_file, error);
  if (error) lacuna::fail("cannot write '{}': {}", job.report_file, error.message());

  const lacuna::FileContents source = lacuna::read_file(job.source_file);
  lacuna::mc::ObjectAssembler assembler(job, source.text());
  llvm::CrashRecoveryContext::Enable();
  llvm::CrashRecoveryContext recovery;
  if (!recovery.RunSafely([&] { assembler.run(object); })) {
    constexpr int first_signal_status = 128;
    assembler.report_crash(strsignal(recovery.RetCode - first_signal_status));
  }
  report << to_text(assembler.report());
  report.flush();
  object.flush();
  llvm::outs().flush();
  if (object.has_error())
    lacuna::fail("cannot write the object file: {}", object.error().message());
  // Freeing a large program piece by piece would take a tenth as long as assembling it.
  std::_Exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  lower_limit(RLIMIT_CORE, 0);
  lower_limit(RLIMIT_CPU, max_cpu_seconds);
  // AddressSanitizer's shadow memory would count against the limit.
  if (!__has_feature(address_sanitizer)) lower_limit(RLIMIT_DATA, max_heap_bytes);
  try {
    run(lacuna::job_from({argv + 1, argv + argc}));
  } catch (const lacuna::Error& error) {
    std::fprintf(stderr, "lacuna: error: %s\n", error.what());
    return 1;
  }
}
