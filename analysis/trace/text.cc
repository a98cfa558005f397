#include "analysis/trace/text.h"

#include <utf8.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace hangar {

namespace {

bool IsUtf8(string_view bytes) {
  // Nearly all text is ASCII, and this loop is vectorised.
  uint8_t bits = 0;
  for (const char c : bytes) bits |= static_cast<uint8_t>(c);
  return bits < 0x80 || utf8::is_valid(bytes.begin(), bytes.end());
}

}  // namespace

std::string ToUtf8(string_view bytes) {
  if (IsUtf8(bytes)) return std::string(bytes);
  // utfcpp 3 mishandles a character that the end of its input cuts off.
  const std::string padded = absl::StrCat(bytes, " ");
  std::string text = utf8::replace_invalid(padded);
  text.pop_back();
  return text;
}

std::string Shorten(string_view text, size_t limit) {
  if (text.size() <= limit) return std::string(text);
  const string_view head = text.substr(0, limit);
  const auto whole = utf8::find_invalid(head.begin(), head.end()) - head.begin();
  return absl::StrCat(head.substr(0, whole), "...<truncated>");
}

std::string ReplyText(string_view bytes, size_t limit) {
  return Shorten(ToUtf8(bytes.substr(0, limit + 1)), limit);
}

TextFilter::TextFilter(string_view query) : query_(absl::AsciiStrToLower(query)) {}

bool TextFilter::Matches(string_view text) const {
  return query_.empty() || absl::StrContains(absl::AsciiStrToLower(text), query_);
}

string_view TextPool::Repair(string_view bytes) {
  if (IsUtf8(bytes)) return bytes;
  ++repaired_count_;
  return Keep(ToUtf8(bytes));
}

string_view TextPool::Keep(string_view text) {
  if (text.empty()) return {};
  const std::lock_guard lock(keeping_);
  char* const copy = static_cast<char*>(kept_.allocate(text.size(), 1));
  return {copy, text.copy(copy, text.size())};
}

TextId TextPool::Add(absl::Span<const string_view> texts) {
  const std::lock_guard lock(numbering_);
  const auto first = static_cast<TextId>(texts_.size());
  texts_.insert(texts_.end(), texts.begin(), texts.end());
  return first;
}

TextId TextPool::Intern(string_view bytes) {
  // The map itself goes by the low bits.
  Shard& shard = shards_[(absl::Hash<string_view>()(bytes) >> 48) % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  const auto [entry, added] = shard.ids.try_emplace(bytes);
  if (added) entry->second = Add({Repair(bytes)});
  return entry->second;
}

}  // namespace hangar
