// Shares a fixed amount of memory among the captures that are analysed at once.
#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <variant>

#include "analysis/formats/xspace_decoder.h"

namespace hangar {

struct ProcessMemory {
  static ProcessMemory Now();

  int64_t resident_bytes = 0;
  // Of that, the pages of files.
  int64_t mapped_bytes = 0;
};

// Half of what the machine has, or of what the process's cgroup allows.
int64_t DefaultMemoryBudget();

// Thread-safe. It must outlive its grants.
class MemoryBudget {
 public:
  // Holds its share until it is destroyed.
  using Grant = std::shared_ptr<const void>;

  // Captures too large for memory keep their columns in `scratch`.
  MemoryBudget(int64_t bytes, std::string scratch)
      : bytes_(bytes), scratch_(std::move(scratch)), free_bytes_(bytes) {}

  int64_t bytes() const { return bytes_; }

  // Waits its turn. Throws RESOURCE_EXHAUSTED if the capture could never fit, or CANCELLED.
  Grant Admit(const CaptureSize& size, const Job& job);
  Grant Take(int64_t bytes, const Job& job);

 private:
  const int64_t bytes_;
  const std::string scratch_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int64_t free_bytes_;
  // First come first.
  std::list<std::monostate> waiting_;
};

}  // namespace hangar
