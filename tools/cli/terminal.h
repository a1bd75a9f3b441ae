// What a run shows on the terminal while it lasts, and how Ctrl-C ends it.
#pragma once

#include <chrono>
#include <csignal>

#include "simulator/core/machine.h"

namespace lacuna::cli {

/// Whether standard output is a terminal that wants colour.
bool wants_colour();

class Terminal {
 public:
  /// Becomes the machine's console, and catches Ctrl-C. A second Ctrl-C kills the process.
  explicit Terminal(Machine& machine);
  ~Terminal();

  /// Shows progress if it is time to, and says whether the user pressed Ctrl-C.
  bool poll();
  /// Writes to standard error, in order with the program's output.
  void print_error(std::string_view text);
  /// Ends the program's last line, if it did not, so that more output can follow.
  void finish_line();

 private:
  using Clock = std::chrono::steady_clock;

  void write(int descriptor, std::string_view text);
  void erase_progress();

  Machine& machine_;
  struct sigaction earlier_handler_{};
  bool may_show_progress_;
  Clock::time_point next_progress_;
  bool shows_progress_ = false;
  bool in_mid_line_ = false;
};

}  // namespace lacuna::cli
