// Uploads files for a person who watches.
#pragma once

#include <span>

#include "client/cli/runs.h"
#include "client/client.h"

namespace hangar {

using PushOutcome = absl::StatusOr<v1::UploadCaptureResponse>;

// Uploads each file as a host of the capture that `header` names, a few at once, with progress on
// a terminal. Calls `report` with each outcome, in order. If that throws, no further file starts.
void PushHosts(const Client& client, const v1::UploadCaptureRequest& header,
               std::span<const HostFile> files,
               absl::FunctionRef<void(const HostFile&, const PushOutcome&)> report);

}  // namespace hangar
