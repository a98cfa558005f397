#include "analysis/formats/xspace_decoder.h"

#include <map>

#include "analysis/formats/event_decoder.h"
#include "analysis/formats/refusal.h"
#include "analysis/formats/xplane_messages.h"

namespace hangar {
namespace {

// Reading one event's arguments means skipping through its piece.
constexpr int64_t kEventsPerPiece = 256;
constexpr size_t kPiecesPerBatch = kMaxBatchEvents / kEventsPerPiece;
// A line that starts later than this (11 days) is stamped with some other clock.
constexpr int64_t kLatestRelativeNs = 1'000'000'000'000'000;
constexpr size_t kMaxProducerMessages = 50;

// An XLine. The rows of its pieces count from its first event.
struct Line {
  uint32_t plane = 0;
  string_view message;
  int64_t id = 0;
  string_view name;
  int64_t timestamp_ns = 0;
  int64_t event_count = 0;
  std::vector<Piece> pieces;

  bool counter() const { return name == "_counters_"; }
  bool absolute() const { return timestamp_ns >= kLatestRelativeNs; }
};

// Counts a line's events and cuts them into pieces, so that they can be decoded in parallel.
void ScanLine(Line& line, Trace& trace) {
  constexpr int64_t kReleaseBytes = int64_t{2} << 20;
  const char* file = trace.input.bytes().data();
  int64_t released = line.message.data() - file;
  string_view display_name;
  WireReader field(line.message);
  for (bool more = field.Next(); more;) {
    if (field.number() == 4) {
      const int64_t begin = field.field() - file;
      int64_t end = 0;
      int64_t count = 0;
      for (; more && field.number() == 4 && count < kEventsPerPiece; more = field.Next(), ++count) {
        field.Bytes();
        end = field.position() - file;
      }
      line.pieces.push_back({line.event_count, begin, end - begin});
      line.event_count += count;
      if (end - released > kReleaseBytes) trace.input.Release({std::exchange(released, end), end});
      continue;
    }
    switch (field.number()) {
      case 1: line.id = field.Integer(); break;
      case 2: line.name = field.Bytes(); break;
      case 3: line.timestamp_ns = field.Integer(); break;
      case 11: display_name = field.Bytes(); break;
      default: field.Skip();
    }
    more = field.Next();
  }
  // A copy, so that reading it later does not bring the line's pages back.
  line.name = trace.texts.Keep(trace.texts.Repair(display_name.empty() ? line.name : display_name));
  trace.input.Release({released, trace.input.RangeOf(line.message).end});
}

class Decoder {
 public:
  Decoder(Trace& trace, const Job& job) : trace_(trace), job_(job) {}

  void ReadSpace() {
    size_t messages = 0;
    for (WireReader field(trace_.input.bytes()); field.Next();) {
      const uint64_t number = field.number();
      if (number == 1) {
        plane_messages_.push_back(field.Bytes());
      } else if (number == 2 || number == 3) {
        const std::string text = Shorten(ToUtf8(field.Bytes()), 2000);
        trace_.diagnostics.Add(number == 2 ? "producer_error" : "producer_warning", 1,
                               ++messages <= kMaxProducerMessages
                                   ? absl::StrCat("The profiler reported: ", text)
                                   : "The profiler reported more; pull the file to read them all.");
      } else if (number == 4) {
        field.Bytes();
      } else {
        has_foreign_field_ = true;
        field.Skip();
      }
    }
  }

