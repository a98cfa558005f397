#include "client/cli/runs.h"

#include <unistd.h>
#include <xxhash.h>

#include <filesystem>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "analysis/formats/plain_space.h"
#include "service/names.h"

namespace hangar {
namespace {

namespace fs = std::filesystem;

// The name without its form's suffix. Absent if it has none of the forms.
std::optional<string_view> WithoutForm(string_view name) {
  absl::ConsumeSuffix(&name, ".gz");
  for (const string_view form : kFormSuffixes) {
    if (absl::ConsumeSuffix(&name, form)) return name;
  }
  return std::nullopt;
}

// Writers leave an older form in place, so the newest is the one that was meant.
std::string ChooseForm(std::vector<std::string> paths, const Note& note) {
  std::ranges::sort(paths, {}, [](const std::string& path) {
    std::error_code dangling;
    return std::tuple(-fs::last_write_time(path, dangling).time_since_epoch().count(),
                      !path.ends_with(".pb"), path);
  });
  for (const std::string& other : absl::MakeConstSpan(paths).subspan(1)) {
    note(absl::StrCat("taking ", paths.front(), " and not ", other, ", which is no newer"));
  }
  return paths.front();
}

std::string Digest(string_view text) {
  return absl::StrFormat("%010x", XXH3_64bits(text.data(), text.size()) >> 24);
}

std::string HostOf(const fs::path& file) {
  const std::string file_name = file.filename();
  const string_view stem = absl::StripSuffix(WithoutForm(file_name).value_or(file_name), ".xplane");
  // The digest keeps names apart that differ only in what is replaced.
  return IsValidName(stem)
             ? std::string(stem)
             : absl::StrCat(stem.empty() ? "host" : SafeFileName(stem), "-", Digest(stem));
}

bool IsCapture(const fs::path& file) {
  const std::string name = file.filename();
  // macOS leaves "._name" beside each file that it copies to a foreign disk or an archive.
  if (absl::StartsWith(name, "._")) return false;
  return absl::EndsWith(WithoutForm(name).value_or(""), ".xplane");
}

RunFiles RunIn(const fs::path& folder) {
  const fs::path real = fs::canonical(folder.empty() ? "." : folder);
  return {real, real.parent_path().filename() == "profile" &&
                    real.parent_path().parent_path().filename() == "plugins"};
}

// A capture's size and its two ends, which hold its start time, tell it from any other.
std::string Fingerprint(const std::string& path) {
  if (!fs::is_regular_file(path))
    throw Error(Code::kInvalidArgument, path + " is not a plain file, so it needs --id");
  const File file = File::Open(path);
  const int64_t size = file.Size();
  const int64_t sample = std::min<int64_t>(size, 64 << 10);
  std::string head;
  std::string tail;
  file.Read({0, sample}, head);
  file.Read({size - sample, size}, tail);
  return absl::StrCat(size, Digest(head), Digest(tail));
}

}  // namespace

std::string RunFiles::DefaultId() const {
  std::string identity;
  if (is_profiler_folder) {
    // Runs are named by the second, so two machines or log directories can have the same one.
    std::array<char, 256> machine{};
    gethostname(machine.data(), machine.size() - 1);
    identity = absl::StrCat(machine.data(), ":", path);
  }
  for (const HostFile& file : files) {
    if (!is_profiler_folder) absl::StrAppend(&identity, file.host, "/", Fingerprint(file.path));
  }
  return absl::StrCat(SafeFileName(fs::is_directory(path) ? fs::path(path).filename().string()
                                                          : files.front().host),
                      "-", Digest(identity));
}

std::vector<std::string> FilesWithPrefix(const std::string& prefix) {
  std::vector<std::string> paths;
  for (const string_view middle : {"", ".xplane"}) {
    for (const string_view form : kFormSuffixes) {
      for (const string_view end : {"", ".gz"}) {
        std::string path = absl::StrCat(prefix, middle, form, end);
        if (std::error_code too_long; fs::is_regular_file(path, too_long))
          paths.push_back(std::move(path));
      }
    }
  }
  return paths;
}

std::vector<RunFiles> FindRuns(const std::string& given, const Note& note) {
  const std::vector<std::string> forms =
      fs::exists(given) ? std::vector{given} : FilesWithPrefix(given);
  if (forms.empty()) Fail(Code::kNotFound, "there is no file or folder ", given);
  const std::string path = ChooseForm(forms, note);
  if (!fs::is_directory(path)) {
    RunFiles run = RunIn(fs::path(path).parent_path());
    if (!run.is_profiler_folder) run.path = path;
    run.files = {{HostOf(path), path}};
    return {run};
  }
  // By folder and host, the paths of its forms.
  std::map<fs::path, std::map<std::string, std::vector<std::string>>> folders;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(path, fs::directory_options::follow_directory_symlink)) {
    if (entry.is_directory() || !IsCapture(entry.path())) continue;
    // A link such as "latest" names a run that is already there.
    std::vector<std::string>& paths =
        folders[fs::canonical(entry.path().parent_path())][HostOf(entry.path())];
    const auto same_name = [&](const fs::path& other) {
      return other.filename() == entry.path().filename();
    };
    if (std::ranges::none_of(paths, same_name)) paths.push_back(entry.path());
  }
  if (folders.empty())
    Fail(Code::kNotFound, "there is no *.xplane.pb under ", path,
         "; profilers write them to <logdir>/plugins/profile/<run>/");
  std::vector<RunFiles> runs;
  for (const auto& [folder, hosts] : folders) {
    RunFiles& run = runs.emplace_back(RunIn(folder));
    for (const auto& [host, paths] : hosts) run.files.push_back({host, ChooseForm(paths, note)});
  }
  return runs;
}

}  // namespace hangar
