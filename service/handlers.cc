#include "service/handlers.h"

#include <spdlog/spdlog.h>

#include "hangar/v1/hangar.pb.h"
#include "service/catalog_queries.h"
#include "service/names.h"
#include "service/queries.h"
#include "service/repair.h"
#include "service/upload.h"

namespace hangar {
namespace {

using google::protobuf::Message;

// The file has only the service, so nothing else makes the linker keep its descriptor.
[[gnu::used]] const void* const kServiceFile = &descriptor_table_hangar_2fv1_2fhangar_2eproto;

std::shared_ptr<const CaptureSnapshot> CaptureIn(const Store& store, const Message& request) {
  return OpenCapture(store, request.GetReflection()->GetString(
                                request, request.GetDescriptor()->FindFieldByName("capture_id")));
}

template <typename Request>
const Request* As(const Message& request) {
  return request.GetDescriptor() == Request::descriptor() ? static_cast<const Request*>(&request)
                                                          : nullptr;
}

}  // namespace

const google::protobuf::ServiceDescriptor& Api() {
  return *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName("hangar.v1.Hangar");
}

std::shared_ptr<Message> NewMessage(const google::protobuf::Descriptor* type) {
  return NewOnArena(*google::protobuf::MessageFactory::generated_factory()->GetPrototype(type));
}

void HandleUnary(Ingest& ingest, const Message& request, Message& response, const Job& job) {
  Store& store = ingest.store();
  if (const auto* list = As<v1::ListCapturesRequest>(request))
    return ListCaptures(store, *list, static_cast<v1::ListCapturesResponse&>(response));
  if (const auto* get = As<v1::GetCaptureRequest>(request))
    return GetCapture(store, *get, static_cast<v1::Capture&>(response));
  if (const auto* pin = As<v1::PinCaptureRequest>(request)) return PinCapture(store, *pin);
  if (const auto* deletion = As<v1::DeleteCaptureRequest>(request)) {
    DeleteCapture(store, *deletion);
    return spdlog::info("capture {} is deleted", deletion->capture_id());
  }
  if (const auto* both = As<v1::CompareCapturesRequest>(request)) {
    CheckName("baseline_id", both->baseline_id());
    CheckName("candidate_id", both->candidate_id());
    return Compare(*OpenCapture(store, both->baseline_id()),
                   *OpenCapture(store, both->candidate_id()), *both,
                   static_cast<v1::CompareCapturesResponse&>(response), job);
  }
  const auto capture = CaptureIn(store, request);
  if (As<v1::VerifyCaptureRequest>(request) != nullptr) return Verify(*capture, job);
  if (As<v1::ReanalyzeCaptureRequest>(request) != nullptr) return Reanalyze(ingest, *capture, job);
  Answer(*capture, request, response, job);
}

void HandleStream(Ingest& ingest, const Message& request,
                  absl::FunctionRef<void(const Message&)> send, const Job& job) {
  const auto pass_on = [&](const auto& piece) { send(piece); };
  if (const auto* download = As<v1::DownloadCaptureRequest>(request))
    return DownloadCapture(ingest.store(), *download, pass_on);
  Export(*CaptureIn(ingest.store(), request), *As<v1::ExportTraceRequest>(request), pass_on, job);
}

v1::UploadCaptureResponse HandleUpload(Ingest& ingest, const v1::UploadCaptureRequest& first,
                                       absl::FunctionRef<void(AppendBytes)> receive,
                                       const Job& job) {
  Upload upload(ingest, first);
  receive([&](string_view bytes) { upload.Append(bytes); });
  v1::UploadCaptureResponse response = upload.Finish(job);
  spdlog::info("capture {} has host {}: {} events", response.capture_id(), response.host(),
               response.source_event_count());
  return response;
}

}  // namespace hangar
