// Runs the pieces of one piece of work on the process's thread pool.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analysis/trace/pages.h"

namespace hangar {

// Bounds the pool for the rest of the process. The default is one thread a core.
void LimitThreads(int threads);
int ThreadCount();

// Runs something once. Threads that come meanwhile help with its pieces.
class Once {
 public:
  Once();
  ~Once();
  void Run(absl::FunctionRef<void()> body);

 private:
  struct Flag;
  std::unique_ptr<Flag> flag_;
};

// Thread-safe. Calls may nest.
class Job {
 public:
  Job() = default;
  // Once `cancelled` returns true, no further piece starts. It is never called
  // from two threads at once.
  explicit Job(std::function<bool()> cancelled) : cancelled_(std::move(cancelled)) {}

  bool cancelled() const;
  // Throws CANCELLED if the job is.
  void Check() const;

  // Calls `body` for each index below `count` and waits. If several throw, the
  // lowest index's exception is rethrown, so errors do not depend on timing.
  void ForEach(size_t count, absl::FunctionRef<void(size_t)> body) const;

  // Calls `make(index)` side by side, and `take` with each result, one at a time
  // and in order. Only a few results wait at any moment.
  template <typename Make, typename Take>
  void Stream(size_t count, Make make, Take take) const {
    if (count == 1) return take(make(0));
    std::vector<std::optional<decltype(make(0))>> waiting(StreamWidth());
    Pipe(
        count, [&](size_t index) { waiting[index % waiting.size()].emplace(make(index)); },
        [&](size_t index) { take(*std::exchange(waiting[index % waiting.size()], std::nullopt)); });
  }

  // Runs unlike tasks side by side.
  void Run(std::initializer_list<absl::FunctionRef<void()>> tasks) const;

  // Calls `body(index, out)` for each index in [begin, end), and returns what it
  // appended to `out`, in index order. For cheap bodies: it batches them.
  template <typename T, typename Body>
  LargeVector<T> Gather(size_t begin, size_t end, Body body) const {
    constexpr size_t kBatch = size_t{1} << 15;
    LargeVector<T> all;
    size_t done = 0;
    const auto make = [&](size_t part) {
      const size_t first = begin + part * kBatch;
      const size_t last = std::min(end, first + kBatch);
      LargeVector<T> out;
      // A copy, whose captures can stay in registers.
      Body own = body;
      for (size_t index = first; index < last; ++index) own(index, out);
      return out;
    };
    Stream((end - begin + kBatch - 1) / kBatch, make, [&](const LargeVector<T>& part) {
      done = std::min(end - begin, done + kBatch);
      // Room that is never filled costs nothing, so this guesses high.
      const size_t size = all.size() + part.size();
      if (size > all.capacity())
        all.reserve(std::max(2 * all.size(), size * ((end - begin + done - 1) / done)));
      all.insert(all.end(), part.begin(), part.end());
    });
    return all;
  }

  // Empties `parts` into one vector.
  template <typename T>
  static LargeVector<T> Concatenate(std::vector<LargeVector<T>>& parts) {
    if (parts.size() == 1) return std::move(parts.front());
    size_t size = 0;
    for (const auto& part : parts) size += part.size();
    LargeVector<T> all;
    all.reserve(size);
    for (auto& part : parts) {
      all.insert(all.end(), part.begin(), part.end());
      LargeVector<T>().swap(part);
    }
    return all;
  }

 private:
  static size_t StreamWidth() { return 3 * static_cast<size_t>(ThreadCount()); }
  void Pipe(size_t count, absl::FunctionRef<void(size_t)> make,
            absl::FunctionRef<void(size_t)> take) const;

  std::function<bool()> cancelled_;
  mutable std::mutex asking_;
};

}  // namespace hangar
