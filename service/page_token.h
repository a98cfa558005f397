// Page tokens: a cursor, tied to the request and the data that it was made for.
#pragma once

#include <google/protobuf/message.h>

#include "analysis/reports/capture_view.h"

namespace hangar {

class PageTokens {
 public:
  // `state` stands for the data: a token made under another is refused.
  PageTokens(const google::protobuf::Message& request, string_view state);

  // The request, but for its page token and size.
  const std::string& question() const { return question_; }

  // The start for an empty token. Throws INVALID_ARGUMENT for one of another
  // request, and ABORTED for one from before the data changed.
  Cursor Read(const std::string& token) const;
  // Empty if there is no next page.
  std::string Write(const NextPage& next) const;

 private:
  // Of the question and a cursor.
  int64_t Signature(const Cursor& cursor) const;

  std::string question_;
  int64_t state_;
};

}  // namespace hangar
