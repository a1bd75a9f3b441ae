#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace lacuna {

/// The host threads that one machine may use. None starts until the first job.
class HostThreads {
 public:
  /// 0 means as many as the process may run at once.
  explicit HostThreads(unsigned count = 1);
  ~HostThreads();

  unsigned count() const { return count_; }

  /// Calls `task(0)` to `task(tasks - 1)`, in any order, and returns when all have.
  void for_each(size_t tasks, const std::function<void(size_t)>& task);

 private:
  struct Arena;
  unsigned count_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace lacuna
