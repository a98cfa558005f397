// What the commands that push files have in common.
#pragma once

#include <span>

#include "client/cli/remote_command.h"

namespace hangar {

// Has --id and --label.
class UploadCommand : public RemoteCommand {
 protected:
  void DeclareUpload(Arguments& arguments, const std::string& id_help);
  // Throws UsageError unless it is empty, or fit for an id or a host.
  static void CheckGivenName(const std::string& name);
  // Prints each acknowledgement, and tells `refused` of the other files.
  void PushFiles(const std::string& id, std::span<const HostFile> files, bool replace,
                 absl::FunctionRef<void(const HostFile&, const absl::Status&)> refused);
  // Throws Error if it is refused.
  void PushFile(const std::string& id, const HostFile& file, bool replace);

  std::string id_;
  bool allow_partial_ = false;

 private:
  std::map<std::string, std::string> labels_;
};

}  // namespace hangar
