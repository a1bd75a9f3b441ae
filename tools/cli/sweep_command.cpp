// `lacuna sweep`, which belongs to the Python package.

#include <llvm/Support/Errno.h>
#include <llvm/Support/Process.h>
#include <unistd.h>

#include "assembler/subprocess.h"
#include "isa/error.h"
#include "tools/cli/commands.h"

namespace lacuna::cli {

void sweep_command(const std::vector<std::string>& arguments) {
  const std::string python =
      find_tool(llvm::sys::Process::GetEnv("LACUNA_PYTHON").value_or("python3"),
                "interpreter that runs sweeps", "python3");
  // With -P, files in the user's folder cannot stand in for Python's modules.
  if (!run_tool(python, {"-P", "-c", "import lacuna._core"}).succeeded) {
    fail(
        "sweeps need Lacuna's Python package, which {} does not have; install it with "
        "`pip install '.[sweep]'` in Lacuna's source folder, or name another Python in "
        "LACUNA_PYTHON",
        python);
  }
  std::vector<const char*> words = {python.c_str(), "-P", "-m", "lacuna", "sweep"};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  execv(python.c_str(), const_cast<char* const*>(words.data()));
  fail("cannot start '{}': {}", python, llvm::sys::StrError());
}

}  // namespace lacuna::cli
