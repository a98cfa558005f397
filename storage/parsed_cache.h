// Keeps the records that were parsed most recently.
#pragma once

#include <list>
#include <map>
#include <mutex>

#include "storage/database.h"

namespace hangar {

// Thread-safe. Generations are never reused, so nothing in it can go stale. The newest entry stays
// even if it alone is too large, so that its pages cost little.
class ParsedCache {
 public:
  explicit ParsedCache(size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  std::shared_ptr<const void> Get(Generation generation, RecordKey record,
                                  absl::FunctionRef<Parsed()> parse) {
    const Key key(generation, record);
    std::unique_lock lock(mutex_);
    if (const auto found = positions_.find(key); found != positions_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
      return found->second->second.value;
    }
    lock.unlock();
    const Parsed parsed = parse();
    lock.lock();
    if (positions_.contains(key)) return parsed.value;
    positions_[key] = entries_.emplace(entries_.begin(), key, parsed);
    for (bytes_ += parsed.bytes; bytes_ > capacity_bytes_ && entries_.size() > 1;
         entries_.pop_back()) {
      bytes_ -= entries_.back().second.bytes;
      positions_.erase(entries_.back().first);
    }
    return parsed.value;
  }

 private:
  using Key = std::pair<Generation, RecordKey>;
  using Entries = std::list<std::pair<Key, Parsed>>;

  const size_t capacity_bytes_;
  std::mutex mutex_;
  // Most recently used first.
  Entries entries_;
  std::map<Key, Entries::iterator> positions_;
  size_t bytes_ = 0;
};

}  // namespace hangar
