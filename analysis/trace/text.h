// Text from a capture: repaired to UTF-8, owned where needed, and numbered.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory_resource>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "analysis/trace/error.h"

namespace hangar {

// Replaces what is not UTF-8 with U+FFFD.
std::string ToUtf8(string_view bytes);

// The longest name, expression or argument in a reply.
constexpr size_t kMaxTextBytes = size_t{64} << 10;

// Cuts UTF-8 `text` to `limit` bytes and, if that loses any, adds "...<truncated>".
std::string Shorten(string_view text, size_t limit = kMaxTextBytes);

// Both, for text of any origin.
std::string ReplyText(string_view bytes, size_t limit = kMaxTextBytes);

// Text that lower-cased haystacks are searched for.
class TextFilter {
 public:
  explicit TextFilter(string_view query);
  // True if `text` contains the query, in any ASCII case.
  bool Matches(string_view text) const;

 private:
  std::string query_;
};

// Equal ids mean equal text, but not the reverse. Their order depends on timing.
// 0 is the empty text.
using TextId = uint32_t;

// Holds views into the capture's bytes, which must outlive it. All but
// operator[] are thread-safe, and that one only conflicts with Add and Intern.
class TextPool {
 public:
  // Returns `bytes` if they are UTF-8, and else a repaired copy.
  string_view Repair(string_view bytes);
  // A copy that lives as long as the pool.
  string_view Keep(string_view text);
  // Numbers repaired `texts` consecutively, and returns the first number.
  TextId Add(absl::Span<const string_view> texts);
  // Repairs and numbers `bytes`, once for each distinct value.
  TextId Intern(string_view bytes);

  string_view operator[](TextId id) const { return texts_[id]; }
  int64_t repaired_count() const { return repaired_count_; }

 private:
  // Threads that intern many texts seldom meet in one.
  struct alignas(64) Shard {
    std::mutex mutex;
    absl::flat_hash_map<string_view, TextId> ids;
  };

  std::array<Shard, 64> shards_;
  std::mutex numbering_;
  std::vector<string_view> texts_ = {""};

  std::mutex keeping_;
  std::pmr::monotonic_buffer_resource kept_;
  std::atomic<int64_t> repaired_count_ = 0;
};

}  // namespace hangar
