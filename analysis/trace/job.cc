#include "analysis/trace/job.h"

#include <tbb/collaborative_call_once.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>

#include <atomic>
#include <exception>
#include <optional>

#include "analysis/trace/error.h"

namespace hangar {

void LimitThreads(int threads) {
  static std::optional<tbb::global_control> limit;
  limit.emplace(tbb::global_control::max_allowed_parallelism, threads);
}

int ThreadCount() {
  return static_cast<int>(
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

struct Once::Flag : tbb::collaborative_once_flag {};
Once::Once() : flag_(std::make_unique<Flag>()) {}
Once::~Once() = default;
void Once::Run(absl::FunctionRef<void()> body) { tbb::collaborative_call_once(*flag_, body); }

bool Job::cancelled() const {
  if (!cancelled_) return false;
  const std::lock_guard lock(asking_);
  return cancelled_();
}

void Job::Check() const {
  if (cancelled()) Fail(Code::kCancelled, "the call was cancelled");
}

void Job::ForEach(size_t count, absl::FunctionRef<void(size_t)> body) const {
  std::mutex mutex;
  std::exception_ptr failure;
  std::atomic<size_t> failed_index = count;
  const auto attempt = [&](size_t index) {
    if (index > failed_index.load(std::memory_order_relaxed)) return;
    try {
      if (index % 16 == 0) Check();
      body(index);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (index < failed_index) {
        failed_index = index;
        failure = std::current_exception();
      }
    }
  };
  if (count == 1) {
    attempt(0);
  } else {
    // Few pieces may differ much in size, and many are not worth a task each.
    const tbb::blocked_range<size_t> all(0, count, 1 + count / (256 * StreamWidth()));
    const auto run = [&](const tbb::blocked_range<size_t>& part) {
      for (size_t index = part.begin(); index < part.end(); ++index) attempt(index);
    };
    tbb::parallel_for(all, run, tbb::simple_partitioner());
  }
  if (failure) std::rethrow_exception(failure);
}

void Job::Pipe(size_t count, absl::FunctionRef<void(size_t)> make,
               absl::FunctionRef<void(size_t)> take) const {
  size_t next = 0;
  const auto begin = [&](tbb::flow_control& control) {
    Check();
    if (next == count) control.stop();
    return next++;
  };
  const auto work = [&](size_t index) {
    make(index);
    return index;
  };
  using tbb::filter_mode;
  tbb::parallel_pipeline(StreamWidth(),
                         tbb::make_filter<void, size_t>(filter_mode::serial_in_order, begin) &
                             tbb::make_filter<size_t, size_t>(filter_mode::parallel, work) &
                             tbb::make_filter<size_t, void>(filter_mode::serial_in_order,
                                                            [&](size_t index) { take(index); }));
}

void Job::Run(std::initializer_list<absl::FunctionRef<void()>> tasks) const {
  ForEach(tasks.size(), [&](size_t task) { tasks.begin()[task](); });
}

}  // namespace hangar
