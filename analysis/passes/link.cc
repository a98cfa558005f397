#include "analysis/passes/link.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

namespace hangar {
namespace {

// The links that an event's name implies.
enum class Implied : uint8_t {
  kNone,
  kEnqueueRequest,
  kRunRequest,
  kEnqueueProgram,
  kCompleteProgram,
  // Producers from before contexts were recorded link by the executor's step id.
  kRunFunction,
  kCallFunction,
  kExecuteFunction,
};

Implied ImpliedBy(string_view name) {
  static const auto implied = [] {
    absl::flat_hash_map<string_view, Implied> all;
    const auto add = [&](Implied role, std::initializer_list<string_view> names) {
      for (const string_view each : names) all[each] = role;
    };
    add(Implied::kEnqueueRequest, {"EnqueueRequestLocked"});
    add(Implied::kRunRequest,
        {"RunProgramRequest", "HostCallbackRequest", "TransferH2DRequest",
         "TransferPreprocessedH2DRequest", "TransferD2HRequest", "OnDeviceSendRequest",
         "OnDeviceRecvRequest", "OnDeviceSendRecvLocalRequest", "OnDeviceSendRequestMulti",
         "OnDeviceRecvRequestMulti", "CustomWait", "PjrtAsyncWait"});
    add(Implied::kEnqueueProgram, {"DoEnqueueProgram"});
    add(Implied::kCompleteProgram, {"CompleteCallbacks"});
    add(Implied::kRunFunction, {"TraceContext", "FunctionRun", "SessionRun", "RunGraph"});
    add(Implied::kCallFunction,
        {"CallOp", "IfOp", "CaseOp", "PartitionedCallOp", "RemoteCallOp", "SymbolicGradientOp",
         "NumericalGradientOp-EvalLeft", "NumericalGradientOp-EvalRight"});
    add(Implied::kExecuteFunction,
        {"ExecutorState::Process", "ExecutorDoneCallback", "RunGraphDone"});
    return all;
  }();
  const auto found = implied.find(name);
  return found == implied.end() ? Implied::kNone : found->second;
}

// Ends with equal keys are one flow. A key is a 64-bit hash of what must match.
struct End {
  uint64_t key;
  Row row;
  FlowRole role;
};

// Keeps keys of different origin apart.
enum class Namespace : uint8_t { kContext, kCorrelation, kRequest, kProgram, kStepId, kArrow };

template <typename... Parts>
uint64_t KeyOf(Namespace space, Parts... parts) {
  const std::array<int64_t, sizeof...(parts)> words = {static_cast<int64_t>(parts)...};
  return XXH3_64bits_withSeed(words.data(), sizeof words, static_cast<uint64_t>(space));
}

constexpr StatMask kProducer = MaskOf(Stat::kProducerType, Stat::kProducerId);
constexpr StatMask kConsumer = MaskOf(Stat::kConsumerType, Stat::kConsumerId);
constexpr StatMask kLinking = kProducer | kConsumer |
                              MaskOf(Stat::kCorrelationId, Stat::kFlow, Stat::kRunId,
                                     Stat::kRequestId, Stat::kId, Stat::kFunctionStepId);

// Lists the flow ends of one track's events.
class EndFinder {
 public:
  EndFinder(const Trace& trace, const Track& track, const std::vector<Implied>& implied)
      : trace_(trace),
        plane_(trace.planes[track.plane]),
        implied_(implied),
        holds_programs_(plane_.kind == Plane::Kind::kTensorCore && track.name == "XLA Modules"),
        // No process has this id, and "no process" matches only itself.
        process_(plane_.process_id.value_or(INT64_MIN)) {}

