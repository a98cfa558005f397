#include "service/trace_events.h"

#include "service/trace_metadata.h"
#include "storage/window.h"

namespace hangar {
namespace {

using Request = v1::GetTraceEventsRequest;
using Response = v1::GetTraceEventsResponse;

// Usual items take up to 24 bytes, so this many nearly always fit a reply.
constexpr int64_t kMostItems = 150'000;
constexpr int kNoBuckets = -1;
constexpr int kWidestShift = 62;

// The items of one page, before they are encoded.
struct Page {
  struct Host {
    const HostView* view;
    Timeline timeline;
    WindowPage items;
  };
  std::vector<Host> hosts;
  int shift = kNoBuckets;
  int64_t item_count = 0;
  NextPage next;
};

class PageEncoder {
 public:
  PageEncoder(int shift, Response& response) : shift_(shift), response_(response) {}

  // `opening_ps` is set on the page that begins a bounded window.
  void AddHost(const Page::Host& host, const std::vector<bool>& selected,
               std::optional<int64_t> opening_ps) {
    view_ = host.view;
    names_ = tables_.emplace_back(NameTable::Of(*view_->records)).get();
    index_of_type_.assign(names_->size(), -1);
    for (uint32_t track = 0; track < host.items.tracks.size(); ++track) {
      const TrackItems& items = host.items.tracks[track];
      const bool counter = host.timeline.tracks()[track].counter();
      const auto before = counter && selected[track] && opening_ps
                              ? host.timeline.LastBefore(track, *opening_ps)
                              : std::nullopt;
      if (items.long_events.empty() && items.buckets.empty() && !before) continue;
      v1::TrackEvents& out = *response_.add_tracks();
      out.set_track_id(view_->IdOf(track));
      if (before) out.set_initial_value(std::bit_cast<double>(before->nested_or_value));
      AddTrack(items, counter, out);
    }
  }

  int64_t thinned_count() const { return thinned_count_; }

 private:
  void AddTrack(const TrackItems& items, bool counter, v1::TrackEvents& out) {
    const auto singles = static_cast<int>(std::ranges::count(items.buckets, 1, &BucketRow::count));
    const int events = singles + static_cast<int>(items.long_events.size());
    const int buckets = static_cast<int>(items.buckets.size()) - singles;
    for (auto* column : {out.mutable_start_ps(), out.mutable_duration_ps(), out.mutable_event_id()})
      column->Reserve(events);
    out.mutable_name_index()->Reserve(events);
    for (auto* column : {out.mutable_bucket_start_ps(), out.mutable_bucket_event_count(),
                         out.mutable_bucket_busy_ps()})
      column->Reserve(buckets);
    out.mutable_bucket_name_index()->Reserve(buckets);

    // An event alone in its bucket is returned as itself, among the long ones.
    auto next_long = items.long_events.begin();
    for (const BucketRow& bucket : items.buckets) {
      if (bucket.count > 1) {
        AddBucket(bucket, counter, out);
        continue;
      }
      for (; next_long != items.long_events.end() && next_long->row < bucket.row; ++next_long)
        AddEvent(*next_long, counter, out);
      AddEvent(bucket, counter, out);
    }
    for (; next_long != items.long_events.end(); ++next_long) AddEvent(*next_long, counter, out);
  }

  void AddEvent(const BucketRow& event, bool counter, v1::TrackEvents& out) {
    if (StoredKind::Repaired(event.kind)) out.add_repaired_index(out.start_ps_size());
    if (StoredKind::Aggregated(event.kind)) out.add_aggregated_index(out.start_ps_size());
    out.mutable_start_ps()->AddAlreadyReserved(event.start_ps + view_->offset_ps);
    out.mutable_duration_ps()->AddAlreadyReserved(event.duration_ps);
    out.mutable_name_index()->AddAlreadyReserved(NameIndex(event));
    out.mutable_event_id()->AddAlreadyReserved(view_->IdOf(event.row));
    if (counter) out.add_value(std::bit_cast<double>(event.least_value));
  }

