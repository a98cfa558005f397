#include "storage/window.h"

namespace hangar {
namespace {

class WindowReader {
 public:
  WindowReader(const Timeline& timeline, const WindowQuery& query)
      : timeline_(timeline),
        query_(query),
        shift_(std::max(query.shift, 0)),
        resolution_ps_(query.shift < 0 ? 0 : int64_t{1} << query.shift),
        wanted_(query.from.skip + query.limit) {
    page_.tracks.resize(timeline.tracks().size());
  }

  WindowPage Read(const Job& job) && {
    std::vector<Timeline::Slice> slices;
    for (const Timeline::Slice slice : timeline_.slices()) {
      if (slice.front().slice_start_ps >= query_.window.end_ps) break;
      const bool reaches = std::ranges::any_of(
          slice, [&](const BlockEntry& block) { return block.reach_ps >= query_.window.start_ps; });
      if (reaches && slice.front().slice_end_ps > query_.from.key_ps) slices.push_back(slice);
    }
    bool full = false;
    for (size_t done = 0; done < slices.size() && !full;) {
      // About as many as the page still needs, if they are like those so far.
      const size_t expected =
          done * std::max<int64_t>(0, wanted_ - page_.item_count) / (page_.item_count + 1);
      const size_t threads = ThreadCount();
      const size_t count =
          std::min(slices.size() - done, std::clamp(expected, threads, 8 * threads));
      job.Stream(
          count,
          [&](size_t i) { return WindowReader(timeline_, query_).ReadSlice(slices[done + i]); },
          [&](const WindowPage& part) { Append(part); });
      done += count;
      // Later slices cannot add to what lies before the bucket in which this one ends.
      const int64_t complete_ps = BucketStart(slices[done - 1].front().slice_end_ps);
      full = page_.item_count > wanted_ && CountBefore(complete_ps) > wanted_;
    }
    if (page_.item_count > wanted_ && query_.cut) CutEnd();
    if (query_.from.skip > 0) CutStart();
    return std::move(page_);
  }

 private:
  int64_t BucketStart(int64_t time_ps) const { return time_ps >> shift_ << shift_; }

  // Calls `visit(items, key_of)` for each list of items, in the order that breaks ties.
  template <typename Visit>
  void ForEachList(Visit visit) {
    for (TrackItems& track : page_.tracks) {
      visit(track.long_events, [](const BucketRow& item) { return item.start_ps; });
      visit(track.buckets, [this](const BucketRow& item) { return BucketStart(item.start_ps); });
    }
  }

  int64_t CountBefore(int64_t key_ps) {
    int64_t count = 0;
    ForEachList([&](auto& items, auto key_of) {
      count += std::ranges::lower_bound(items, key_ps, {}, key_of) - items.begin();
    });
    return count;
  }

  // Keeps the first `wanted_` items by key, and notes where the rest begin.
  void CutEnd() {
    std::vector<int64_t> keys;
    keys.reserve(page_.item_count);
    ForEachList([&](auto& items, auto key_of) {
      std::ranges::transform(items, std::back_inserter(keys), key_of);
    });
    std::ranges::nth_element(keys, keys.begin() + wanted_);
    const int64_t cut_ps = keys[wanted_];
    int64_t ties = wanted_ - CountBefore(cut_ps);
    page_.next = {cut_ps, ties};
    page_.item_count = wanted_;
    ForEachList([&](auto& items, auto key_of) {
      const auto tied = std::ranges::equal_range(items, cut_ps, {}, key_of);
      const int64_t kept = std::min<int64_t>(ties, std::ssize(tied));
      ties -= kept;
      items.erase(tied.begin() + kept, items.end());
    });
  }

  void CutStart() {
    int64_t ties = query_.from.skip;
    ForEachList([&](auto& items, auto key_of) {
      const int64_t dropped = std::min<int64_t>(
          ties, std::ranges::upper_bound(items, query_.from.key_ps, {}, key_of) - items.begin());
      items.erase(items.begin(), items.begin() + dropped);
      ties -= dropped;
      page_.item_count -= dropped;
    });
  }

  void Append(const WindowPage& part) {
    for (size_t track = 0; track < part.tracks.size(); ++track) {
      const auto& [long_events, buckets] = part.tracks[track];
      TrackItems& all = page_.tracks[track];
      Extend(all, [&] {
        all.long_events.insert(all.long_events.end(), long_events.begin(), long_events.end());
        all.buckets.insert(all.buckets.end(), buckets.begin(), buckets.end());
      });
    }
  }

