// A bound on CPU time, since a few lines can keep LLVM busy for ever.
#pragma once

#include <sys/time.h>

#include <ctime>

namespace lacuna::mc {

/// The process gets SIGPROF once it has computed for this long; 0 lifts the limit.
inline void limit_time(time_t seconds) {
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

/// Stops that clock for work whose time follows a size that has been checked.
class Untimed {
 public:
  Untimed() {
    const itimerval stopped{};
    setitimer(ITIMER_PROF, &stopped, &left_);
  }
  Untimed(const Untimed&) = delete;
  Untimed& operator=(const Untimed&) = delete;
  ~Untimed() { setitimer(ITIMER_PROF, &left_, nullptr); }

 private:
  itimerval left_{};
};

}  // namespace lacuna::mc
