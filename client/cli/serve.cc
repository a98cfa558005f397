#include <sys/stat.h>

#include <iostream>

#include "client/cli/commands.h"
#include "client/cli/debug_arguments.h"
#include "client/cli/stop_signals.h"
#include "client/client.h"
#include "service/address.h"
#include "service/logging.h"
#include "service/server.h"

namespace hangar {
namespace {

std::string Variable(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

class Serve : public Command {
 public:
  void Declare(Arguments& arguments) override {
    arguments.Text("--data-dir", options_.data_dir, "Where captures are kept");
    arguments.Text("--listen", options_.listen,
                   "The address, as HOST:PORT; port 0 picks a free one");
    arguments.Text(
        "--http-listen", options_.http_listen,
        "The address for the web view and metrics; by default the next port on loopback");
    arguments.Text("--tls-cert", options_.access.tls_cert, "The server's certificate, in PEM form");
    arguments.Text("--tls-key", options_.access.tls_key, "Its key");
    arguments.Text("--client-ca", options_.access.client_ca,
                   "Admit only callers with a certificate from this authority");
    arguments.Text(
        "--tokens", options_.access.tokens,
        "Admit only callers with a token in this file, of lines \"read TOKEN\" or \"write TOKEN\"");
    arguments.Count("--retain-days", options_.retention.days,
                    "Delete captures older than this, unless pinned; by default none");
    arguments.Bytes("--retain-size", options_.retention.bytes,
                    "Delete the oldest captures beyond this, unless pinned; by default none");
    arguments.Text("--object-store", options_.bucket.url,
                   "Keep captures in s3://BUCKET/PREFIX, with the AWS_ variables' key and region");
    arguments.Text("--s3-endpoint", options_.bucket.endpoint,
                   "The URL of an object store that is not AWS's");
    arguments.Bytes("--cache-size", options_.cache_bytes,
                    "The disk for copies from the object store; by default 20GiB");
    arguments.Duration("--stall-limit", options_.stall_limit,
                       "Cancel a stream that waits this long for its client; by default 5min");
    arguments.Choice("--log-format", log_format_, {"text", "json"}, "The form of the log");
    arguments.Count("--threads", options_.threads,
                    "The threads that analyse captures; by default one a core");
    arguments.Flag(
        "--insecure", insecure_,
        "Allow an address that other machines can reach, with no encryption or access control");
    arguments.Bytes(
        "--memory-budget", options_.ingest.memory_budget,
        "The memory for all uploads together; by default half of the machine's or cgroup's");
    arguments.Bytes("--reproducer-cap", options_.ingest.reproducer_cap,
                    "The disk for all reproducers together; by default 4GiB");
    DeclareDumps(arguments, options_.ingest.debug);
    DeclareFaults(arguments, options_.ingest.debug);
    arguments.ReadEnvironment();
  }

  int Run() override {
    const AccessOptions& access = options_.access;
    if (access.tls_cert.empty() != access.tls_key.empty())
      throw UsageError("--tls-cert and --tls-key go together");
    if (!access.client_ca.empty() && !access.encrypts())
      throw UsageError("--client-ca needs --tls-cert and --tls-key");
    CheckAddress("--listen", options_.listen);
    if (!options_.http_listen.empty()) CheckAddress("--http-listen", options_.http_listen);

    if (options_.stall_limit.count() <= 0)
      throw UsageError("--stall-limit must be at least 1ms, and have its unit, as in 30s");
    if (options_.bucket.endpoint.empty()) options_.bucket.endpoint = Variable("AWS_ENDPOINT_URL");
    options_.bucket.credentials = {Variable("AWS_REGION", "us-east-1"),
                                   Variable("AWS_ACCESS_KEY_ID"), Variable("AWS_SECRET_ACCESS_KEY"),
                                   Variable("AWS_SESSION_TOKEN")};
    LogToStandardError(log_format_ == "json");
    // Captures hold model code and paths.
    umask(S_IRWXG | S_IRWXO);
    const StopSignals stops;
    const Server server(options_);
    std::cout << "listening on " << server.address() << '\n';
    if (!server.http_url().empty()) std::cout << "web view at " << server.http_url() << "/\n";
    std::cout.flush();
    stops.Wait();
    return 0;
  }

 private:
  void CheckAddress(const std::string& flag, const std::string& address) const {
    if (const Address parts(address); parts.host.empty() || !parts.port) {
      throw UsageError(flag + " " + address + " is not HOST:PORT, such as " + kDefaultAddress);
    }
    if (insecure_ || IsLoopback(address) || options_.access.is_safe_on_a_network()) return;
    throw UsageError(address +
                     " is not a loopback address, and anyone who can reach it could read and "
                     "delete captures; pass --tls-cert and --tls-key with --tokens or --client-ca, "
                     "or --insecure if the network is trusted");
  }

  std::string log_format_ = "text";
  ServerOptions options_{.data_dir = "hangar-data", .listen = kDefaultAddress};
  bool insecure_ = false;
};

}  // namespace

std::unique_ptr<Command> ServeCommand() { return std::make_unique<Serve>(); }

}  // namespace hangar