  void AddBucket(const BucketRow& bucket, bool counter, v1::TrackEvents& out) {
    out.mutable_bucket_start_ps()->AddAlreadyReserved((bucket.start_ps >> shift_ << shift_) +
                                                      view_->offset_ps);
    out.mutable_bucket_event_count()->AddAlreadyReserved(bucket.count);
    out.mutable_bucket_busy_ps()->AddAlreadyReserved(bucket.duration_ps + bucket.other_ps);
    out.mutable_bucket_name_index()->AddAlreadyReserved(NameIndex(bucket));
    thinned_count_ += bucket.count;
    if (!counter) return;
    out.add_bucket_min_value(std::bit_cast<double>(bucket.least_value));
    out.add_bucket_max_value(std::bit_cast<double>(bucket.greatest_value));
  }

  int32_t NameIndex(const BucketRow& item) {
    int32_t& index = index_of_type_[StoredKind::Type(item.kind)];
    if (index >= 0) return index;
    const auto [entry, added] =
        index_of_name_.try_emplace((*names_)[StoredKind::Type(item.kind)], response_.names_size());
    if (added) response_.add_names(entry->first.data(), entry->first.size());
    return index = entry->second;
  }

  int shift_;
  Response& response_;
  int64_t thinned_count_ = 0;
  std::vector<std::shared_ptr<const NameTable>> tables_;
  absl::flat_hash_map<string_view, int32_t> index_of_name_;
  // Those of the current host.
  const HostView* view_ = nullptr;
  const NameTable* names_ = nullptr;
  std::vector<int32_t> index_of_type_;
};

class EventsReport {
 public:
  EventsReport(const CaptureView& capture, const Request& request, const Cursor& cursor,
               Response& response, const Job& job)
      : capture_(capture),
        request_(request),
        cursor_(cursor),
        window_(WindowOf(request)),
        response_(response),
        job_(job) {}

  // Fills the reply with a page of at most `limit` items that fits it.
  NextPage Fill(int shift, int64_t limit) {
    for (;;) {
      const Page page = whole_ && whole_->shift == shift ? *std::exchange(whole_, {})
                                                         : Read(shift, limit, /*cut=*/true);
      const size_t bytes = Encode(page);
      if (bytes <= kReplyBytes || page.item_count <= 1) return page.next;
      limit = std::max<int64_t>(1, page.item_count * static_cast<int64_t>(kReplyBytes / 10 * 9) /
                                       static_cast<int64_t>(bytes));
    }
  }

  // The shift whose buckets are the widest that leave `resolution` across the window.
  int ShiftFor(int64_t resolution) const {
    const Interval extent = ExtentOf(capture_);
    const Interval across = {request_.has_start_ps() ? window_.start_ps : extent.start_ps,
                             request_.has_end_ps() ? window_.end_ps : extent.end_ps};
    return across.empty() ? kNoBuckets
                          : static_cast<int>(std::bit_width(
                                static_cast<uint64_t>(across.duration_ps() / resolution))) -
                                1;
  }

  // The least shift at which the whole window has at most `limit` items.
  int FinestShift(int64_t limit) {
    if (Fits(kNoBuckets, limit)) return kNoBuckets;
    int too_fine = kNoBuckets;
    int fits = std::clamp(ShiftFor(1) + 2, 0, kWidestShift);
    // Tries that fit cost less than those that do not. Each finer shift about doubles the buckets.
    for (int least_step = 1; fits - too_fine > 1; ++least_step) {
      const auto room = static_cast<uint64_t>(whole_ ? limit / (whole_->item_count + 1) : 256);
      const int step = std::max(least_step / 2 + 1, static_cast<int>(std::bit_width(room)) - 1);
      const int next = std::max(fits - step, (fits + too_fine + 1) / 2);
      (Fits(next, limit) ? fits : too_fine) = next;
    }
    return fits;
  }

  int64_t thinned_count() const { return thinned_count_; }

