// lacuna-tblgen: what llvm-tblgen cannot generate from the description.

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/TableGen/Main.h>

#include <map>

#include "isa/generator/backends.h"

int main(int argc, char** argv) {
  using namespace lacuna::generator;
  const std::map<std::string, std::string (*)(const Description&)> backends = {
      {"opcodes", opcode_header},
      {"instruction-tables", instruction_tables},
      {"scalar-instructions", scalar_instructions},
      {"core-dispatch", core_dispatch},
      {"unit-dispatch", unit_dispatch},
      {"intrinsics", intrinsics_header},
      {"reference", reference_page},
  };

  const llvm::InitLLVM init(argc, argv);
  const llvm::cl::opt<std::string> backend("gen", llvm::cl::Required, llvm::cl::desc("Backend"));
  llvm::cl::ParseCommandLineOptions(argc, argv);
  return llvm::TableGenMain(argv[0], [&](llvm::raw_ostream& out, llvm::RecordKeeper& records) {
    out << backends.at(backend)(read_description(records));
    return false;
  });
}
