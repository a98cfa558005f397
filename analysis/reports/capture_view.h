// What a report reads: the hosts that were asked for, on one time axis.
#pragma once

#include <google/protobuf/message_lite.h>

#include <memory>
#include <optional>
#include <typeinfo>
#include <vector>

#include "analysis/trace/diagnostics.h"
#include "analysis/trace/intervals.h"
#include "analysis/trace/records.h"
#include "hangar/stored/catalog.pb.h"

namespace hangar {

// The high half of the ids of a host's tracks and events. It depends on the name alone.
int64_t HostTag(string_view host_name);

struct HostView {
  const stored::HostEntry* entry = nullptr;
  const RecordSource* records = nullptr;
  // Added to the host's own times.
  int64_t offset_ps = 0;
  int64_t tag = 0;

  const std::string& name() const { return entry->name(); }
  // The plain XSpace that was analysed.
  int64_t plain_size() const {
    return entry->has_plain_size_bytes() ? entry->plain_size_bytes() : entry->size_bytes();
  }
  std::string ReadPlain(ByteRange range) const {
    return records->ReadOriginal(entry->has_plain_size_bytes() ? Copy::kPlain : Copy::kUploaded,
                                 range);
  }
  // The id of a track or an event, from its position in the host.
  int64_t IdOf(int64_t position) const { return tag | position; }
  bool Owns(int64_t id) const { return (id & ~int64_t{UINT32_MAX}) == tag; }
  static uint32_t PositionOf(int64_t id) { return static_cast<uint32_t>(id); }
};

struct CaptureView {
  // Returns what `make` does, or what it did earlier for the same hosts and `key`. The result
  // borrows nothing from the view, and says in `bytes()` about how much memory it holds.
  template <typename Make>
  auto Recall(string_view key, Make make) const {
    using Value = typename decltype(make())::element_type;
    const auto parse = [&]() -> Parsed {
      const auto value = make();
      return {value, value->bytes()};
    };
    return std::static_pointer_cast<const Value>(
        RecallAny(absl::StrCat(typeid(Value).name(), "\n", key), parse));
  }
  std::shared_ptr<const void> RecallAny(std::string key, absl::FunctionRef<Parsed()> make) const;

  // By name. There is at least one.
  std::vector<HostView> hosts;
  std::optional<int64_t> origin_unix_ns;
  // For a request that has pages: bytes that are the same for all of them, and for no other.
  std::string question;
};

// Where a page begins. Each report gives the fields its own meaning.
struct Cursor {
  int64_t index = 0;
  int64_t time_ps = INT64_MIN;
  int64_t skip = 0;
  int64_t detail = -1;
};
// Where the next page begins, if there is one.
using NextPage = std::optional<Cursor>;

// What a reply's rows may take of gRPC's 4 MiB. The rest is for diagnostics.
constexpr size_t kReplyBytes = size_t{3600} << 10;
// From here on, one more of the largest rows might not fit.
constexpr size_t kFullReplyBytes = kReplyBytes - (size_t{600} << 10);

// Counts the rows of a page against its size and its bytes.
class PageBudget {
 public:
  // 0 asks for `usual`; more than `most` gets `most`. Throws INVALID_ARGUMENT if negative.
  PageBudget(int64_t page_size, int64_t usual, int64_t most);

  int64_t rows() const { return rows_; }
  bool full() const { return rows_ <= 0 || bytes_ >= kFullReplyBytes; }
  // Counts a row that was added. Check `full` before each.
  void Count(const google::protobuf::MessageLite& row) {
    --rows_;
    Reserve(row.ByteSizeLong());
  }
  void Reserve(size_t bytes) { bytes_ += bytes + 8; }

 private:
  int64_t rows_;
  size_t bytes_ = 0;
};

using DiagnosticList = google::protobuf::RepeatedPtrField<v1::Diagnostic>;

// Adds a host's diagnostics to a reply's, joining those that say the same.
void MergeDiagnostics(const DiagnosticList& from, const std::string& host, DiagnosticList& into);

}  // namespace hangar