  void ReadPlanes(DecodeScope scope, const Admission& admit) {
    planes_.resize(plane_messages_.size());
    job_.ForEach(planes_.size(),
                 [&](size_t i) { planes_[i] = OutlinePlane(plane_messages_[i], trace_); });
    const bool named =
        std::ranges::any_of(planes_, [](auto& each) { return !each.plane.name.empty(); });
    const bool bare = planes_.empty() && !has_foreign_field_ && !trace_.input.bytes().empty();
    if (!named && !bare) RefuseForeign(trace_.input.bytes());
    if (scope == DecodeScope::kAccelerators) DropHostPlanes();

    for (uint32_t plane = 0; plane < planes_.size(); ++plane) {
      for (const string_view message : planes_[plane].lines) lines_.push_back({plane, message});
    }
    job_.ForEach(planes_.size() + lines_.size(), [&](size_t task) {
      if (task >= planes_.size()) return ScanLine(lines_[task - planes_.size()], trace_);
      DecodePlaneMetadata(plane_messages_[task], trace_, planes_[task]);
    });
    NumberTypes();
    FindStartTime();
    CaptureSize size;
    for (const Line& line : lines_) {
      size.event_count += line.event_count;
      size.event_bytes += std::ssize(line.message);
    }
    size.metadata_bytes = std::ssize(trace_.input.bytes()) - size.event_bytes;
    if (admit) admit(size);
    JoinLines();
    ReadEvents();
    for (DecodedPlane& decoded : planes_) trace_.planes.push_back(std::move(decoded.plane));
  }

 private:
  void DropHostPlanes() {
    const auto is_busy_accelerator = [](const DecodedPlane& decoded) {
      using Kind = Plane::Kind;
      const Kind kind = decoded.plane.kind;
      return (kind == Kind::kGpu || kind == Kind::kTensorCore) && !decoded.lines.empty();
    };
    if (std::ranges::none_of(planes_, is_busy_accelerator)) return;
    for (size_t i = 0; i < planes_.size(); ++i) {
      if (planes_[i].plane.kind != Plane::Kind::kHost) continue;
      planes_[i] = {.plane = {.name = planes_[i].plane.name}};
      plane_messages_[i] = {};
    }
  }

  void NumberTypes() {
    for (DecodedPlane& decoded : planes_) {
      decoded.plane.first_type = trace_.types.size();
      trace_.types.insert(trace_.types.end(), decoded.types.begin(), decoded.types.end());
      decoded.plane.end_type = trace_.types.size();
      decoded.types = {};
    }
    if (trace_.types.size() > kMaxEventTypes / 2) {
      Fail(Code::kResourceExhausted, "the file has over ", kMaxEventTypes / 2, " event names");
    }
  }

  void FindStartTime() {
    for (const DecodedPlane& decoded : planes_) {
      if (decoded.plane.name != "Task Environment") continue;
      const auto start =
          StatList(decoded.plane.stats, decoded.plane.stat_names).Integer("profile_start_time");
      if (start.value_or(0) > 0) trace_.start_unix_ns = start;
    }
    for (const Line& line : lines_) {
      if (line.absolute() && line.event_count > 0)
        earliest_absolute_ns_ = std::min(earliest_absolute_ns_, line.timestamp_ns);
    }
    if (!trace_.start_unix_ns && earliest_absolute_ns_ != INT64_MAX)
      trace_.start_unix_ns = earliest_absolute_ns_;
  }

  int64_t OriginPs(const Line& line) {
    int64_t origin_ns = line.timestamp_ns;
    if (line.absolute()) {
      const int64_t since_start_ns = origin_ns - trace_.start_unix_ns.value_or(0);
      origin_ns = std::abs(since_start_ns) < kLatestRelativeNs ? since_start_ns
                                                               : origin_ns - earliest_absolute_ns_;
      trace_.diagnostics.Add(
          "absolute_timestamp", 1,
          "Lines stamped with Unix time were moved to count from the profile's start.");
    }
    if (origin_ns > -kLatestRelativeNs && origin_ns < kLatestRelativeNs) return origin_ns * 1000;
    trace_.diagnostics.Add("impossible_timestamp", 1,
                           "Lines stamped over 11 days from the others were moved to time 0.");
    return 0;
  }

