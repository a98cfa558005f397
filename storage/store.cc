#include "storage/store.h"

#include <malloc.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <filesystem>

#include "absl/container/flat_hash_set.h"
#include "absl/time/clock.h"
#include "storage/original.h"

namespace hangar {
namespace {

// Records up to this size ride in the catalog's write. A table of their own would cost three more
// syncs.
constexpr size_t kSmallHostBytes = size_t{1} << 20;

}  // namespace

// One generation. When the last holder of a retired one lets go, it becomes garbage.
class Store::Host : public StoredHost {
 public:
  Host(Store& store, Generation generation, bool retired)
      : store_(store), generation_(generation), retired_(retired) {}
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() override {
    if (retired_) store_.QueueGarbage(generation_);
  }

  Generation generation() const { return generation_; }
  void set_retired(bool retired) { retired_ = retired; }

  Record Get(RecordKey key) const override { return store_.database_.Get(generation_, key); }
  void ForEachRecord(bool from_disk, VisitRecord visit) const override {
    store_.database_.ForEachRecord(generation_, from_disk, visit);
  }
  File OpenOriginal(Copy copy) const override {
    const std::string path = store_.directory_.original(generation_, copy);
    if (!std::filesystem::exists(path))
      Fail(Code::kDataLoss, path, " is gone; delete the capture and push it again");
    return File::Open(path);
  }
  std::string ReadOriginal(Copy copy, ByteRange range) const override {
    return ReadOriginalRange(OpenOriginal(copy),
                             Get({RecordKind::kFrames, static_cast<uint8_t>(copy)}).bytes, range);
  }
  std::shared_ptr<const void> Memoise(RecordKey key,
                                      absl::FunctionRef<Parsed()> parse) const override {
    return store_.cache_.Get(generation_, key, parse);
  }

