// lacuna-as: assembles one file for the library. It is a process of its own because some inputs
// make LLVM crash or loop, which must end as a diagnostic and never take the caller along.

#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "assembler/mc/object_assembler.h"
#include "assembler/mc/time_limit.h"
#include "isa/error.h"
#include "isa/files.h"

namespace {

/// For the text, with a second more for each MiB of the file; and for all, tensors' data included.
constexpr rlim_t max_text_seconds = __has_feature(address_sanitizer) ? 100 : 20;
constexpr rlim_t max_cpu_seconds = 120;
constexpr rlim_t max_heap_bytes = rlim_t{8} << 30;

/// Returns the limit that is then in force.
rlim_t lower_limit(decltype(RLIMIT_CPU) resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, value);
  setrlimit(resource, &limit);
  return limit.rlim_cur;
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
  // The recovery knows only the signals of a crash, of which SIGTRAP has no other use here.
  std::signal(SIGPROF, [](int /*signal*/) { std::raise(SIGTRAP); });
  const rlim_t seconds = std::min(max_text_seconds + (source.bytes.size() >> 20),
                                  lower_limit(RLIMIT_CPU, max_cpu_seconds) / 2);
  const bool survived = recovery.RunSafely([&] {
    lacuna::mc::limit_time(seconds);
    assembler.run(object);
  });
  lacuna::mc::limit_time(0);
  if (!survived) {
    constexpr int first_signal_status = 128;
    const int signal = recovery.RetCode - first_signal_status;
    assembler.report_crash(signal == SIGTRAP ? fmt::format("it takes over {} s", seconds)
                                             : strsignal(signal));
  }
  report << to_text(assembler.report());
  report.flush();
  object.flush();
  llvm::outs().flush();
  error = object.has_error() ? object.error() : report.error();
  if (error) {
    std::fprintf(stderr, "lacuna: error: cannot write a temporary file: %s\n",
                 error.message().c_str());
  }
  // Freeing a large program piece by piece would take a tenth as long as assembling it.
  std::_Exit(error ? 1 : 0);
}

}  // namespace

int main(int argc, char** argv) {
  lower_limit(RLIMIT_CORE, 0);
  // AddressSanitizer's shadow memory would count against the limit.
  if (!__has_feature(address_sanitizer)) lower_limit(RLIMIT_DATA, max_heap_bytes);
  try {
    run(lacuna::job_from({argv + 1, argv + argc}));
  } catch (const lacuna::Error& error) {
    std::fprintf(stderr, "lacuna: error: %s\n", error.what());
    return 1;
  }
}