  // Makes one track of the lines of a plane that share an id, and gives out the rows.
  void JoinLines() {
    std::map<std::tuple<uint32_t, int64_t, string_view>, size_t> positions;
    std::vector<std::vector<const Line*>> joined;
    for (const Line& line : lines_) {
      // On a TPU the name says what a line holds, so unlike lines stay apart.
      const bool by_name =
          line.counter() || planes_[line.plane].plane.kind == Plane::Kind::kTensorCore;
      const auto [entry, added] =
          positions.try_emplace({line.plane, line.id, by_name ? line.name : ""}, joined.size());
      if (added) joined.emplace_back();
      joined[entry->second].push_back(&line);
    }
    int64_t rows = 0;
    for (const std::vector<const Line*>& lines : joined) {
      const Line& first = *lines.front();
      Track track{.plane = first.plane,
                  .line_id = first.id,
                  .begin = static_cast<Row>(rows),
                  .counter = first.counter()};
      for (const Line* line : lines) {
        if (track.name.empty()) track.name = line->name;
        ordered_lines_.emplace_back(line, trace_.pieces.size());
        for (Piece piece : line->pieces) {
          piece.file_row += rows;
          trace_.pieces.push_back(piece);
        }
        rows += line->event_count;
      }
      if (track.name.empty()) track.name = trace_.texts.Keep(absl::StrCat("Line ", track.line_id));
      track.end = static_cast<Row>(rows);
      trace_.tracks.push_back(track);
    }
    trace_.Grow(rows);
    trace_.source_event_count = static_cast<Row>(rows);
  }

  void ReadEvents() {
    std::vector<EventBatch> batches;
    for (const auto& [line, first_piece] : ordered_lines_) {
      if (line->event_count == 0) continue;
      const int64_t origin_ps = OriginPs(*line);
      const auto pieces =
          absl::MakeConstSpan(trace_.pieces).subspan(first_piece, line->pieces.size());
      for (size_t piece = 0; piece < pieces.size(); piece += kPiecesPerBatch) {
        batches.push_back({&planes_[line->plane], pieces.subspan(piece, kPiecesPerBatch), origin_ps,
                           line->counter()});
      }
    }
    trace_.stat_store.Reserve(trace_.source_event_count);
    DecodeTotals totals;
    std::vector<Interval> extents(batches.size());
    job_.ForEach(batches.size(), [&](size_t index) {
      const EventBatch& batch = batches[index];
      extents[index] = DecodeEvents(batch, trace_, totals);
      trace_.input.Release(
          {batch.pieces.front().begin, batch.pieces.back().begin + batch.pieces.back().size});
    });
    for (const Interval extent : extents) trace_.extent.Cover(extent);

    Report(totals);
  }

  void Report(const DecodeTotals& totals) {
    Diagnostics& diagnostics = trace_.diagnostics;
    diagnostics.Add(
        "negative_duration", totals.negative_durations,
        "Events with a negative duration were given a duration of 0, and are marked as repaired.");
    diagnostics.Add(
        "impossible_time", totals.impossible_times,
        "Events with a start or duration of over 13 days were moved into the profile or given a "
        "duration of 0, and are marked as repaired.");
    diagnostics.Add("missing_metadata", totals.missing_metadata,
                    "Events refer to metadata that the file does not define; they are named \"(no "
                    "metadata)\".");
    diagnostics.Add(
        "aggregated_events", totals.aggregated,
        "Events are sums of many occurrences; they are marked, and drawn at their line's start.");
    diagnostics.Add(
        "invalid_utf8", trace_.texts.repaired_count(),
        "Names or values were not valid UTF-8; the bad bytes were replaced with U+FFFD.");
    diagnostics.Add("no_events", trace_.source_event_count == 0 ? 1 : 0,
                    "The file has no events; profile while the job is running, or for longer.");
  }

  Trace& trace_;
  const Job& job_;
  bool has_foreign_field_ = false;
  int64_t earliest_absolute_ns_ = INT64_MAX;
  std::vector<string_view> plane_messages_;
  std::vector<DecodedPlane> planes_;
  std::vector<Line> lines_;
  // In the order of their rows, each with its first position in Trace::pieces.
  std::vector<std::pair<const Line*, size_t>> ordered_lines_;
};

}  // namespace

void DecodeXSpace(Trace& trace, DecodeScope scope, const Admission& admit, const Job& job) {
  Decoder decoder(trace, job);
  bool outermost = true;
  try {
    decoder.ReadSpace();
    outermost = false;
    decoder.ReadPlanes(scope, admit);
  } catch (const WireError& error) {
    RefuseDamaged(trace.input.bytes(), error, outermost);
  }
}

}  // namespace hangar
