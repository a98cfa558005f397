#include "service/http_bridge.h"

#include <google/protobuf/util/json_util.h>
#include <spdlog/spdlog.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "analysis/reports/figures.h"
#include "service/handlers.h"
#include "service/names.h"

namespace hangar {
namespace {

using google::protobuf::Message;

constexpr size_t kMaxRequestBytes = 4 << 20;
constexpr size_t kPieceBytes = 256 << 10;

// Passes the body to `take`, in large pieces.
void ReadBody(const httplib::Request& request, const httplib::ContentReader& body, const Job& job,
              AppendBytes take) {
  if (request.is_multipart_form_data())
    Fail(Code::kInvalidArgument,
         "send the bytes themselves and not a form, as with curl --data-binary");
  if (request.has_header("Content-Encoding"))
    Fail(Code::kInvalidArgument,
         "leave out Content-Encoding; a gzipped capture is recognised as it is");
  if (!request.has_header("Content-Length") && !request.has_header("Transfer-Encoding")) return;
  std::string piece;
  std::exception_ptr failure;
  const bool whole = body([&](const char* data, size_t size) {
    try {
      job.Check();
      if (piece.append(data, size).size() < kPieceBytes) return true;
      take(piece);
      piece.clear();
    } catch (...) {
      failure = std::current_exception();
    }
    return failure == nullptr;
  });
  if (failure != nullptr) std::rethrow_exception(failure);
  if (!whole) Fail(Code::kCancelled, "the request's body is cut short");
  take(piece);
}

v1::UploadCaptureRequest UploadHeader(const httplib::Request& request) {
  v1::UploadCaptureRequest header;
  for (const auto& [name, value] : request.params) {
    bool flag = false;
    if (ToUtf8(value) != value) Fail(Code::kInvalidArgument, Quoted(name), " is not UTF-8");
    if (name == "capture_id") {
      header.set_capture_id(value);
    } else if (name == "host") {
      header.set_host(value);
    } else if (absl::StartsWith(name, "labels.") && ToUtf8(name) == name) {
      (*header.mutable_labels())[name.substr(name.find('.') + 1)] = value;
    } else if (name == "replace" && absl::SimpleAtob(value, &flag)) {
      header.set_replace(flag);
    } else if (name == "allow_partial" && absl::SimpleAtob(value, &flag)) {
      header.set_allow_partial(flag);
    } else {
      Fail(Code::kInvalidArgument, "the query has ", Quoted(name),
           ", but takes capture_id=, host=, labels.KEY=, replace=true and allow_partial=true");
    }
  }
  if (int64_t size = 0; absl::SimpleAtoi(request.get_header_value("Content-Length"), &size))
    header.set_size_bytes(size);
  return header;
}

void StreamFile(Ingest& ingest, const std::shared_ptr<const Message>& question,
                httplib::Response& response, const std::atomic<bool>& stopping) {
  // The status goes out before the body is made, so the start is tried first.
  struct Began {};
  try {
    HandleStream(
        ingest, *question, [](const Message&) { throw Began(); }, Job());
  } catch (const Began&) {  // NOLINT(bugprone-empty-catch)
  }
  response.set_chunked_content_provider(
      "application/octet-stream", [&ingest, question, &stopping](size_t, httplib::DataSink& sink) {
        const auto send = [&](const Message& piece) {
          const std::string data = piece.GetReflection()->GetString(
              piece, piece.GetDescriptor()->FindFieldByName("data"));
          // An empty chunk would end the body.
          if (stopping || (!data.empty() && !sink.write(data.data(), data.size())))
            Fail(Code::kCancelled, "the call was cancelled");
        };
        try {
          HandleStream(ingest, *question, send, Job());
        } catch (const std::exception& error) {
          spdlog::info("a file over HTTP is cut off: {}", error.what());
          return false;
        }
        sink.done();
        return true;
      });
}

}  // namespace

void Bridge(Ingest& ingest, const google::protobuf::MethodDescriptor& method,
            const httplib::Request& request, const httplib::ContentReader& body,
            httplib::Response& response, const std::atomic<bool>& stopping) {
  const Job job([&] { return stopping.load(); });
  const bool binary = absl::StrContains(request.get_header_value("Content-Type"), "proto");
  const std::shared_ptr<Message> answer = NewMessage(method.output_type());
  if (method.client_streaming()) {
    answer->CopyFrom(HandleUpload(
        ingest, UploadHeader(request),
        [&](AppendBytes append) { ReadBody(request, body, job, append); }, job));
  } else {
    std::string text;
    ReadBody(request, body, job, [&](string_view piece) {
      if (text.append(piece.data(), piece.size()).size() > kMaxRequestBytes)
        Fail(Code::kResourceExhausted, "the request is over 4 MiB");
    });
    const std::shared_ptr<Message> question = NewMessage(method.input_type());
    if (binary) {
      if (!question->ParseFromString(text))
        Fail(Code::kInvalidArgument, "the body is no ", method.input_type()->name());
    } else if (const auto status = google::protobuf::util::JsonStringToMessage(
                   text.empty() ? "{}" : text, question.get());
               !status.ok()) {
      Fail(Code::kInvalidArgument, "the body is no ", method.input_type()->name(),
           " in JSON: ", ToUtf8(status.ToString()));
    }
    if (method.server_streaming()) return StreamFile(ingest, question, response, stopping);
    HandleUnary(ingest, *question, *answer, job);
  }
  response.set_header("Content-Type", binary ? "application/protobuf" : "application/json");
  if (binary ? !answer->SerializeToString(&response.body)
             : !google::protobuf::util::MessageToJsonString(*answer, &response.body).ok()) {
    Fail(Code::kInternal, "the reply cannot be written");
  }
}

}  // namespace hangar
