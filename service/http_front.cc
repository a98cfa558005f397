#include "service/http_front.h"

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "service/address.h"
#include "service/handlers.h"
#include "service/http_bridge.h"
#include "service/names.h"
#include "service/web_files.h"

namespace hangar {
namespace {

using httplib::Request;
using httplib::Response;

constexpr string_view kBridge = "/hangar.v1.Hangar/";

std::unique_ptr<httplib::Server> NewServer(const AccessOptions& options) {
  if (!options.encrypts()) return std::make_unique<httplib::Server>();
  auto server = std::make_unique<httplib::SSLServer>(
      options.tls_cert.c_str(), options.tls_key.c_str(),
      options.client_ca.empty() ? nullptr : options.client_ca.c_str());
  if (!server->is_valid())
    Fail(Code::kInvalidArgument,
         "--tls-cert and --tls-key must be a certificate and its key, in PEM form");
  // Probes have no certificate, so it is Access that asks for one.
  if (!options.client_ca.empty())
    SSL_CTX_set_verify(server->ssl_context(), SSL_VERIFY_PEER, nullptr);
  return server;
}

int HttpStatusOf(Code code) {
  static const std::map<Code, int> statuses = {
      {Code::kInvalidArgument, 400}, {Code::kFailedPrecondition, 400},
      {Code::kOutOfRange, 400},      {Code::kCancelled, 400},
      {Code::kUnauthenticated, 401}, {Code::kPermissionDenied, 403},
      {Code::kNotFound, 404},        {Code::kAlreadyExists, 409},
      {Code::kAborted, 409},         {Code::kResourceExhausted, 429},
      {Code::kUnimplemented, 501},   {Code::kUnavailable, 503}};
  return statuses.contains(code) ? statuses.at(code) : 500;
}

}  // namespace

class HttpFront::Routes {
 public:
  Routes(std::string host, const AccessOptions& options, const Gate& gate, Ingest& ingest,
         Metrics& metrics)
      : server(NewServer(options)),
        host_(std::move(host)),
        encrypts_(options.encrypts()),
        gate_(gate),
        ingest_(ingest),
        metrics_(metrics) {
    server->new_task_queue = [] { return new httplib::ThreadPool(16); };
    // The default would let a second server share the port in silence.
    server->set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    // The unread body of a refused request must never be taken for the next request.
    server->set_keep_alive_max_count(1)
        .set_keep_alive_timeout(1)
        .set_read_timeout(20)
        .set_write_timeout(20)
        .set_tcp_nodelay(true);
    server->set_default_headers({{"Content-Security-Policy",
                                  "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
                                  "form-action 'none'; frame-ancestors 'none'"},
                                 {"Cross-Origin-Resource-Policy", "same-origin"},
                                 {"X-Content-Type-Options", "nosniff"},
                                 {"Cache-Control", "no-store"}});
    server->set_pre_routing_handler([this](const Request& request, Response& response) {
      // The library would compress with Brotli's slowest setting.
      const_cast<Request&>(request).headers.erase("Accept-Encoding");
      if (request.method == "POST" && MethodOf(request) != nullptr)
        return httplib::Server::HandlerResponse::Unhandled;
      if (request.path == "/healthz") {
        response.set_content("ok\n", "text/plain");
      } else {
        Admit("GetPage", request, response, [&] { ServePage(request, response); });
      }
      return httplib::Server::HandlerResponse::Handled;
    });
    server->Post(".*", [this](const Request& request, Response& response,
                              const httplib::ContentReader& body) {
      const auto& method = *MethodOf(request);
      Admit(std::string(method.name()), request, response,
            [&] { Bridge(ingest_, method, request, body, response, stopping); });
    });
  }

  const std::unique_ptr<httplib::Server> server;
  std::atomic<bool> stopping = false;

 private:
  static const google::protobuf::MethodDescriptor* MethodOf(const Request& request) {
    return absl::StartsWith(request.path, kBridge)
               ? Api().FindMethodByName(request.path.substr(kBridge.size()))
               : nullptr;
  }

