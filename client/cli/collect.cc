#include <filesystem>
#include <future>
#include <set>

#include "client/cli/commands.h"
#include "client/cli/upload_command.h"
#include "client/worker.h"
#include "service/names.h"

namespace hangar {
namespace {

namespace fs = std::filesystem;

class Collect : public UploadCommand {
 public:
  void Declare(Arguments& arguments) override {
    arguments.Texts("WORKER", workers_, "Each as HOST:PORT, where it called start_server");
    arguments.Duration("--duration", duration_, "How long to profile; by default 2s");
    arguments.Flag("--python", python_calls_, "Record Python calls too, which slows the job");
    DeclareUpload(arguments, "The capture's id; by default made from the time");
  }

  int Run() override {
    CheckGivenName(id_);
    if (duration_.count() <= 0)
      throw UsageError("--duration must be at least 1ms, and have its unit, as in 2s");
    // The workers are not disturbed for a server that is away.
    Ask<v1::ListCapturesResponse>(v1::ListCapturesRequest(), 1);
    const std::string session = UniqueFileName("collect");
    const fs::path folder = fs::temp_directory_path() / ("hangar-" + session);
    fs::create_directory(folder);
    fs::permissions(folder, fs::perms::owner_all);
    // Time for each to get its request, so that all start together.
    const ProfileOptions options{session,
                                 std::chrono::system_clock::now() + std::chrono::milliseconds(500),
                                 duration_, python_calls_};
    std::map<std::string, std::future<HostFile>> profiles;
    for (const std::string& worker : std::set(workers_.begin(), workers_.end())) {
      profiles[worker] =
          std::async(std::launch::async, [=] { return Profile(worker, options, folder); });
    }
    int status = 0;
    for (auto& [worker, profile] : profiles) {
      HostFile file;
      try {
        file = profile.get();
        PushFile(id_.empty() ? session : id_, file, /*replace=*/false);
        fs::remove(file.path);
      } catch (const Error& error) {
        PrintError(absl::StrCat(worker, ": ", error.what(),
                                file.path.empty() ? "" : "; its capture is kept in ", file.path));
        status = 1;
      }
    }
    std::error_code not_empty;
    fs::remove(folder, not_empty);
    return status;
  }

 private:
  static HostFile Profile(const std::string& worker, const ProfileOptions& options,
                          const fs::path& folder) {
    const absl::StatusOr<std::string> space = ProfileWorker(worker, options);
    Require(space.status());
    const std::string host = IsValidName(worker) ? worker : SafeFileName(worker);
    const File file = File::Create(folder / (host + ".xplane.pb"));
    file.Write(0, *space);
    return {host, file.path()};
  }

  std::vector<std::string> workers_;
  std::chrono::milliseconds duration_ = ProfileOptions().duration;
  bool python_calls_ = false;
};

}  // namespace

std::unique_ptr<Command> CollectCommand() { return std::make_unique<Collect>(); }

}  // namespace hangar
