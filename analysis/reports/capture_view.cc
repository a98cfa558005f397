#include "analysis/reports/capture_view.h"

#include <xxhash.h>

namespace hangar {

int64_t HostTag(string_view host_name) {
  return static_cast<int64_t>(XXH3_64bits(host_name.data(), host_name.size()) >> 33 << 32);
}

std::shared_ptr<const void> CaptureView::RecallAny(std::string key,
                                                   absl::FunctionRef<Parsed()> make) const {
  key = absl::StrCat(key.size(), " ", key);
  for (const HostView& host : hosts) {
    absl::StrAppend(&key, host.name(), " ", host.entry->digest(), " ", host.entry->generation(),
                    " ", host.offset_ps, "\n");
  }
  using Answer = std::pair<std::string, std::shared_ptr<const void>>;
  const auto hash = static_cast<int64_t>(XXH3_64bits(key.data(), key.size()));
  const auto answer = std::static_pointer_cast<const Answer>(
      hosts.front().records->Memoise({RecordKind::kAnswer, 0, hash}, [&]() -> Parsed {
        const Parsed made = make();
        return {std::make_shared<const Answer>(key, made.value), made.bytes + key.size() + 1024};
      }));
  // A caller could choose a key with another's hash.
  return answer->first == key ? answer->second : make().value;
}

PageBudget::PageBudget(int64_t page_size, int64_t usual, int64_t most)
    : rows_(page_size == 0 ? usual : std::min(page_size, most)) {
  if (page_size < 0)
    Fail(Code::kInvalidArgument, "page_size is ", page_size, "; it cannot be negative");
}

void MergeDiagnostics(const DiagnosticList& from, const std::string& host, DiagnosticList& into) {
  constexpr int kMaxDiagnostics = 100;
  constexpr int kMaxHosts = 8;
  for (const v1::Diagnostic& diagnostic : from) {
    const auto find = [&](const std::string& message) {
      return std::find_if(into.begin(), into.end(), [&](const v1::Diagnostic& each) {
        return each.code() == diagnostic.code() && each.message() == message;
      });
    };
    const bool overflows =
        into.size() >= kMaxDiagnostics && find(diagnostic.message()) == into.end();
    const std::string message = overflows
                                    ? "There are more of this kind; ask for one host at a time."
                                    : diagnostic.message();
    const auto found = find(message);
    v1::Diagnostic& merged = found == into.end() ? *into.Add() : *found;
    merged.set_code(diagnostic.code());
    merged.set_message(message);
    merged.set_count(merged.count() + diagnostic.count());
    const bool listed = !merged.hosts().empty() && *merged.hosts().rbegin() == host;
    if (!listed && merged.hosts_size() < kMaxHosts) merged.add_hosts(host);
  }
}

}  // namespace hangar
