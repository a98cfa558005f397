#include "service/grpc_service.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include <deque>

#include "service/handlers.h"

namespace hangar {
namespace {

using google::protobuf::Message;
using google::protobuf::MethodDescriptor;
using grpc::ByteBuffer;
using Context = grpc::ServerContext;
using Wire = grpc::SerializationTraits<Message>;

Job JobOf(Context* context) {
  // Past its deadline a stream ends as a whole one does, a moment before the context says why.
  return Job([context] {
    return std::chrono::system_clock::now() >= context->deadline() || context->IsCancelled();
  });
}

std::shared_ptr<const Message> RequestIn(ByteBuffer bytes, const MethodDescriptor& method) {
  const std::shared_ptr<Message> request = NewMessage(method.input_type());
  if (!Wire::Deserialize(&bytes, request.get()).ok())
    Fail(Code::kInvalidArgument, "the request is no ", method.input_type()->name(),
         ", or has text that is not UTF-8");
  return request;
}

ByteBuffer BytesOf(const Message& reply) {
  ByteBuffer bytes;
  if (bool owned = false; !Wire::Serialize(reply, &bytes, &owned).ok())
    Fail(Code::kInternal, "the reply cannot be written");
  return bytes;
}

// Takes its methods from the API's descriptor, so that a new RPC needs nothing here.
class HangarService final : public grpc::Service {
 public:
  HangarService(Ingest& ingest, CallGuard& guard) : ingest_(ingest), guard_(guard) {
    for (int index = 0; index < Api().method_count(); ++index) {
      const MethodDescriptor& method = *Api().method(index);
      paths_.push_back(absl::StrCat("/", Api().full_name(), "/", method.name()));
      if (method.client_streaming()) {
        AddUpload(method);
      } else if (method.server_streaming()) {
        AddStream(method);
      } else {
        AddUnary(method);
      }
    }
  }

 private:
  using Kind = grpc::internal::RpcMethod;

  // Registers `serve` as generated code would, and runs it through the guard.
  template <typename Handler, typename Serve>
  void Add(const MethodDescriptor& method, Kind::RpcType kind, Serve serve) {
    const auto guarded = [this, name = std::string(method.name()), serve](
                             HangarService*, Context* context, auto* in, auto* out) {
      return guard_.Run(*context, name, [&] { serve(context, *in, *out); });
    };
    AddMethod(new grpc::internal::RpcServiceMethod(paths_.back().c_str(), kind,
                                                   new Handler(guarded, this)));
  }

  void AddUnary(const MethodDescriptor& method) {
    Add<grpc::internal::RpcMethodHandler<HangarService, ByteBuffer, ByteBuffer>>(
        method, Kind::NORMAL_RPC,
        [this, &method](Context* context, const ByteBuffer& in, ByteBuffer& out) {
          const std::shared_ptr<Message> response = NewMessage(method.output_type());
          HandleUnary(ingest_, *RequestIn(in, method), *response, JobOf(context));
          out = BytesOf(*response);
        });
  }

  void AddStream(const MethodDescriptor& method) {
    Add<grpc::internal::ServerStreamingHandler<HangarService, ByteBuffer, ByteBuffer>>(
        method, Kind::SERVER_STREAMING,
        [this, &method](Context* context, const ByteBuffer& in, auto& out) {
          const auto send = [&](const Message& piece) {
            if (!guard_.Await(*context, [&] { return out.Write(BytesOf(piece)); }))
              Fail(Code::kCancelled, "the call was cancelled");
          };
          HandleStream(ingest_, *RequestIn(in, method), send, JobOf(context));
        });
  }

  void AddUpload(const MethodDescriptor& method) {
    Add<grpc::internal::ClientStreamingHandler<HangarService, v1::UploadCaptureRequest,
                                               v1::UploadCaptureResponse>>(
        method, Kind::CLIENT_STREAMING, [this](Context* context, auto& in, auto& out) {
          v1::UploadCaptureRequest message;
          const auto read = [&] {
            return guard_.Await(*context, [&] { return in.Read(&message); });
          };
          read();
          const auto receive = [&](AppendBytes append) {
            while (read()) append(message.data());
          };
          out = HandleUpload(ingest_, message, receive, JobOf(context));
        });
  }

  Ingest& ingest_;
  CallGuard& guard_;
  // gRPC borrows them.
  std::deque<std::string> paths_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeHangarService(Ingest& ingest, CallGuard& guard) {
  return std::make_unique<HangarService>(ingest, guard);
}

}  // namespace hangar
