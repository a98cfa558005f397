#include "client/cli/pusher.h"

#include <unistd.h>

#include <atomic>
#include <deque>
#include <filesystem>
#include <future>
#include <iostream>

#include "absl/strings/str_format.h"
#include "analysis/reports/figures.h"

namespace hangar {
namespace {

// Enough for one to be sent while others are analysed or synced.
constexpr size_t kAtOnce = 4;

class Transfer {
 public:
  Transfer(const Client& client, v1::UploadCaptureRequest header, const HostFile& file)
      : file_(file) {
    header.set_host(file.host);
    outcome_ = std::async(std::launch::async, [this, &client, header = std::move(header)] {
      return client.Upload(header, file_.path, [this](int64_t sent) { sent_ = sent; });
    });
  }

  PushOutcome Wait(bool on_terminal) {
    constexpr const char* kWipe = "\r\x1b[K";
    std::error_code not_regular;
    const auto size = static_cast<int64_t>(std::filesystem::file_size(file_.path, not_regular));
    for (bool done = !on_terminal; !done;) {
      done = outcome_.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
      const int64_t sent = sent_;
      std::cerr << absl::StrFormat("%s%s %3.0f%% of %s %s%s", kWipe, Printable(file_.host, 30),
                                   100 * std::max(0.0, Share(sent, size)),
                                   FormatBytes(static_cast<double>(std::max(size, sent))),
                                   Bar(Share(sent, size), 20), sent == size ? " analysing" : "");
    }
    if (on_terminal) std::cerr << kWipe;
    return outcome_.get();
  }

 private:
  const HostFile& file_;
  std::atomic<int64_t> sent_ = 0;
  std::future<PushOutcome> outcome_;
};

}  // namespace

void PushHosts(const Client& client, const v1::UploadCaptureRequest& header,
               std::span<const HostFile> files,
               absl::FunctionRef<void(const HostFile&, const PushOutcome&)> report) {
  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  std::deque<Transfer> running;
  for (size_t done = 0; done < files.size(); ++done) {
    while (running.size() < std::min(kAtOnce, files.size() - done))
      running.emplace_back(client, header, files[done + running.size()]);
    report(files[done], running.front().Wait(on_terminal));
    running.pop_front();
  }
}

}  // namespace hangar
