#include <fcntl.h>
#include <xxhash.h>

#include <csignal>
#include <filesystem>
#include <iostream>
#include <set>
#include <thread>

#include "client/cli/commands.h"
#include "client/cli/runs.h"
#include "client/cli/upload_command.h"
#include "client/cli/watch_state.h"

namespace hangar {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kLongestBackoff(30'000);

std::string VersionOf(const std::string& path) {
  return absl::StrCat(fs::file_size(path), "@",
                      fs::last_write_time(path).time_since_epoch().count());
}

// The system grants no read lease on a file that is open for writing. Only its owner may ask.
bool IsOpenForWriting(const std::string& path) {
  return fcntl(File::Open(path).descriptor(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

// Trying the same bytes again would not help.
bool IsFinal(Code code) {
  return code == Code::kInvalidArgument || code == Code::kUnimplemented ||
         code == Code::kAlreadyExists || code == Code::kFailedPrecondition;
}

class Watch : public UploadCommand {
 public:
  void Declare(Arguments& arguments) override {
    arguments.Text("LOGDIR", logdir_, "Where the profiler writes; it need not exist yet");
    DeclareUpload(arguments,
                  "Each host's first capture joins this id, its second ID-2, and so on; by default "
                  "each run has its own");
    arguments.Text("--host", host_, "This worker's name; by default each file's name");
    arguments.Duration("--settle", settle_, "How long a file must stay unchanged; by default 2s");
    arguments.Text("--state", state_path_,
                   "The file that lists what was pushed; by default under ~/.local/state/hangar");
    arguments.Flag("--delete", delete_, "Delete each file once the server has acknowledged it");
    arguments.Flag("--once", once_, "Stop once all that is there is pushed or refused");
  }

  int Run() override {
    CheckGivenName(id_);
    CheckGivenName(host_);
    // A writer that opens a file while it is asked about sends this.
    std::signal(SIGIO, SIG_IGN);
    // Every step can be done again, so it may stop at any moment.
    for (const int stop : {SIGINT, SIGTERM}) std::signal(stop, [](int) { std::_Exit(0); });
    logdir_ = fs::weakly_canonical(fs::absolute(logdir_));
    WatchState state(state_path_.empty() ? DefaultStatePath() : state_path_);
    while (Scan(state) || !once_)
      std::this_thread::sleep_for(std::clamp(settle_ / 2, milliseconds(20), milliseconds(1000)));
    return std::ranges::any_of(pending_, [](const auto& each) { return each.second.refused; }) ? 1
                                                                                               : 0;
  }

 private:
  struct Pending {
    std::string version;
    Clock::time_point due;
    milliseconds backoff{250};
    bool refused = false;
  };

  std::string DefaultStatePath() const {
    const char* states = std::getenv("XDG_STATE_HOME");
    const char* home = std::getenv("HOME");
    if (states == nullptr && home == nullptr)
      throw UsageError("there is no home folder for the state; name a file with --state");
    const std::string identity = absl::StrCat(logdir_, "\n", server(), "\n", id_);
    return absl::StrCat(states != nullptr ? states : absl::StrCat(home, "/.local/state"),
                        "/hangar/watch-", absl::Hex(XXH3_64bits(identity.data(), identity.size())));
  }

  // Returns whether any file still waits.
  bool Scan(WatchState& state) {
    std::vector<RunFiles> runs;
    try {
      runs = FindRuns(logdir_, [&](const std::string& note) { Note(note); });
    } catch (const std::exception& error) {
      Note(error.what());
    }
    bool waiting = false;
    for (const RunFiles& run : runs) {
      for (const HostFile& file : run.files) {
        try {
          waiting |= Advance(run, file, state);
        } catch (const std::exception& error) {
          Note(error.what());
        }
      }
    }
    return waiting;
  }

  bool Advance(const RunFiles& run, const HostFile& file, WatchState& state) {
    const std::string version = VersionOf(file.path);
    const WatchState::Push* earlier = state.Find(file.path);
    if (earlier != nullptr && earlier->version == version && !delete_) return false;
    Pending& pending = pending_[file.path];
    if (pending.version != version) pending = {version, Clock::now() + settle_};
    if (pending.refused) return false;
    if (Clock::now() < pending.due || IsOpenForWriting(file.path)) return true;
    try {
      state.Add(file.path,
                {version, Push(run, {host_.empty() ? file.host : host_, file.path}, earlier)});
    } catch (const Error& error) {
      pending.refused = IsFinal(error.code());
      pending.backoff = std::min(2 * pending.backoff, kLongestBackoff);
      pending.due = Clock::now() + pending.backoff;
      PrintError(absl::StrCat(
          file.path, ": ", error.what(),
          pending.refused ? "; it is tried again if it changes" : "; it is tried again soon"));
      return !pending.refused;
    }
    std::cout.flush();
    pending_.erase(file.path);
    if (delete_ && VersionOf(file.path) == version) fs::remove(file.path);
    return false;
  }

  // Returns the capture's id.
  std::string Push(const RunFiles& run, const HostFile& file, const WatchState::Push* earlier) {
    // A file that grew after it was pushed takes its own place. One that was deleted is a new
    // capture.
    if (earlier != nullptr && !delete_) {
      PushFile(earlier->capture_id, file, /*replace=*/true);
      return earlier->capture_id;
    }
    // Outside a profiler's run folder, nothing says that two files are of one run.
    const std::string first = !id_.empty() ? id_
                              : run.is_profiler_folder
                                  ? run.DefaultId()
                                  : RunFiles{file.path, false, {file}}.DefaultId();
    for (int turn = 1;; ++turn) {
      std::string id = turn == 1 ? first : absl::StrCat(first, "-", turn);
      try {
        PushFile(id, file, /*replace=*/false);
        return id;
      } catch (const Error& error) {
        if (error.code() != Code::kAlreadyExists) throw;
      }
    }
  }

  // Says each thing once.
  void Note(const std::string& text) {
    if (noted_.insert(text).second) PrintError(text);
  }

  std::string logdir_;
  std::string host_;
  milliseconds settle_{2000};
  std::string state_path_;
  bool delete_ = false;
  bool once_ = false;
  std::map<std::string, Pending> pending_;
  std::set<std::string> noted_;
};

}  // namespace

std::unique_ptr<Command> WatchCommand() { return std::make_unique<Watch>(); }

}  // namespace hangar