  void Find(Row row, LargeVector<End>& ends) const {
    const EventStats stats = trace_.stats(row);
    if (!stats.HasAny(kLinking)) return;
    const std::optional<End> implied = ImpliedEnd(row, stats);
    if (implied) ends.push_back(*implied);
    const bool produces = stats.HasAll(kProducer);
    if (produces && !(implied && implied->role.produces())) {
      ends.push_back(ContextEnd(row, stats.Integer(Stat::kProducerType),
                                stats.Integer(Stat::kProducerId), process_, FlowRole::kProduces));
    }
    if (stats.HasAll(kConsumer) && !(implied && implied->role.consumes())) {
      ends.push_back(ContextEnd(
          row, stats.Integer(Stat::kConsumerType), stats.Integer(Stat::kConsumerId),
          produces ? process_ : stats.Integer(Stat::kProcess, process_), FlowRole::kConsumes));
    }
    if (stats.Has(Stat::kCorrelationId)) {
      const uint8_t direction =
          plane_.kind == Plane::Kind::kHost ? FlowRole::kProduces : FlowRole::kConsumes;
      ends.push_back({KeyOf(Namespace::kCorrelation, stats.Integer(Stat::kCorrelationId)), row,
                      FlowRole::Of(FlowKind::kGpuLaunch, direction)});
    }
    if (stats.Has(Stat::kFlow)) {
      // Bit 0 is inbound and bit 1 outbound; the id follows, in 56 bits.
      const auto flow = static_cast<uint64_t>(stats.Integer(Stat::kFlow));
      const int directions =
          ((flow & 1) != 0 ? FlowRole::kConsumes : 0) | ((flow & 2) != 0 ? FlowRole::kProduces : 0);
      ends.push_back({KeyOf(Namespace::kArrow, flow << 6 >> 8), row,
                      FlowRole::Of(FlowKind::kArrow, directions)});
    }
  }

 private:
  static End ContextEnd(Row row, int64_t type, int64_t id, int64_t process, uint8_t direction) {
    const auto kind =
        static_cast<FlowKind>(type >= 0 && type < static_cast<int>(FlowKind::kArrow) ? type : 0);
    return {KeyOf(Namespace::kContext, type, id, kind == FlowKind::kTpuLaunch ? 0 : process), row,
            FlowRole::Of(kind, direction)};
  }

  std::optional<End> ImpliedEnd(Row row, EventStats stats) const {
    if (holds_programs_) return ProgramEnd(row, stats, plane_.ordinal, FlowRole::kConsumes);
    const Implied implied = implied_[trace_.kind[row].type];
    switch (implied) {
      case Implied::kNone: break;
      case Implied::kEnqueueRequest:
      case Implied::kRunRequest:
        if (!stats.HasAll(MaskOf(Stat::kRequestId, Stat::kQueueAddress))) break;
        return End{KeyOf(Namespace::kRequest, stats.Integer(Stat::kRequestId),
                         stats.Integer(Stat::kQueueAddress), process_),
                   row,
                   FlowRole::Of(FlowKind::kTpuStream, implied == Implied::kRunRequest
                                                          ? FlowRole::kConsumes
                                                          : FlowRole::kProduces)};
      case Implied::kEnqueueProgram:
      case Implied::kCompleteProgram:
        if (!stats.Has(Stat::kDeviceOrdinal)) break;
        return ProgramEnd(
            row, stats, stats.Integer(Stat::kDeviceOrdinal),
            implied == Implied::kEnqueueProgram ? FlowRole::kProduces : FlowRole::kConsumes);
      case Implied::kRunFunction: return StepIdEnd(row, stats, Stat::kId, FlowRole::kProduces);
      case Implied::kCallFunction:
        return StepIdEnd(row, stats, Stat::kFunctionStepId, FlowRole::kProduces);
      case Implied::kExecuteFunction: return StepIdEnd(row, stats, Stat::kId, FlowRole::kConsumes);
    }
    return std::nullopt;
  }

  static std::optional<End> ProgramEnd(Row row, EventStats stats, int64_t ordinal,
                                       uint8_t direction) {
    if (!stats.HasAll(MaskOf(Stat::kRunId, Stat::kQueueId))) return std::nullopt;
    // The device records only the low 27 bits of a run's id.
    const int64_t run = stats.Integer(Stat::kRunId) & ((1 << 27) - 1);
    return End{KeyOf(Namespace::kProgram, ordinal, stats.Integer(Stat::kQueueId), run,
                     stats.Integer(Stat::kCoreType)),
               row, FlowRole::Of(FlowKind::kTpuLaunch, direction)};
  }

  std::optional<End> StepIdEnd(Row row, EventStats stats, Stat id, uint8_t direction) const {
    if (!stats.Has(id) || stats.HasAll(direction == FlowRole::kProduces ? kProducer : kConsumer))
      return std::nullopt;
    return End{KeyOf(Namespace::kStepId, stats.Integer(id), process_), row,
               FlowRole::Of(FlowKind::kExecutor, direction)};
  }

