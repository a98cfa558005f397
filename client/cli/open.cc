#include <spawn.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>

#include "absl/cleanup/cleanup.h"
#include "client/cli/commands.h"
#include "client/cli/debug_arguments.h"
#include "client/cli/pusher.h"
#include "client/cli/remote_command.h"
#include "client/cli/runs.h"
#include "client/cli/stop_signals.h"
#include "service/names.h"
#include "service/server.h"

namespace hangar {
namespace {

namespace fs = std::filesystem;

// The URL is printed too, so a machine with no browser loses nothing.
void StartBrowser(std::string url) {
  std::string program = "xdg-open";
  const std::array<char*, 3> argv = {program.data(), url.data(), nullptr};
  // It must not inherit the blocked signals, nor end with this command.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
  posix_spawnp(nullptr, argv[0], nullptr, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
}

class Open : public Command {
 public:
  void Declare(Arguments& arguments) override {
    arguments.Text("PATH", path_, "A file, a run folder or a log directory");
    arguments.Count("--port", port_,
                    "The port on loopback, as for an SSH tunnel; by default a free one");
    arguments.Flag("--no-browser", no_browser_, "Only print the address");
    DeclareAllowPartial(arguments, allow_partial_);
  }

  int Run() override {
    const std::vector<RunFiles> runs = FindRuns(path_);
    const StopSignals stops;
    const fs::path folder = fs::temp_directory_path() / UniqueFileName("hangar-open");
    const absl::Cleanup remove = [&] {
      std::error_code ignored;
      fs::remove_all(folder, ignored);
    };
    const Server server({.data_dir = folder,
                         .listen = "127.0.0.1:0",
                         .http_listen = absl::StrCat("127.0.0.1:", port_)});
    if (!PushAll(runs, Client(server.address()))) return 1;
    const std::string url =
        absl::StrCat(server.http_url(),
                     runs.size() == 1 ? "/#/summary?capture=" + runs.front().DefaultId() : "/");
    std::cout << url << '\n' << std::flush;
    std::cerr << "Press Ctrl+C to stop. Nothing is kept.\n";
    if (!no_browser_) StartBrowser(url);
    stops.Wait();
    return 0;
  }

 private:
  // Names each file that is refused. False if all are.
  bool PushAll(const std::vector<RunFiles>& runs, const Client& client) const {
    bool any = false;
    v1::UploadCaptureRequest header;
    header.set_allow_partial(allow_partial_);
    for (const RunFiles& run : runs) {
      header.set_capture_id(run.DefaultId());
      PushHosts(client, header, run.files, [&](const HostFile& file, const PushOutcome& outcome) {
        if (!outcome.ok()) PrintError(absl::StrCat(file.path, ": ", outcome.status().message()));
        any |= outcome.ok();
      });
    }
    return any;
  }

  std::string path_;
  int port_ = 0;
  bool no_browser_ = false;
  bool allow_partial_ = false;
};

}  // namespace

std::unique_ptr<Command> OpenCommand() { return std::make_unique<Open>(); }

}  // namespace hangar
