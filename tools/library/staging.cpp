#include "tools/library/staging.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include "assembler/tensor_files/open_shape.h"
#include "isa/error.h"

namespace lacuna {
namespace {

/// Is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("lacuna", path_)) {
      fail("cannot make a temporary folder: {}", error.message());
    }
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::ignore = llvm::sys::fs::remove_directories(path_); }

  std::string_view path() const { return path_.str(); }

 private:
  llvm::SmallString<256> path_;
};

}  // namespace

Assembly build_program(const std::vector<std::string>& files, AssemblyOptions options,
                       const std::map<std::string, HostTensor>& given) {
  if (given.empty()) return build_program(files, options);
  constexpr std::array<std::string_view, std::variant_size_v<HostTensor>> extensions = {
      "npy", "mtx", "lac"};
  const TemporaryFolder folder;
  size_t number = 0;
  for (const auto& [name, tensor] : given) {
    options.inputs[name] =
        fmt::format("{}/{}.{}", folder.path(), number++, extensions[tensor.index()]);
    write_tensor_file(options.inputs[name], tensor);
  }

  const auto with_names = [&](const Error& error) {
    std::string message = error.what();
    for (const auto& [name, tensor] : given) {
      message = llvm::join(llvm::split(message, options.inputs[name]), fmt::format("<{}>", name));
    }
    return message;
  };
  try {
    return build_program(files, options);
  } catch (const OpenShapeError<Diagnostics>& error) {
    throw OpenShapeError<Diagnostics>(with_names(error));
  } catch (const Diagnostics& error) {
    throw Diagnostics(with_names(error));
  } catch (const Error& error) {
    throw Error(with_names(error));
  }
}

}  // namespace lacuna