  // Another site's page reaches this server either with its own Origin, or through a name of its
  // own that it points here. With TLS, the certificate stops the second.
  void CheckSite(const Request& request) const {
    const std::string address = request.get_header_value("Host");
    const std::string host = Address(address).bare_host();
    in6_addr parsed{};
    std::array<char, 256> own_name{};
    gethostname(own_name.data(), own_name.size() - 1);
    const bool is_own = host == "localhost" || host == host_ || host == own_name.data() ||
                        inet_pton(AF_INET, host.c_str(), &parsed) == 1 ||
                        inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
    if (!encrypts_ && !is_own)
      Fail(Code::kPermissionDenied, "without TLS the server does not answer to the name ",
           Quoted(host), "; use its IP address or host name");
    if (request.has_header("Origin") &&
        request.get_header_value("Origin") != (encrypts_ ? "https://" : "http://") + address) {
      Fail(Code::kPermissionDenied, "another site's page may not call this server");
    }
  }

  void Admit(const std::string& method, const Request& request, Response& response,
             absl::FunctionRef<void()> handler) const {
    const std::string authorization = request.get_header_value("Authorization");
    const std::string request_id = request.get_header_value(kRequestIdHeader);
    const Caller caller{
        authorization, request.ssl != nullptr && SSL_get0_peer_certificate(request.ssl) != nullptr};
    const Outcome outcome = gate_.Run({method, caller, request.remote_addr, request_id}, [&] {
      CheckSite(request);
      handler();
    });
    response.set_header(kRequestIdHeader, outcome.request_id);
    if (outcome.code == Code::kOk) return;
    response.status = HttpStatusOf(outcome.code);
    if (outcome.retry_after) response.set_header("Retry-After", "1");
    // A browser then asks for a password, which is the token.
    if (outcome.code == Code::kUnauthenticated)
      response.set_header("WWW-Authenticate", R"(Basic realm="Hangar")");
    const nlohmann::json error = {{"code", absl::StatusCodeToString(outcome.code)},
                                  {"message", outcome.message}};
    response.set_content(error.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                         "application/json");
  }

  void ServePage(const Request& request, Response& response) const {
    if (request.path == "/metrics")
      return response.set_content(metrics_.Scrape(ingest_), "text/plain; version=0.0.4");
    const auto file = WebFiles().find(request.path == "/" ? "/index.html" : request.path);
    if (file == WebFiles().end())
      Fail(Code::kNotFound, "there is no such page; an RPC is POST ", kBridge, "<Method>");
    const std::string& name = file->first;
    response.set_content(file->second.data(), file->second.size(),
                         name.ends_with(".js")    ? "text/javascript"
                         : name.ends_with(".css") ? "text/css"
                                                  : "text/html");
  }

  const std::string host_;
  const bool encrypts_;
  const Gate& gate_;
  Ingest& ingest_;
  Metrics& metrics_;
};

HttpFront::HttpFront(const std::string& listen, const AccessOptions& options, const Gate& gate,
                     Ingest& ingest, Metrics& metrics)
    : routes_(
          std::make_unique<Routes>(Address(listen).bare_host(), options, gate, ingest, metrics)) {
  httplib::Server& server = *routes_->server;
  const Address address(listen);
  int port = address.port.value_or(-1);
  if (port == 0) port = server.bind_to_any_port(address.bare_host());
  if (port < 0 || (address.port != 0 && !server.bind_to_port(address.bare_host(), port))) {
    Fail(Code::kUnavailable, "cannot listen on ", listen,
         " for HTTP; choose another address with --http-listen");
  }
  url_ = absl::StrCat(options.encrypts() ? "https://" : "http://", address.WithPort(port));
  thread_ = std::jthread([&server] { server.listen_after_bind(); });
}

HttpFront::~HttpFront() {
  // Stopping does nothing until it runs.
  while (!routes_->server->is_running()) std::this_thread::yield();
  routes_->stopping = true;
  routes_->server->stop();
}

}  // namespace hangar
