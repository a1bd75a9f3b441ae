#include "simulator/units/host_threads.h"

#include <llvm/Support/Threading.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

namespace lacuna {

struct HostThreads::Arena : tbb::task_arena {
  using task_arena::task_arena;
};

HostThreads::HostThreads(unsigned count)
    : count_(count != 0 ? count : llvm::hardware_concurrency().compute_thread_count()) {}

HostThreads::~HostThreads() = default;

void HostThreads::for_each(size_t tasks, const std::function<void(size_t)>& task) {
  if (count_ == 1 || tasks <= 1) {
    for (size_t index = 0; index < tasks; ++index) task(index);
    return;
  }
  if (!arena_) {
    arena_ = std::make_unique<Arena>(std::min<int>(count_, tbb::info::default_concurrency()));
  }
  arena_->execute([&] { tbb::parallel_for(size_t{0}, tasks, task); });
}

}  // namespace lacuna
