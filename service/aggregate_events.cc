#include <numeric>

#include "analysis/reports/figures.h"
#include "service/event_queries.h"
#include "service/host_events.h"

namespace hangar {
namespace {

using Request = v1::AggregateEventsRequest;

struct Sum {
  void Add(const Sum& other) {
    count += other.count;
    total_ps += other.total_ps;
    self_ps += other.self_ps;
  }

  int64_t count = 0;
  int64_t total_ps = 0;
  int64_t self_ps = 0;
};

// Sums one host's events by group: a track, a step or an event type. It goes through them twice,
// so that each duration can be put straight where its row needs it.
class HostSums {
 public:
  // A group within one share of the slices.
  struct Part {
    uint32_t group;
    Sum sum;
    // The position of its row, and then that of its first duration.
    size_t place = 0;
  };

  HostSums(const HostView& view, const Request& request, const Job& job)
      : host_(view),
        filter_(host_, request, /*derived_too=*/false),
        group_by_(request.group_by()),
        shares_(std::min<size_t>(ThreadCount(), host_.timeline.slices().size())) {
    job.ForEach(shares_.size(), [&](size_t share) {
      std::vector<Sum> sums(GroupCount());
      Scan(share, job, [&](uint32_t group, uint32_t track, const EventRow& event) {
        sums[group].Add({1, event.duration_ps, host_.SelfPs(track, event)});
      });
      for (uint32_t group = 0; group < sums.size(); ++group) {
        if (sums[group].count > 0) shares_[share].push_back({group, sums[group]});
      }
    });
  }

  template <typename Visit>
  void ForEachPart(Visit visit) {
    for (std::vector<Part>& parts : shares_) std::ranges::for_each(parts, visit);
  }

  // A row's name, and its track's id if it is a track.
  std::pair<std::string, int64_t> KeyOf(uint32_t group) const {
    switch (group_by_) {
      case Request::GROUP_BY_TRACK:
        return {absl::StrCat(host_.view.name(), " ", host_.DeviceName(group), " ",
                             host_.timeline.tracks()[group].name()),
                host_.view.IdOf(group)};
      case Request::GROUP_BY_STEP: return {group == 0 ? "(no step)" : host_.steps->name(group), 0};
      default: return {std::string((*host_.names)[group]), 0};
    }
  }

  void PlaceDurations(int64_t* durations_ps, const Job& job) const {
    job.ForEach(shares_.size(), [&](size_t share) {
      std::vector<int64_t*> next(GroupCount());
      for (const Part& part : shares_[share]) next[part.group] = durations_ps + part.place;
      Scan(share, job, [&](uint32_t group, uint32_t, const EventRow& event) {
        *next[group]++ = event.duration_ps;
      });
    });
  }

 private:
  size_t GroupCount() const {
    return group_by_ == Request::GROUP_BY_TRACK  ? host_.timeline.tracks().size()
           : group_by_ == Request::GROUP_BY_STEP ? host_.steps->size() + 1
                                                 : host_.names->size();
  }

  template <typename Visit>
  void Scan(size_t share, const Job& job, Visit visit) const {
    const std::vector<Timeline::Slice>& slices = host_.timeline.slices();
    for (size_t slice = share * slices.size() / shares_.size();
         slice < (share + 1) * slices.size() / shares_.size(); ++slice) {
      job.Check();
      filter_.Scan(slices[slice], [&](uint32_t track, const EventRow& event) {
        visit(group_by_ == Request::GROUP_BY_TRACK  ? track
              : group_by_ == Request::GROUP_BY_STEP ? static_cast<uint32_t>(event.step)
                                                    : StoredKind::Type(event.kind),
              track, event);
      });
    }
  }

  const HostEvents host_;
  const EventFilter filter_;
  const Request::GroupBy group_by_;
  std::vector<std::vector<Part>> shares_;
};

// The rows of all pages.
struct Aggregates {
  struct Row {
    std::pair<std::string, int64_t> key;
    Sum sum;
    // After its last duration so far.
    size_t end = 0;
  };

  Aggregates(const CaptureView& capture, const Request& request, const Job& job) {
    std::vector<std::optional<HostSums>> hosts(capture.hosts.size());
    job.ForEach(hosts.size(),
                [&](size_t host) { hosts[host].emplace(capture.hosts[host], request, job); });
    absl::flat_hash_map<std::pair<std::string, int64_t>, size_t> positions;
    for (std::optional<HostSums>& host : hosts) {
      host->ForEachPart([&](HostSums::Part& part) {
        const auto [entry, added] = positions.try_emplace(host->KeyOf(part.group), rows.size());
        if (added) rows.push_back({entry->first});
        rows[part.place = entry->second].sum.Add(part.sum);
      });
    }

    size_t count = 0;
    for (Row& row : rows) row.end = std::exchange(count, count + row.sum.count);
    for (std::optional<HostSums>& host : hosts) {
      host->ForEachPart([&](HostSums::Part& part) {
        size_t& end = rows[part.place].end;
        part.place = std::exchange(end, end + part.sum.count);
      });
    }
    Column<int64_t> durations_ps;
    durations_ps.Grow(count);
    job.ForEach(hosts.size(),
                [&](size_t host) { hosts[host]->PlaceDurations(durations_ps.data(), job); });

    std::ranges::sort(rows, [](const Row& a, const Row& b) {
      return std::tie(b.sum.total_ps, a.key) < std::tie(a.sum.total_ps, b.key);
    });
    percentiles.resize(rows.size());
    job.ForEach(rows.size(), [&](size_t row) {
      int64_t* const end = durations_ps.data() + rows[row].end;
      percentiles[row] = SpreadOf({end - rows[row].sum.count, end});
    });
  }

  size_t bytes() const {
    return std::transform_reduce(
        rows.begin(), rows.end(), size_t{0}, std::plus(),
        [](const Row& row) { return sizeof row + sizeof(v1::Spread) + row.key.first.size(); });
  }

  std::vector<Row> rows;
  std::vector<v1::Spread> percentiles;
};

}  // namespace

NextPage ReportAggregate(const CaptureView& capture, const Request& request, const Cursor& cursor,
                         v1::AggregateEventsResponse& response, const Job& job) {
  if (!Request::GroupBy_IsValid(request.group_by()))
    Fail(Code::kInvalidArgument, "group_by has no value ", request.group_by());
  CheckTrackIds(capture, request.track_ids());
  PageBudget budget(request.page_size(), 1000, 20'000);
  const auto aggregates = capture.Recall(
      capture.question, [&] { return std::make_shared<Aggregates>(capture, request, job); });

  response.set_row_count(std::ssize(aggregates->rows));
  for (int64_t index = cursor.index; index < response.row_count(); ++index) {
    if (budget.full()) return Cursor{index};
    const Aggregates::Row& source = aggregates->rows[index];
    v1::AggregateEventsResponse::Row& row = *response.add_rows();
    row.set_name(source.key.first);
    if (request.group_by() == Request::GROUP_BY_TRACK) row.set_track_id(source.key.second);
    row.set_count(source.sum.count);
    row.set_total_ps(source.sum.total_ps);
    row.set_self_ps(source.sum.self_ps);
    *row.mutable_percentiles() = aggregates->percentiles[index];
    budget.Count(row);
  }
  return std::nullopt;
}

}  // namespace hangar
