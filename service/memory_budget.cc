#include "service/memory_budget.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "analysis/reports/figures.h"
#include "analysis/trace/error.h"

namespace hangar {
namespace {

// A capture that would take more than this is analysed on disk, whatever the budget.
constexpr int64_t kMostInMemory = int64_t{3} << 30;

// Keeps large arrays on disk, and only so much of them resident.
class OnDisk {
 public:
  OnDisk(MemoryBudget::Grant grant, const std::string& scratch, int64_t resident_bytes)
      : grant_(std::move(grant)),
        spill_(scratch),
        watcher_([most = ProcessMemory::Now().mapped_bytes +
                         resident_bytes](const std::stop_token& stop) {
          for (; !stop.stop_requested();
               std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
            if (ProcessMemory::Now().mapped_bytes > most) Spill::Release();
          }
        }) {}

 private:
  MemoryBudget::Grant grant_;
  Spill spill_;
  std::jthread watcher_;
};

}  // namespace

ProcessMemory ProcessMemory::Now() {
  int64_t size = 0, resident = 0, mapped = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> mapped;
  return {resident * sysconf(_SC_PAGESIZE), mapped * sysconf(_SC_PAGESIZE)};
}

int64_t DefaultMemoryBudget() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const auto limit_by = [&](const std::filesystem::path& file) {
    if (int64_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  };
  limit_by("/sys/fs/cgroup/memory/memory.limit_in_bytes");
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    std::filesystem::path folder = "/sys/fs/cgroup";
    limit_by(folder / "memory.max");
    for (const auto& part : std::filesystem::path(line.substr(4)))
      limit_by((folder /= part) / "memory.max");
  }
  return bytes / 2;
}

MemoryBudget::Grant MemoryBudget::Admit(const CaptureSize& size, const Job& job) {
  // As measured on real captures, with room to spare.
  constexpr int64_t kFixedBytes = int64_t{8} << 20;
  const int64_t in_memory =
      kFixedBytes + std::max(100 * size.event_count, size.event_bytes) + 6 * size.metadata_bytes;
  const int64_t least = kFixedBytes + size.event_bytes * 2 / 5 + 6 * size.metadata_bytes;
  if (in_memory <= std::min(bytes_, kMostInMemory)) return Take(in_memory, job);
  if (least > bytes_) {
    Fail(Code::kResourceExhausted, "its ", size.event_count, " events need ",
         FormatBytes(static_cast<double>(least)),
         " of memory, over the server's --memory-budget of ",
         FormatBytes(static_cast<double>(bytes_)), "; raise that, or profile a shorter time");
  }
  const int64_t share = std::min(bytes_, std::max(kMostInMemory, 2 * least));
  return std::make_shared<OnDisk>(Take(share, job), scratch_,
                                  std::max(kFixedBytes, (share - least) / 2));
}

MemoryBudget::Grant MemoryBudget::Take(int64_t bytes, const Job& job) {
  std::unique_lock lock(mutex_);
  const auto place = waiting_.emplace(waiting_.end());
  const absl::Cleanup leave = [&] {
    waiting_.erase(place);
    changed_.notify_all();
  };
  const auto has_turn = [&] { return place == waiting_.begin() && bytes <= free_bytes_; };
  while (!changed_.wait_for(lock, std::chrono::milliseconds(100), has_turn)) job.Check();
  free_bytes_ -= bytes;
  return {this, [this, bytes](const void*) {
            const std::lock_guard returning(mutex_);
            free_bytes_ += bytes;
            changed_.notify_all();
          }};
}

}  // namespace hangar
