#include "client/cli/remote_command.h"

#include <sys/resource.h>

#include <filesystem>

#include "absl/strings/ascii.h"
#include "client/cli/debug_arguments.h"
#include "client/cli/runs.h"
#include "service/access.h"
#include "service/names.h"
#include "service/queries.h"

namespace hangar {

void Require(const absl::Status& status) {
  if (!status.ok()) Fail(status.code(), status.message());
}

void RemoteCommand::Declare(Arguments& arguments) {
  arguments.Aside("Reaching a server", [&] {
    arguments.Text("--server", server_,
                   absl::StrCat("The server, as HOST:PORT; by default ", kDefaultAddress),
                   "HANGAR_SERVER");
    arguments.Flag("--tls", credentials_.tls, "Use TLS, with the system's authorities",
                   "HANGAR_TLS");
    arguments.Text("--server-ca", credentials_.server_ca, "Use TLS, and trust this authority",
                   "HANGAR_SERVER_CA");
    arguments.Text("--client-cert", credentials_.client_cert, "The certificate to show the server",
                   "HANGAR_CLIENT_CERT");
    arguments.Text("--client-key", credentials_.client_key, "Its key", "HANGAR_CLIENT_KEY");
    arguments.Text("--token-file", credentials_.token,
                   "A file that holds the token; by default HANGAR_TOKEN holds it",
                   "HANGAR_TOKEN_FILE");
  });
  arguments.Flag("--json", json_, "Print the reply in protobuf's JSON form, with its pages joined");
}

const Client& RemoteCommand::client() {
  if (client_) return *client_;
  if (credentials_.client_cert.empty() != credentials_.client_key.empty())
    throw UsageError("--client-cert and --client-key go together");
  Credentials read = credentials_;
  for (std::string* text : {&read.server_ca, &read.client_cert, &read.client_key, &read.token}) {
    if (!text->empty()) *text = ReadTextFile(*text);
  }
  if (const char* token = std::getenv("HANGAR_TOKEN"); token != nullptr && read.token.empty())
    read.token = token;
  absl::StripAsciiWhitespace(&read.token);
  return client_.emplace(names_server() ? server_ : kDefaultAddress, read);
}

void RemoteCommand::Call(const google::protobuf::Message& request,
                         google::protobuf::Message& response) {
  Require(client().Call(request, response));
}

void ReportCommand::DeclareCapture(Arguments& arguments, const std::string& name) {
  arguments.Text(name, capture_, "A capture's id, or the path of a file or run folder");
  arguments.Aside("Reading a path", [&] {
    DeclareAllowPartial(arguments, file_options_.allow_partial);
    DeclareDumps(arguments, file_options_.debug);
  });
  RemoteCommand::Declare(arguments);
}

void ReportCommand::Declare(Arguments& arguments) {
  DeclareCapture(arguments, "CAPTURE");
  arguments.Texts("--host", hosts_, "Only this host; may be repeated");
}

void ReportCommand::DeclareLimit(Arguments& arguments, int usual) {
  usual_limit_ = usual;
  arguments.Count("--limit", limit_,
                  absl::StrCat("The most rows, or 0 for all; by default ", usual,
                               " in a table, and otherwise all"));
}

void ReportCommand::PrintRest(int64_t shown, int64_t total) {
  if (total > shown)
    PrintLine(absl::StrCat("… and ", FormatInteger(total - shown), " more; --limit 0 shows all"));
}

// A bare name may be both an id and a folder. Naming a server settles it.
bool ReportCommand::ReadsFiles(const std::string& name) const {
  if (!IsValidName(name) || std::filesystem::is_regular_file(name) || name == "." || name == "..")
    return true;
  return !names_server() && (std::filesystem::is_directory(name) || !FilesWithPrefix(name).empty());
}

CaptureSnapshot ReportCommand::ReadFiles(const std::string& path, const Needs& needs) const {
  const std::vector<RunFiles> runs = FindRuns(path);
  if (runs.size() > 1)
    throw UsageError(
        absl::StrCat(path, " holds ", runs.size(), " runs; name one, such as ", runs.back().path));
  // Each host's file stays open, and there may be more than the usual limit.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  return AnalyseFiles(ToUtf8(path), runs.front().files, needs, file_options_, Job());
}

void ReportCommand::Call(const google::protobuf::Message& request,
                         google::protobuf::Message& response) {
  if (!files_ && !ReadsFiles(capture_)) {
    const absl::Status status = client().Call(request, response);
    if (!status.ok() && std::filesystem::is_directory(capture_))
      Fail(status.code(), status.message(), "; to read the folder of that name, write ./",
           capture_);
    return Require(status);
  }
  if (!files_) files_ = ReadFiles(capture_, NeedsOf(request));
  Answer(*files_, request, response, Job());
}

}  // namespace hangar
