#include "client/cli/upload_command.h"

#include "client/cli/pusher.h"
#include "service/names.h"

namespace hangar {
void UploadCommand::DeclareUpload(Arguments& arguments, const std::string& id_help) {
  arguments.Text("--id", id_, id_help);
  arguments.Labels(labels_, "A label for the capture; may be repeated");
  RemoteCommand::Declare(arguments);
}

void UploadCommand::CheckGivenName(const std::string& name) {
  if (!name.empty() && !IsValidName(name))
    throw UsageError(Quoted(name) + " is not 1 to 200 letters, digits and ._-:");
}

void UploadCommand::PushFiles(
    const std::string& id, std::span<const HostFile> files, bool replace,
    absl::FunctionRef<void(const HostFile&, const absl::Status&)> refused) {
  v1::UploadCaptureRequest header;
  header.set_capture_id(id);
  header.mutable_labels()->insert(labels_.begin(), labels_.end());
  header.set_replace(replace);
  header.set_allow_partial(allow_partial_);
  PushHosts(client(), header, files, [&](const HostFile& file, const PushOutcome& response) {
    if (!response.ok()) return refused(file, response.status());
    if (json()) return PrintJson(*response);
    PrintLine(absl::StrCat(response->capture_id(), "  ", response->host(), "  ",
                           FormatInteger(response->source_event_count()), " events",
                           response->already_stored() ? "  (already stored)" : ""));
    PrintDiagnostics(response->diagnostics());
  });
}

void UploadCommand::PushFile(const std::string& id, const HostFile& file, bool replace) {
  PushFiles(id, {&file, 1}, replace,
            [](const HostFile&, const absl::Status& status) { Require(status); });
}

}  // namespace hangar
