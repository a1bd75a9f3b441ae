#include "tools/cli/terminal.h"

#include <llvm/Support/Process.h>

#include <cstdio>

namespace lacuna::cli {
namespace {

using llvm::sys::Process;
using namespace std::chrono_literals;

volatile std::sig_atomic_t interrupted = 0;

}  // namespace

bool wants_colour() {
  return Process::StandardOutHasColors() && Process::GetEnv("NO_COLOR").value_or("").empty();
}

Terminal::Terminal(Machine& machine)
    : machine_(machine),
      may_show_progress_(Process::StandardErrIsDisplayed()),
      next_progress_(Clock::now() + 1s) {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = 1; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, &earlier_handler_);
  machine.core().console = [this](int descriptor, std::string_view text) {
    write(descriptor, text);
  };
}

Terminal::~Terminal() {
  erase_progress();
  machine_.core().console = nullptr;
  sigaction(SIGINT, &earlier_handler_, nullptr);
}

bool Terminal::poll() {
  std::fflush(stdout);
  if (may_show_progress_ && !in_mid_line_ && Clock::now() >= next_progress_) {
    const Core& core = machine_.core();
    fmt::print(stderr, "\r\x1b[K{} instructions, {} cycles, in {:.40}", core.registers.retired,
               core.registers.cycle, core.program.name_of_address(core.pc()));
    shows_progress_ = true;
    next_progress_ = Clock::now() + 200ms;
  }
  return interrupted != 0;
}

void Terminal::erase_progress() {
  if (std::exchange(shows_progress_, false)) std::fputs("\r\x1b[K", stderr);
}

void Terminal::write(int descriptor, std::string_view text) {
  if (text.empty()) return;
  if (descriptor != 1) return print_error(text);
  erase_progress();
  std::fwrite(text.data(), 1, text.size(), stdout);
  in_mid_line_ = text.back() != '\n';
}

void Terminal::print_error(std::string_view text) {
  erase_progress();
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void Terminal::finish_line() {
  if (in_mid_line_) write(1, "\n");
}

}  // namespace lacuna::cli
