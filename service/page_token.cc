#include "service/page_token.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <xxhash.h>

#include <cstring>

#include "absl/strings/escaping.h"

namespace hangar {
namespace {

struct Token {
  Cursor cursor;
  int64_t state = 0;
  int64_t signature = 0;
};

}  // namespace

PageTokens::PageTokens(const google::protobuf::Message& request, string_view state)
    : question_(request.GetTypeName()),
      state_(static_cast<int64_t>(XXH3_64bits(state.data(), state.size()))) {
  const std::unique_ptr<google::protobuf::Message> bare(request.New());
  bare->CopyFrom(request);
  for (const char* name : {"page_token", "page_size"})
    bare->GetReflection()->ClearField(bare.get(), bare->GetDescriptor()->FindFieldByName(name));
  google::protobuf::io::StringOutputStream stream(&question_);
  google::protobuf::io::CodedOutputStream coded(&stream);
  coded.SetSerializationDeterministic(true);
  bare->SerializeToCodedStream(&coded);
}

int64_t PageTokens::Signature(const Cursor& cursor) const {
  const uint64_t seed = XXH3_64bits(question_.data(), question_.size());
  return static_cast<int64_t>(XXH3_64bits_withSeed(&cursor, sizeof cursor, seed));
}

Cursor PageTokens::Read(const std::string& token) const {
  if (token.empty()) return {};
  std::string bytes;
  Token read;
  if (absl::WebSafeBase64Unescape(token, &bytes) && bytes.size() == sizeof read)
    std::memcpy(&read, bytes.data(), sizeof read);
  const Cursor& cursor = read.cursor;
  const bool in_range = cursor.index >= 0 && cursor.skip >= 0 && cursor.skip < int64_t{1} << 40 &&
                        cursor.detail >= -1 && cursor.detail <= 62;
  if (!in_range || read.signature != Signature(cursor)) {
    Fail(Code::kInvalidArgument,
         "page_token is not from this request; send the same request with the last reply's "
         "next_page_token");
  }
  if (read.state != state_)
    Fail(Code::kAborted,
         "the capture's hosts changed since the first page; start again without page_token");
  return cursor;
}

std::string PageTokens::Write(const NextPage& next) const {
  if (!next) return "";
  const Token token{*next, state_, Signature(*next)};
  return absl::WebSafeBase64Escape({reinterpret_cast<const char*>(&token), sizeof token});
}

}  // namespace hangar
