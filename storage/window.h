// Reads a page of a window of one host's timeline, at some resolution.
#pragma once

#include "storage/timeline.h"

namespace hangar {

// Pages follow the items' keys: an event's start, or a bucket's.
struct WindowPosition {
  int64_t key_ps = INT64_MIN;
  // The items with that very key that earlier pages had.
  int64_t skip = 0;
};

struct WindowQuery {
  Interval window;
  // Events shorter than 2^shift ps are summed into buckets of that width. -1 for none.
  int shift = -1;
  // By track, whether it is wanted.
  std::vector<bool> tracks;
  WindowPosition from;
  // The most items to return. At least 1.
  int64_t limit = 1;
  // If false, a page that would be cut has any number of items over the limit instead.
  bool cut = true;
};

// One track's items, each by start.
struct TrackItems {
  // Each of these is a bucket of one.
  std::vector<BucketRow> long_events;
  std::vector<BucketRow> buckets;
};

struct WindowPage {
  // By track.
  std::vector<TrackItems> tracks;
  int64_t item_count = 0;
  // Where the next page begins, if there is more.
  std::optional<WindowPosition> next;
};

// The items of all pages hold each event that overlaps the window exactly once.
// It reads about as many rows as it returns, times a constant, plus a few slices.
WindowPage ReadWindow(const Timeline& timeline, const WindowQuery& query, const Job& job);

}  // namespace hangar
