#include "service/host_events.h"

namespace hangar {

namespace {

// Which names contain a query.
struct Matches {
  Matches(const HostEvents& host, string_view query) : by_type(host.names->size()) {
    const TextFilter filter(query);
    const auto long_names = NameTable::Of(*host.view.records, RecordKind::kLongNames);
    for (size_t type = 0; type < by_type.size(); ++type)
      by_type[type] =
          filter.Matches((*host.names)[type]) || filter.Matches((*long_names)[type]) ? 1 : 0;
  }

  size_t bytes() const { return by_type.size(); }

  std::vector<uint8_t> by_type;
};

}  // namespace

void HostEvents::Describe(const StoredEvent& stored, v1::Event& out) const {
  const auto& [track, event] = stored;
  out.set_event_id(view.IdOf(event.row));
  out.set_name(std::string((*names)[StoredKind::Type(event.kind)]));
  out.set_track_id(view.IdOf(track));
  out.set_start_ps(event.start_ps + view.offset_ps);
  out.set_duration_ps(event.duration_ps);
  out.set_self_ps(SelfPs(track, event));
  out.set_host(view.name());
  out.set_device(DeviceName(track));
  out.set_track(timeline.tracks()[track].name());
  out.set_derived(timeline.tracks()[track].derived());
  out.set_repaired(StoredKind::Repaired(event.kind));
  out.set_aggregated(StoredKind::Aggregated(event.kind));
  if (event.step == 0) return;
  out.set_step_name(steps->name(event.step));
  out.set_step_number(steps->number(event.step));
}

void EventFilter::Prepare(const std::string& query, std::optional<StepRange> steps,
                          bool derived_too) {
  for (uint32_t track = 0; track < tracks_.size() && !derived_too; ++track)
    tracks_[track] = !host_.timeline.tracks()[track].derived();
  types_ = query.empty()
               ? std::vector<uint8_t>(host_.names->size(), 1)
               : CaptureView{{host_.view}}
                     .Recall(query, [&] { return std::make_shared<Matches>(host_, query); })
                     ->by_type;
  if (steps) {
    steps_.resize(host_.steps->size() + 1);
    for (int64_t step = 1; step < std::ssize(steps_); ++step)
      steps_[step] = steps->Has(host_.steps->number(step));
  }
  impossible_ = window_.empty() || std::ranges::count(types_, 1) == 0 ||
                (steps && std::ranges::count(steps_, true) == 0);
}

}  // namespace hangar
