// What analysis leaves behind for a host: immutable records under small keys.
#pragma once

#include <google/protobuf/arena.h>

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>

#include "absl/functional/function_ref.h"
#include "analysis/trace/file.h"

namespace hangar {

// Stored in keys: changing a value needs a new store version.
enum class RecordKind : uint8_t {
  kBlock = 0,           // events or buckets, by the start of their slice and their level
  kTracks = 1,          // stored::TrackList
  kTimelineIndex = 2,   // stored::TimelineIndex
  kNames = 3,           // stored::NameList: each type's label
  kLongNames = 4,       // stored::NameList: each type's name, where it differs
  kSteps = 5,           // stored::StepList
  kStepSummary = 6,     // stored::StepSummary
  kOpSummary = 7,       // stored::OpSummary; the level is an OpSide
  kPipelines = 8,       // stored::PipelineSummary
  kMemory = 9,          // stored::MemorySummary
  kArgumentIndex = 10,  // stored::ArgumentIndex
  kFrames = 11,         // packed ByteRange: each frame of a Copy, which is the level
  kOpCells = 12,        // packed OpCell; the level is an OpSide
  kFlows = 13,          // packed FlowEnd, by page
  kPrograms = 14,       // stored::ProgramList
  kProgramMemory = 15,  // stored::ProgramMemoryList
  kParsedHlo = 16,      // never stored; names a program in the cache, by where it begins
  kAnswer = 17,  // never stored; names a report's work in the cache, by a hash of the question
};

struct RecordKey {
  RecordKind kind;
  uint8_t level = 0;
  int64_t position = 0;

  friend bool operator==(const RecordKey&, const RecordKey&) = default;
  friend std::strong_ordering operator<=>(const RecordKey& a, const RecordKey& b) {
    return std::tie(a.kind, a.position, a.level) <=> std::tie(b.kind, b.position, b.level);
  }
};

// A record's bytes, valid while any copy of this is.
struct Record {
  string_view bytes;
  std::shared_ptr<const void> owner;
};

// What a record was parsed into, and about how much memory that takes.
struct Parsed {
  std::shared_ptr<const void> value;
  size_t bytes = 0;
};

// Thread-safe.
class RecordSink {
 public:
  virtual ~RecordSink() = default;
  // Blocks must come one at a time and in the order of their keys; other records in any way.
  virtual void Put(RecordKey key, std::string value) = 0;
  // Offers what RecordSource::Memoise would otherwise have to make again.
  virtual void Remember(RecordKey /*key*/, const Parsed& /*parsed*/) {}
  // If true, what it is offered need not be put as well.
  virtual bool never_forgets() const { return false; }
};

// The files of a host. Stored in keys.
enum class Copy : uint8_t {
  kUploaded = 0,
  // The plain XSpace that was made from it, if it is of another form.
  kPlain = 1,
};

// What is stored of one host. Thread-safe. Throws DATA_LOSS if something is
// missing or damaged.
class RecordSource {
 public:
  virtual ~RecordSource() = default;
  virtual Record Get(RecordKey key) const = 0;
  virtual std::string ReadOriginal(Copy copy, ByteRange range) const = 0;
  // Returns what `parse` does, or what it did earlier for the same key.
  virtual std::shared_ptr<const void> Memoise(RecordKey key,
                                              absl::FunctionRef<Parsed()> parse) const = 0;
};

// One Zstandard frame with a checksum, at a level chosen for speed. Being
// `thorough` takes half as long again, and pays where there are few long matches.
std::string Compress(string_view bytes, bool thorough = false);
// Throws DATA_LOSS.
std::string Decompress(string_view frame);

// Stores a protobuf message, compressed.
template <typename Message>
void PutMessage(RecordSink& sink, RecordKey key, const Message& message) {
  sink.Put(key, Compress(message.SerializeAsString()));
}

// A message of many parts is made and freed much faster on an arena.
template <typename Message>
std::shared_ptr<Message> NewOnArena(const Message& kind = Message::default_instance()) {
  google::protobuf::ArenaOptions options;
  options.max_block_size = size_t{256} << 10;
  const auto arena = std::make_shared<google::protobuf::Arena>(options);
  return {arena, kind.New(arena.get())};
}

// About the memory of a parsed message.
constexpr size_t ParsedBytes(size_t serialised_bytes) { return 3 * serialised_bytes + 1024; }

// Like PutMessage, but the first GetMessage need not parse it, unless that is quick.
template <typename Message>
void PutAndRemember(RecordSink& sink, RecordKey key, const std::shared_ptr<Message>& message) {
  constexpr int kQuickBytes = 256 << 10;
  if (!sink.never_forgets()) PutMessage(sink, key, *message);
  if (sink.never_forgets() || message->GetCachedSize() > kQuickBytes)
    sink.Remember(key, {message, ParsedBytes(message->GetCachedSize())});
}

// Reads what PutMessage stored, as a `View` made from the message. A key must
// always be read as the same view.
template <typename Message, typename View = Message>
std::shared_ptr<const View> GetMessage(const RecordSource& source, RecordKey key) {
  return std::static_pointer_cast<const View>(source.Memoise(key, [&]() -> Parsed {
    constexpr bool kAsItIs = std::is_same_v<Message, View>;
    const std::string bytes = Decompress(source.Get(key).bytes);
    const auto message = kAsItIs ? NewOnArena<Message>() : std::make_shared<Message>();
    if (!message->ParseFromString(bytes)) {
      Fail(Code::kDataLoss, "a stored ", message->GetTypeName(),
           " is damaged; push the capture again");
    }
    if (kAsItIs) return {message, ParsedBytes(bytes.size())};
    return {std::make_shared<const View>(std::move(*message)), ParsedBytes(bytes.size())};
  }));
}

}  // namespace hangar