 private:
  Store& store_;
  Generation generation_;
  std::atomic<bool> retired_;
};

Store::Draft::Draft(Store& store)
    : store_(store),
      host_(std::make_shared<Host>(store, store.NewGeneration(), /*retired=*/true)),
      spool_(File::Create(absl::StrCat(store.directory_.scratch(), "/", generation(), ".spool"))),
      original_(*spool_, store.directory_.original(generation(), Copy::kUploaded)),
      records_(store.directory_.scratch(), 2 * kSmallHostBytes) {}

Store::Draft::~Draft() {
  if (spool_) unlink(spool_->path().c_str());
}

Generation Store::Draft::generation() const { return host_->generation(); }
std::shared_ptr<RecordSource> Store::Draft::source() const { return host_; }

void Store::Draft::Append(string_view bytes) {
  store_.directory_.CheckRoom();
  spool_->Write(size_, bytes);
  original_.Extend(size_ += std::ssize(bytes), /*whole=*/false);
}

const MappedFile& Store::Draft::Seal() {
  original_.Extend(size_, /*whole=*/true);
  // Gives back what receiving took, before analysis takes more.
  malloc_trim(0);
  return input_.emplace(*spool_, /*bounded=*/true);
}

void Store::Draft::KeepPlain(std::shared_ptr<const File> plain) {
  plain_ = std::move(plain);
  plain_writer_.emplace(*plain_, store_.directory_.original(generation(), Copy::kPlain))
      .Extend(plain_->Size(), /*whole=*/true);
}

void Store::Draft::Put(RecordKey key, std::string value) {
  stored_bytes_ += std::ssize(value);
  if (key.kind != RecordKind::kBlock) return records_.Put(key, std::move(value));
  if (table_ != nullptr) return table_->Put(key, value);
  block_bytes_ += blocks_.emplace_back(key, std::move(value)).second.size();
  if (block_bytes_ > kSmallHostBytes) OpenTable();
}

void Store::Draft::Remember(RecordKey key, const Parsed& parsed) {
  host_->Memoise(key, [&] { return parsed; });
}

void Store::Draft::OpenTable() {
  table_ = store_.NewTable(generation());
  for (const auto& [key, value] : std::exchange(blocks_, {})) table_->Put(key, value);
}

void Store::Draft::Finish(const Job& job) {
  records_.Put({RecordKind::kFrames}, original_.Finish(job));
  if (plain_writer_)
    records_.Put({RecordKind::kFrames, static_cast<uint8_t>(Copy::kPlain)},
                 plain_writer_->Finish(job));
  stored_bytes_ += original_.stored_bytes() + (plain_writer_ ? plain_writer_->stored_bytes() : 0);
  for (auto& [key, value] : std::exchange(blocks_, {})) records_.Put(key, std::move(value));
  if (table_ == nullptr && records_.spilled()) OpenTable();
  job.Run({
      [&] {
        if (table_ == nullptr) return;
        records_.ForEach([&](RecordKey key, string_view value) { table_->Put(key, value); });
        table_->Ingest();
      },
      [&] {
        original_.Sync();
        if (plain_writer_) plain_writer_->Sync();
        input_.reset();
        unlink(spool_->path().c_str());
        spool_.reset();
      },
  });
}

Store::Store(const std::string& path, Role role)
    : directory_(path, role), database_(directory_.database()) {
  absl::flat_hash_set<Generation> listed;
  database_.ForEachCapture([&](string_view value) {
    auto capture = std::make_shared<CaptureSnapshot>();
    if (!capture->entry.ParseFromArray(value.data(), static_cast<int>(value.size()))) {
      Fail(Code::kDataLoss, "the catalog in ", path, " is damaged; restore it from a backup");
    }
    for (const stored::HostEntry& host : capture->entry.hosts()) {
      capture->records.push_back(
          std::make_shared<Host>(*this, host.generation(), /*retired=*/false));
      listed.insert(host.generation());
      last_generation_ = std::max(last_generation_, host.generation());
    }
    captures_.emplace_hint(captures_.end(), capture->entry.id(), capture);
  });
  for (const Generation generation : directory_.ListOriginals()) {
    last_generation_ = std::max(last_generation_, generation);
    if (!listed.contains(generation)) garbage_.push_back(generation);
  }
  collector_ = std::jthread([this](const std::stop_token& stop) { CollectGarbage(stop); });
}

Store::~Store() = default;

Generation Store::NewGeneration() {
  const std::lock_guard lock(mutex_);
  return last_generation_ = std::max<Generation>(last_generation_ + 1, absl::GetCurrentTimeNanos());
}

std::shared_ptr<const CaptureSnapshot> Store::Find(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = captures_.find(id);
  return found == captures_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<const CaptureSnapshot>> Store::List() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const CaptureSnapshot>> all;
  all.reserve(captures_.size());
  for (const auto& [id, capture] : captures_) all.push_back(capture);
  return all;
}

std::shared_ptr<CaptureSnapshot> Store::NextOf(
    const std::string& id, const std::shared_ptr<const CaptureSnapshot>& current) {
  if (current != nullptr) return std::make_shared<CaptureSnapshot>(*current);
  auto next = std::make_shared<CaptureSnapshot>();
  next->entry.set_id(id);
  next->entry.set_create_unix_ns(absl::GetCurrentTimeNanos());
  return next;
}

void Store::Update(const std::string& id, Draft* draft,
                   absl::FunctionRef<bool(CaptureSnapshot&)> change) {
  const std::lock_guard lock(changing_);
  std::shared_ptr<CaptureSnapshot> next = NextOf(id, Store::Find(id));
  if (!change(*next)) return;
  const bool adds_draft =
      draft != nullptr && std::ranges::count(next->records, draft->source()) > 0;
  // A write that fails may still have reached the log, so from here on only the next start can tell
  // garbage.
  if (adds_draft) draft->host_->set_retired(false);
  const bool rides = adds_draft && draft->table_ == nullptr;
  database_.PutCapture(id, next->entry.SerializeAsString(), rides ? draft->generation() : 0,
                       rides ? &draft->records_ : nullptr);
  Publish(id, std::move(next));
}

std::unique_ptr<Database::Table> Store::NewTable(Generation generation) {
  return database_.NewTable(absl::StrCat(directory_.scratch(), "/", generation, ".sst"),
                            generation);
}

void Store::Adopt(const std::string& id, stored::HostEntry host,
                  absl::FunctionRef<void(Generation, Database::Table&)> fill) {
  const auto records = std::make_shared<Host>(*this, NewGeneration(), /*retired=*/true);
  host.set_generation(records->generation());
  const std::unique_ptr<Database::Table> table = NewTable(records->generation());
  fill(records->generation(), *table);
  File::Open(directory_.originals()).Sync();
  table->Ingest();
  Store::Update(id, nullptr, [&](CaptureSnapshot& capture) {
    records->set_retired(false);
    capture.SetHost(host, records);
    return true;
  });
}

bool Store::Delete(const std::string& id,
                   absl::FunctionRef<bool(const stored::CaptureEntry&)> only_if) {
  const std::lock_guard lock(changing_);
  const std::shared_ptr<const CaptureSnapshot> current = Store::Find(id);
  if (current == nullptr || !only_if(current->entry)) return false;
  database_.DeleteCapture(id);
  Publish(id, nullptr);
  return true;
}

void Store::Publish(const std::string& id, std::shared_ptr<const CaptureSnapshot> next) {
  const std::shared_ptr<const CaptureSnapshot> previous = Store::Find(id);
  for (int host = 0; previous != nullptr && host < previous->entry.hosts_size(); ++host) {
    const int place = next == nullptr ? -1 : next->FindHost(previous->entry.hosts(host).name());
    if (place < 0 || next->records[place] != previous->records[host])
      static_cast<Host&>(*previous->records[host]).set_retired(true);
  }
  const std::lock_guard lock(mutex_);
  if (next == nullptr) {
    captures_.erase(id);
  } else {
    captures_[id] = std::move(next);
  }
}

void Store::QueueGarbage(Generation generation) {
  const std::lock_guard lock(garbage_mutex_);
  garbage_.push_back(generation);
  garbage_added_.notify_one();
}

void Store::CollectGarbage(const std::stop_token& stop) {
  std::unique_lock lock(garbage_mutex_);
  while (garbage_added_.wait(lock, stop, [&] { return !garbage_.empty(); })) {
    const std::vector<Generation> batch = std::exchange(garbage_, {});
    lock.unlock();
    bool deleted = false;
    try {
      for (const Generation generation : batch) {
        // On a full disk this makes the room that the next write needs. The name stays until that
        // is done.
        const std::string uploaded = directory_.original(generation, Copy::kUploaded);
        std::error_code missing;
        std::filesystem::resize_file(uploaded, 0, missing);
        std::filesystem::remove(directory_.original(generation, Copy::kPlain));
        database_.DeleteGeneration(generation);
        std::filesystem::remove(uploaded);
      }
      deleted = true;
      database_.Reclaim(batch);
    } catch (const std::exception& error) {
      spdlog::warn("deleted data stays on disk for now: {}", error.what());
    }
    lock.lock();
    if (!deleted) garbage_.insert(garbage_.end(), batch.begin(), batch.end());
    // Reclaiming rewrites tables, so deletions are gathered.
    garbage_added_.wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
  }
}

}  // namespace hangar