  WindowPage ReadSlice(Timeline::Slice slice) && {
    // Stored buckets do not say where in them their events lie, so a slice that
    // the window's edge runs through is read event by event.
    const bool inside = query_.window.start_ps <= slice.front().slice_start_ps &&
                        slice.front().slice_end_ps <= query_.window.end_ps;
    const BlockEntry* buckets = nullptr;
    for (const BlockEntry& block : slice) {
      if (inside && block.holds_buckets != 0 && block.level * kBitsPerLevel <= query_.shift)
        buckets = &block;
    }
    if (buckets != nullptr) ReadBuckets(*buckets);
    for (const BlockEntry& block : slice) {
      if (block.holds_buckets == 0 && (buckets == nullptr || block.level > buckets->level))
        ReadEvents(block);
    }
    return std::move(page_);
  }

  void ReadBuckets(const BlockEntry& block) {
    const Record record = timeline_.Read(block);
    ForEachRun(record.bytes, [&](uint32_t track, string_view bytes) {
      if (!query_.tracks[track]) return;
      const PackedRows<BucketRow> rows(bytes);
      AddRun(page_.tracks[track], [&](auto add) {
        for (size_t i = 0; i < rows.size(); ++i) add(rows[i]);
      });
    });
  }

  void ReadEvents(const BlockEntry& block) {
    timeline_.ForEachRunIn(
        block, query_.window, query_.tracks,
        [&](uint32_t track, const PackedRows<EventRow>& rows, size_t begin, size_t end) {
          const bool counter = timeline_.tracks()[track].counter();
          AddRun(page_.tracks[track], [&](auto add) {
            for (size_t i = begin; i < end; ++i) {
              const BucketRow item =
                  counter ? BucketRow::Of(rows[i], true) : BucketRow::Of(rows[i], false);
              if (Overlaps(item.start_ps, item.duration_ps, query_.window)) add(item);
            }
          });
        });
  }

  // `produce` passes a run's items, in order of start, to the function it is given.
  template <typename Produce>
  void AddRun(TrackItems& track, Produce produce) {
    const size_t buckets = track.buckets.size();
    Extend(track, [&] {
      produce([&](const BucketRow& item) {
        if (item.duration_ps >= resolution_ps_) {
          if (item.start_ps >= query_.from.key_ps) track.long_events.push_back(item);
        } else if (BucketStart(item.start_ps) >= query_.from.key_ps) {
          AddToBuckets(item, shift_, buckets, track.buckets);
        }
      });
    });
  }

  // Merges what `append` adds to a track into what it had.
  template <typename AppendItems>
  void Extend(TrackItems& track, AppendItems append) {
    const size_t events = track.long_events.size();
    const size_t buckets = track.buckets.size();
    append();
    MergeTail(track.long_events, events, [](const BucketRow& item) { return item.row; });
    MergeTail(track.buckets, buckets,
              [this](const BucketRow& item) { return item.start_ps >> shift_; });
    page_.item_count +=
        static_cast<int64_t>(track.long_events.size() + track.buckets.size() - events - buckets);
  }

  // Merges the items from `middle` on into those before, joining equal keys.
  // Rows are in order of start, so they serve as the key of events.
  template <typename KeyOf>
  void MergeTail(std::vector<BucketRow>& items, size_t middle, KeyOf key_of) {
    if (middle == 0 || middle == items.size() || key_of(items[middle - 1]) < key_of(items[middle]))
      return;
    BucketRow* tail = &items[middle];
    BucketRow* const end = items.data() + items.size();
    BucketRow* out = std::ranges::lower_bound(items.data(), tail, key_of(*tail), {}, key_of);
    displaced_.assign(out, tail);
    for (const BucketRow& item : displaced_) {
      while (tail != end && key_of(*tail) < key_of(item)) *out++ = *tail++;
      *out = item;
      if (tail != end && key_of(*tail) == key_of(item)) out->Merge(*tail++);
      ++out;
    }
    items.erase(items.begin() + (out - items.data()), items.begin() + (tail - items.data()));
  }

  const Timeline& timeline_;
  const WindowQuery& query_;
  int shift_;
  int64_t resolution_ps_;
  // The items of this page, and those with its first key that earlier pages had.
  int64_t wanted_;
  WindowPage page_;
  std::vector<BucketRow> displaced_;
};

}  // namespace

WindowPage ReadWindow(const Timeline& timeline, const WindowQuery& query, const Job& job) {
  return WindowReader(timeline, query).Read(job);
}

}  // namespace hangar
