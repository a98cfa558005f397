// The RPCs of hangar.v1.Hangar, for any transport. Failures throw.
#pragma once

#include "hangar/v1/captures.pb.h"
#include "service/ingest.h"

namespace hangar {

const google::protobuf::ServiceDescriptor& Api();
std::shared_ptr<google::protobuf::Message> NewMessage(const google::protobuf::Descriptor* type);

// `response` must be of the type that answers `request`.
void HandleUnary(Ingest& ingest, const google::protobuf::Message& request,
                 google::protobuf::Message& response, const Job& job);

// A download or an export. Each piece has the field `data`.
void HandleStream(Ingest& ingest, const google::protobuf::Message& request,
                  absl::FunctionRef<void(const google::protobuf::Message&)> send, const Job& job);

// `receive` passes on the bytes that follow those of `first`.
using AppendBytes = absl::FunctionRef<void(string_view)>;
v1::UploadCaptureResponse HandleUpload(Ingest& ingest, const v1::UploadCaptureRequest& first,
                                       absl::FunctionRef<void(AppendBytes)> receive,
                                       const Job& job);

}  // namespace hangar
