#include "service/server.h"

#include <spdlog/spdlog.h>

#include "absl/base/internal/sysinfo.h"
#include "service/address.h"
#include "service/grpc_service.h"
#include "service/http_front.h"
#include "service/reflection.h"
#include "storage/replica.h"

namespace hangar {
namespace {

// grpcurl sends a whole file as one message.
constexpr int kMaxMessageBytes = 256 << 20;
// Less than Kubernetes and systemd wait by default.
constexpr auto kDrainTime = std::chrono::seconds(25);

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const AccessOptions& access) {
  if (!access.encrypts()) return grpc::InsecureServerCredentials();
  // Health checks need no certificate, so it is Access that asks for one.
  grpc::SslServerCredentialsOptions tls(access.client_ca.empty()
                                            ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                            : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  if (!access.client_ca.empty()) tls.pem_root_certs = ReadTextFile(access.client_ca);
  tls.pem_key_cert_pairs = {{ReadTextFile(access.tls_key), ReadTextFile(access.tls_cert)}};
  return grpc::SslServerCredentials(tls);
}

}  // namespace

struct Server::State {
  explicit State(const ServerOptions& options)
      : access(options.access),
        store(options.bucket.url.empty()
                  ? std::make_unique<Store>(options.data_dir)
                  : OpenReplica(options.data_dir, options.bucket, options.cache_bytes)),
        ingest(*store, options.ingest),
        guard(gate, options.stall_limit) {}

  Access access;
  std::unique_ptr<Store> store;
  Ingest ingest;
  Metrics metrics;
  Gate gate{access, metrics};
  CallGuard guard;
  std::unique_ptr<grpc::Service> service = MakeHangarService(ingest, guard);
  std::vector<std::unique_ptr<grpc::Service>> reflection = MakeReflectionServices(guard);
  std::unique_ptr<grpc::Server> server;
  std::optional<HttpFront> http;
  std::optional<Periodic> retention;
};

Server::Server(const ServerOptions& options) {
  if (options.threads > 0) LimitThreads(options.threads);
  // Otherwise the first call would wait for the pool's threads, and for Abseil to time the
  // processor.
  const std::jthread warm_up([] {
    Job().Run({[] { absl::base_internal::NominalCPUFrequency(); }, [] {}});
  });
  state_ = std::make_unique<State>(options);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::ServerBuilder builder;
  // Otherwise a second server would share the port in silence.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 1 << 20);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 2 << 20);
  int port = 0;
  builder.AddListeningPort(options.listen, CredentialsOf(options.access), &port);
  builder.RegisterService(state_->service.get());
  for (const auto& service : state_->reflection) builder.RegisterService(service.get());
  state_->server = builder.BuildAndStart();
  if (state_->server == nullptr || port == 0) {
    Fail(Code::kUnavailable, "cannot listen on ", options.listen,
         "; is another server using that port? Choose another with --listen",
         options.access.encrypts()
             ? ", or check that --tls-cert and --tls-key are a pair in PEM form"
             : "");
  }
  state_->server->GetHealthCheckService()->SetServingStatus("hangar.v1.Hangar", true);
  const Address asked(options.listen);
  address_ = asked.WithPort(port);

  const std::string next_port = absl::StrCat("127.0.0.1:", asked.port == 0 ? 0 : port + 1);
  try {
    state_->http.emplace(options.http_listen.empty() ? next_port : options.http_listen,
                         options.access, state_->gate, state_->ingest, state_->metrics);
  } catch (const Error& error) {
    if (!options.http_listen.empty()) throw;
    spdlog::warn("there is no web view, and there are no metrics: {}", error.what());
  }
  if (options.retention.days > 0 || options.retention.bytes > 0) {
    state_->retention.emplace(std::chrono::seconds(10),
                              [&store = *state_->store, retention = options.retention] {
                                ApplyRetention(store, retention);
                              });
  }
}

std::string Server::http_url() const { return state_->http ? state_->http->url() : ""; }

Server::~Server() {
  // Both fronts stop taking calls at once.
  const std::jthread other([this] { state_->http.reset(); });
  state_->server->Shutdown(std::chrono::system_clock::now() + kDrainTime);
}

}  // namespace hangar
