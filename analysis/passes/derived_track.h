// Builds tracks that are not in the file.
#pragma once

#include <string>
#include <vector>

#include "analysis/trace/trace.h"

namespace hangar {

struct DerivedEvent {
  Interval span;
  // A position in the track's DerivedNames.
  uint32_t name;
  StepId step;
};

// The names of the derived events of one plane.
class DerivedNames {
 public:
  explicit DerivedNames(TextPool& texts) : texts_(&texts) {}

  uint32_t Add(string_view name, string_view display_name = {}) {
    const auto keep = [&](const auto& emplace) {
      types_.push_back({texts_->Keep(name), texts_->Keep(display_name)});
      emplace(types_.back().name, types_.size() - 1);
    };
    return positions_.lazy_emplace(name, keep)->second;
  }
  void Reserve(size_t count) { positions_.reserve(count); }
  const std::vector<EventType>& all() const { return types_; }

 private:
  TextPool* texts_;
  absl::flat_hash_map<string_view, uint32_t> positions_;
  std::vector<EventType> types_;
};

struct DerivedTrack {
  std::string name;
  // The track of the file that it is shown under, if any.
  std::optional<uint32_t> source;
  LargeVector<DerivedEvent> events;
};

struct DerivedPlane {
  DerivedNames names;
  std::vector<DerivedTrack> tracks;
};

// Fuses consecutive events that carry the same labels, one label for each depth.
class RunFuser {
 public:
  // An event is stretched only while the step and `run` stay the same. With no
  // run, a long gap ends it too, so that it does not cover idle time.
  void Add(Interval span, absl::Span<const uint32_t> labels, StepId step,
           std::optional<uint64_t> run);

  LargeVector<DerivedEvent> Take() { return std::move(events_); }

 private:
  LargeVector<DerivedEvent> events_;
  // The open events, outermost first.
  std::vector<size_t> open_;
  std::optional<uint64_t> run_;
};

// Adds the tracks that have events to the trace, with their nesting.
void AppendDerivedTracks(std::vector<DerivedPlane> planes, Trace& trace, const Job& job);

}  // namespace hangar
