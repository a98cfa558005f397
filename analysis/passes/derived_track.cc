#include "analysis/passes/derived_track.h"

#include "analysis/passes/nest.h"

namespace hangar {

void RunFuser::Add(Interval span, absl::Span<const uint32_t> labels, StepId step,
                   std::optional<uint64_t> run) {
  if (labels.empty()) return;
  // About what a launch from Python takes.
  constexpr int64_t kShortGapPs = 100'000'000;
  if (std::exchange(run_, run) != run) open_.clear();
  size_t depth = 0;
  for (; depth < std::min(labels.size(), open_.size()); ++depth) {
    DerivedEvent& event = events_[open_[depth]];
    const bool near = run || span.start_ps - event.span.end_ps <=
                                 std::max(kShortGapPs, 2 * event.span.duration_ps());
    if (event.name != labels[depth] || event.step != step || !near) break;
    event.span.Cover(span);
  }
  open_.resize(depth);
  for (; depth < labels.size(); ++depth) {
    open_.push_back(events_.size());
    events_.push_back({span, labels[depth], step});
  }
}

void AppendDerivedTracks(std::vector<DerivedPlane> planes, Trace& trace, const Job& job) {
  struct Source {
    LargeVector<DerivedEvent>* events;
    uint32_t first_type;
  };
  std::vector<Source> sources;
  const size_t first_track = trace.tracks.size();
  size_t rows = trace.size();
  for (uint32_t plane = 0; plane < planes.size(); ++plane) {
    const auto first_type = static_cast<uint32_t>(trace.types.size());
    const std::vector<EventType>& types = planes[plane].names.all();
    trace.types.insert(trace.types.end(), types.begin(), types.end());
    // Tracks of the whole plane come first; the others follow their source.
    std::vector<std::pair<int64_t, uint32_t>> shown;
    for (const uint32_t track : trace.planes[plane].tracks) shown.emplace_back(track, track);
    for (DerivedTrack& track : planes[plane].tracks) {
      if (track.events.empty()) continue;
      shown.emplace_back(track.source ? int64_t{*track.source} : -1, trace.tracks.size());
      trace.tracks.push_back({.plane = plane,
                              .name = trace.texts.Keep(track.name),
                              .begin = static_cast<Row>(rows),
                              .end = static_cast<Row>(rows + track.events.size()),
                              .derived = true});
      rows += track.events.size();
      sources.push_back({&track.events, first_type});
    }
    std::ranges::sort(shown);
    trace.planes[plane].tracks.clear();
    for (const auto& [place, track] : shown) trace.planes[plane].tracks.push_back(track);
  }
  trace.Grow(rows);
  job.ForEach(sources.size(), [&](size_t index) {
    LargeVector<DerivedEvent> events = std::move(*sources[index].events);
    const auto order = [](const DerivedEvent& event) {
      return std::pair(event.span.start_ps, -event.span.end_ps);
    };
    if (!std::ranges::is_sorted(events, {}, order)) std::ranges::stable_sort(events, {}, order);
    Row row = trace.tracks[first_track + index].begin;
    for (const DerivedEvent& event : events) {
      trace.start_ps[row] = event.span.start_ps;
      trace.duration_ps.Set(row, event.span.duration_ps());
      trace.kind[row] = {.type = sources[index].first_type + event.name};
      trace.step.Set(row++, event.step);
    }
  });
  Nest(trace, first_track, job);
}

}  // namespace hangar
