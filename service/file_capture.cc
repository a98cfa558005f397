#include "service/file_capture.h"

#include <filesystem>

#include "service/analyse.h"
#include "storage/parsed_cache.h"
#include "storage/record_set.h"

namespace hangar {
namespace {

class FileRecords : public RecordSource, public RecordSink {
 public:
  explicit FileRecords(const std::string& path) : path_(path), uploaded_(File::Open(path)) {}

  const File& uploaded() const { return uploaded_; }
  void set_plain(std::shared_ptr<const File> plain) { plain_ = std::move(plain); }

  void Put(RecordKey key, std::string value) override { records_.Put(key, std::move(value)); }
  void Remember(RecordKey key, const Parsed& parsed) override {
    Memoise(key, [&] { return parsed; });
  }
  bool never_forgets() const override { return true; }

  Record Get(RecordKey key) const override {
    const std::string* value = records_.Find(key);
    if (value == nullptr)
      Fail(Code::kInternal, "record ", static_cast<int>(key.kind), " of ", path_, " was not made");
    return {*value};
  }
  std::string ReadOriginal(Copy copy, ByteRange range) const override {
    std::string bytes;
    (copy == Copy::kPlain ? *plain_ : uploaded_).Read(range, bytes);
    return bytes;
  }
  std::shared_ptr<const void> Memoise(RecordKey key,
                                      absl::FunctionRef<Parsed()> parse) const override {
    return cache_.Get(0, key, parse);
  }

 private:
  std::string path_;
  File uploaded_;
  std::shared_ptr<const File> plain_;
  RecordSet records_;
  mutable ParsedCache cache_{SIZE_MAX};
};

struct Analysed {
  stored::HostEntry entry;
  std::shared_ptr<FileRecords> records;
};

Analysed AnalyseFile(const HostFile& file, const Needs& needs, const FileOptions& options,
                     const Job& job) {
  Analysed host{.records = std::make_shared<FileRecords>(file.path)};
  const MappedFile input(host.records->uploaded(), /*bounded=*/false);
  const UnpackOptions unpack{options.allow_partial, std::filesystem::temp_directory_path()};
  PassHooks hooks;
  AddDebugging(options.debug, file.host, hooks);
  try {
    const PlainSpace space(input, unpack, job);
    host.records->set_plain(space.made_file());
    host.entry = AnalyseHost(space, needs, hooks, *host.records, job);
  } catch (const Error& error) {
    Fail(error.code(), file.path, ": ", error.what());
  }
  host.entry.set_name(file.host);
  return host;
}

}  // namespace

CaptureSnapshot AnalyseFiles(const std::string& id, const std::vector<HostFile>& files,
                             const Needs& needs, const FileOptions& options, const Job& job) {
  // Small files go side by side. A large one has all threads, and the memory, to itself.
  constexpr int64_t kBatchBytes = 32 << 20;
  std::vector<Analysed> hosts(files.size());
  for (size_t begin = 0, end = 1; begin < files.size(); begin = end++) {
    const auto size_of = [&](size_t file) { return File::Open(files[file].path).Size(); };
    for (int64_t bytes = size_of(begin);
         end < files.size() && (bytes += size_of(end)) <= kBatchBytes;)
      ++end;
    job.ForEach(end - begin, [&](size_t i) {
      hosts[begin + i] = AnalyseFile(files[begin + i], needs, options, job);
    });
  }
  CaptureSnapshot capture;
  capture.entry.set_id(id);
  for (Analysed& host : hosts) capture.SetHost(std::move(host.entry), std::move(host.records));
  return capture;
}

}  // namespace hangar
