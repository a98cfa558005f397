#include <filesystem>

#include "client/cli/commands.h"
#include "client/cli/debug_arguments.h"
#include "client/cli/runs.h"
#include "client/cli/upload_command.h"

namespace hangar {
namespace {

class Push : public UploadCommand {
 public:
  void Declare(Arguments& arguments) override {
    arguments.Texts("PATH", paths_,
                    "Files, run folders or log directories; each run becomes one capture");
    arguments.Text("--host", host_, "The host's name, for one file; by default the file's name");
    arguments.Flag("--replace", replace_, "Replace a host that is stored with other bytes");
    DeclareAllowPartial(arguments, allow_partial_);
    DeclareUpload(arguments, "The capture's id; by default the run's name and a digest");
  }

  int Run() override {
    int status = 0;
    // One bad file does not keep the others out.
    const auto refused = [&](const HostFile& file, const absl::Status& failure) {
      if (absl::IsUnavailable(failure)) Require(failure);
      PrintError(absl::StrCat(file.path, ": ", failure.message()));
      status = 1;
    };
    for (const RunFiles& run : PlanRuns())
      PushFiles(id_.empty() ? run.DefaultId() : id_, run.files, replace_, refused);
    return status;
  }

 private:
  std::vector<RunFiles> PlanRuns() const {
    CheckGivenName(id_);
    CheckGivenName(host_);
    std::vector<RunFiles> runs;
    for (const std::string& path : paths_)
      std::ranges::move(FindRuns(path), std::back_inserter(runs));
    if (!host_.empty()) {
      if (runs.size() > 1 || runs.front().files.size() > 1)
        throw UsageError("--host names one file, but there are several");
      runs.front().files.front().host = host_;
    }
    if (!id_.empty()) CheckOneRun(runs);
    return runs;
  }

  // Files may come from anywhere, but two folders are two runs.
  void CheckOneRun(const std::vector<RunFiles>& runs) const {
    const RunFiles* folder = nullptr;
    std::map<std::string, std::string> paths;
    for (const RunFiles& run : runs) {
      if (std::filesystem::is_directory(run.path)) {
        if (folder != nullptr && folder->path != run.path) {
          throw UsageError(
              absl::StrCat("--id would merge two runs, ", folder->path, " and ", run.path,
                           "; leave it out, or push each with the same --id if they are one"));
        }
        folder = &run;
      }
      for (const auto& [host, path] : run.files) {
        const std::string& first = paths.try_emplace(host, path).first->second;
        if (first != path)
          throw UsageError(absl::StrCat(first, " and ", path, " would both be host ", host, " of ",
                                        id_, "; push each with its own --host"));
      }
    }
  }

  std::vector<std::string> paths_;
  std::string host_;
  bool replace_ = false;
};

}  // namespace

std::unique_ptr<Command> PushCommand() { return std::make_unique<Push>(); }

}  // namespace hangar