 private:
  bool Fits(int shift, int64_t limit) {
    Page page = Read(shift, limit, /*cut=*/false);
    if (page.next) return false;
    whole_ = std::move(page);
    return true;
  }

  Page Read(int shift, int64_t limit, bool cut) const {
    Page page{.shift = shift};
    for (Cursor at = cursor_; at.index < std::ssize(capture_.hosts) && !window_.empty();
         at = {at.index + 1}) {
      const HostView& view = capture_.hosts[at.index];
      const auto owns = [&](int64_t id) { return view.Owns(id); };
      if (!request_.track_ids().empty() && std::ranges::none_of(request_.track_ids(), owns))
        continue;
      const Timeline timeline(*view.records);
      // A full page still looks one item ahead, so that the last page has no token.
      const int64_t room = limit - page.item_count;
      WindowPage items = ReadWindow(timeline,
                                    {InHostTime(window_, view),
                                     shift,
                                     SelectTracks(view, timeline.tracks(), request_.track_ids()),
                                     {at.time_ps, at.skip},
                                     std::max<int64_t>(room, 1),
                                     cut},
                                    job_);
      if (items.item_count > room) {
        page.next = {.index = at.index, .detail = shift};
        break;
      }
      page.item_count += items.item_count;
      if (items.next) page.next = {at.index, items.next->key_ps, items.next->skip, shift};
      page.hosts.push_back({&view, timeline, std::move(items)});
      if (page.next) break;
    }
    return page;
  }

  // Returns the size of the reply.
  size_t Encode(const Page& page) {
    response_.clear_names();
    response_.clear_tracks();
    response_.set_resolution_ps(page.shift == kNoBuckets ? 0 : int64_t{1} << page.shift);
    PageEncoder encoder(page.shift, response_);
    for (const Page::Host& host : page.hosts) {
      const bool continues =
          host.view == &capture_.hosts[cursor_.index] && cursor_.time_ps != INT64_MIN;
      const bool opens = request_.has_start_ps() && !continues;
      encoder.AddHost(
          host, SelectTracks(*host.view, host.timeline.tracks(), request_.track_ids()),
          opens ? std::optional(InHostTime(window_, *host.view).start_ps) : std::nullopt);
    }
    thinned_count_ = encoder.thinned_count();
    return response_.ByteSizeLong();
  }

  const CaptureView& capture_;
  const Request& request_;
  const Cursor& cursor_;
  Interval window_;
  Response& response_;
  const Job& job_;
  // The last page that held the whole window.
  std::optional<Page> whole_;
  int64_t thinned_count_ = 0;
};

}  // namespace

NextPage ReportTraceEvents(const CaptureView& capture, const Request& request, const Cursor& cursor,
                           Response& response, const Job& job) {
  if (request.resolution() < 0)
    Fail(Code::kInvalidArgument, "resolution is ", request.resolution(), "; it cannot be negative");
  CheckTrackIds(capture, request.track_ids());
  const int64_t limit = PageBudget(request.page_size(), kMostItems, kMostItems).rows();
  EventsReport report(capture, request, cursor, response, job);
  NextPage next;
  if (!request.page_token().empty()) {
    next = report.Fill(static_cast<int>(cursor.detail), limit);
  } else if (request.all_events() || request.resolution() > 0) {
    next = report.Fill(request.all_events() ? kNoBuckets : report.ShiftFor(request.resolution()),
                       limit);
  } else {
    // Long names can fill a reply before its items do, and then it must be coarser still.
    const int finest = report.FinestShift(limit);
    const int coarsest = std::clamp(report.ShiftFor(1) + 2, finest, kWidestShift);
    for (int shift = finest; (next = report.Fill(shift, limit)) && shift < coarsest;)
      shift = std::min(coarsest, shift + 1 + (shift - finest) / 2);
  }
  Diagnose(response, "thinned", report.thinned_count(),
           "Events shorter than `resolution_ps` are counted in buckets; zoom in, or set "
           "`all_events`, to get each one.");
  return next;
}

}  // namespace hangar
