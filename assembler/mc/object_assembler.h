// Assembles one source text to an object file in this process. LLVM's headers stay behind it.
#pragma once

#include <memory>
#include <string_view>

#include "assembler/job.h"

namespace llvm {
class raw_pwrite_stream;
}

namespace lacuna::mc {

class ObjectAssembler {
 public:
  /// The job's three files are not used.
  ObjectAssembler(const Job& job, std::string_view source);
  ~ObjectAssembler();

  /// Faults in the source raise nothing: they go into the report, and `object` is then useless.
  void run(llvm::raw_pwrite_stream& object);

  /// Adds an error at the statement that `run` had reached when a signal cut it short.
  void report_crash(std::string_view cause);

  Report report() const;

 private:
  class Pass;

  const Job& job_;
  std::string_view source_;
  std::unique_ptr<Pass> pass_;
};

}  // namespace lacuna::mc