  const Trace& trace_;
  const Plane& plane_;
  const std::vector<Implied>& implied_;
  bool holds_programs_;
  int64_t process_;
};

LargeVector<End> FindEnds(const Trace& trace, const Job& job) {
  std::vector<Implied> implied(trace.types.size());
  for (size_t type = 0; type < implied.size(); ++type)
    implied[type] = ImpliedBy(trace.types[type].name);
  std::vector<LargeVector<End>> by_track(trace.source_track_count);
  job.ForEach(by_track.size(), [&](size_t index) {
    const Track& track = trace.tracks[index];
    const EndFinder finder(trace, track, implied);
    by_track[index] = job.Gather<End>(track.begin, track.end,
                                      [&](Row row, auto& ends) { finder.Find(row, ends); });
  });
  return Job::Concatenate(by_track);
}

// Launch ids wrap around. What ran belongs to the last launch before it.
void SplitByLaunch(const Trace& trace, uint32_t member, Flows& flows) {
  std::vector<uint32_t> ring = {member};
  while (flows.next[ring.back()] != member) ring.push_back(flows.next[ring.back()]);
  std::ranges::sort(ring, {}, [&](uint32_t end) {
    return std::tuple(trace.start_ps[flows.row[end]], flows.role[end].consumes(), end);
  });
  uint32_t head = ring.front();
  bool launched = false;
  for (const uint32_t end : ring) {
    if (flows.role[end].produces() && std::exchange(launched, true)) head = end;
    flows.next[end] = end;
    std::swap(flows.next[end], flows.next[head]);
  }
}

// Joins the ends whose keys fall in one share, so that threads need no lock.
void JoinShare(const Trace& trace, const LargeVector<End>& ends, size_t share, size_t shares,
               Flows& flows) {
  struct Ring {
    uint32_t last;
    uint32_t launches;
  };
  absl::flat_hash_map<uint64_t, Ring, std::identity> rings;
  // Most flows have two ends.
  rings.reserve(ends.size() / shares / 2);
  std::vector<uint32_t> relaunched;
  const auto is_ours = [&](const End& end) { return (end.key >> 56) % shares == share; };
  constexpr size_t kAhead = 48;
  for (uint32_t index = 0; index < ends.size(); ++index) {
    const End& end = ends[index];
    // The map goes by the low bits. It is far larger than the processor's caches.
    if (index + kAhead < ends.size() && is_ours(ends[index + kAhead]))
      rings.prefetch(ends[index + kAhead].key);
    if (!is_ours(end)) continue;
    Ring& ring = rings.try_emplace(end.key, Ring{index, 0}).first->second;
    flows.next[index] = index;
    std::swap(flows.next[index], flows.next[std::exchange(ring.last, index)]);
    const bool is_launch =
        end.role.kind() == FlowKind::kGpuLaunch || end.role.kind() == FlowKind::kTpuLaunch;
    if (is_launch && end.role.produces() && ++ring.launches == 2) relaunched.push_back(index);
  }
  for (const uint32_t member : relaunched) SplitByLaunch(trace, member, flows);
}

}  // namespace

Flows LinkFlows(const Trace& trace, const Job& job) {
  const LargeVector<End> ends = FindEnds(trace, job);
  Flows flows;
  flows.row.reserve(ends.size());
  flows.role.reserve(ends.size());
  for (const End& end : ends) {
    flows.row.push_back(end.row);
    flows.role.push_back(end.role);
  }
  flows.next.resize(ends.size());
  constexpr size_t kShares = 4;
  job.ForEach(kShares, [&](size_t share) { JoinShare(trace, ends, share, kShares, flows); });
  return flows;
}

std::vector<PoolRegion> FindPoolRegions(const Trace& trace, const Job& job) {
  constexpr string_view kStart = "ThreadpoolListener::StartRegion";
  const auto markers = trace.HostTypes(
      [&](string_view name) { return name == kStart || name == "ThreadpoolListener::StopRegion"; });
  std::vector<PoolRegion> regions;
  std::vector<size_t> open;
  Row track_end = 0;
  for (const Row row : trace.RowsOfTypes(markers, job)) {
    if (row >= track_end) {
      track_end = trace.TrackOf(row).end;
      open.clear();
    }
    if (trace.type(row).name.size() == kStart.size()) {
      open.push_back(regions.size());
      regions.push_back({row, kNoRow});
    } else if (!open.empty()) {
      regions[open.back()].stop = row;
      open.pop_back();
    }
  }
  std::erase_if(regions, [&](PoolRegion region) {
    return region.stop == kNoRow || !trace.stats(region.start).Has(Stat::kConsumerId);
  });
  return regions;
}

}  // namespace hangar
