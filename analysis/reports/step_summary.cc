#include "analysis/reports/step_summary.h"

#include <array>
#include <numeric>

#include "analysis/passes/spread.h"
#include "analysis/passes/tpu_lines.h"
#include "analysis/reports/figures.h"
#include "analysis/reports/idle_causes.h"
#include "analysis/reports/step_tables.h"

namespace hangar {
namespace {

// Each activity, and then the time of loops and calls that none of their ops fills.
constexpr size_t kContainers = stored::Activity_ARRAYSIZE;
constexpr size_t kLayers = kContainers + 1;
constexpr uint8_t kIgnored = kLayers;

// Says how a stretch of a device's time divides among the activities.
class ActivityTimeline {
 public:
  // `layers` has each run's layer.
  ActivityTimeline(const Trace& trace, const DeviceOps& device, const std::vector<uint8_t>& layers,
                   const std::vector<Interval>& input_waits) {
    for (size_t layer = 0; layer < kLayers; ++layer) {
      const bool adds_waits = layer == stored::INPUT_WAIT && !input_waits.empty();
      if (!adds_waits && std::ranges::find(layers, layer) == layers.end()) continue;
      IntervalSet& covered = covered_[layer].emplace();
      auto wait = layer >= stored::INPUT_WAIT ? input_waits.begin() : input_waits.end();
      for (size_t run = 0; run < layers.size(); ++run) {
        if (layers[run] > layer) continue;
        const Interval span = device.SpanOf(trace, device.runs[run]);
        for (; wait != input_waits.end() && wait->start_ps < span.start_ps; ++wait)
          covered.Append(*wait);
        covered.Append(span);
      }
      for (; wait != input_waits.end(); ++wait) covered.Append(*wait);
    }
  }

  // By stored::Activity.
  std::array<int64_t, kLayers> Split(Interval span) const {
    std::array<int64_t, kLayers> parts{};
    int64_t counted_ps = 0;
    for (size_t layer = 0; layer < kLayers; ++layer) {
      if (const auto& covered = covered_[layer])
        counted_ps += parts[layer] = covered->Overlap(span) - counted_ps;
    }
    parts[stored::COMPUTE] += parts[kContainers];
    return parts;
  }

  int64_t IdlePs(Interval span) const {
    const auto parts = Split(span);
    return span.empty()
               ? 0
               : span.duration_ps() - std::reduce(parts.begin(), parts.begin() + kContainers);
  }

 private:
  // Each layer with all before it. Absent where a layer adds nothing.
  std::array<std::optional<IntervalSet>, kLayers> covered_;
};

// What a device did for one step.
struct Work {
  Interval span = kNoInterval;
  int64_t runs = 0;
  int64_t collective_ps = 0;
  Interval collectives = kNoInterval;

  bool happened() const { return span.start_ps <= span.end_ps; }
};

// By step id.
struct DeviceWork {
  std::vector<Work> work;
  std::vector<std::optional<DeviceStep>> rows;
};

class StepSummariser {
 public:
  StepSummariser(const Analysis& analysis, const std::vector<Interval>& input_waits, const Job& job)
      : analysis_(analysis),
        trace_(analysis.trace),
        steps_(analysis.steps),
        input_waits_(input_waits),
        job_(job) {}

  stored::StepSummary Summarise() {
    stored::StepSummary summary;
    std::vector<const DeviceOps*> devices;
    for (const DeviceOps& device : analysis_.ops.main().devices) {
      if (device.kind == Plane::Kind::kSparseCore) continue;
      devices.push_back(&device);
      summary.add_devices(Shorten(trace_.planes[device.plane].name, 1000));
    }
    // With no ops at all, the steps are still there to be timed.
    const DeviceOps no_ops{.kind = Plane::Kind::kHost};
    if (devices.empty()) {
      devices.push_back(&no_ops);
      summary.add_devices("/host:CPU");
    }
    if (analysis_.ops.accelerators.devices.empty()) MarkDatasetRows();
    devices_.resize(devices.size());
    job_.ForEach(devices.size(),
                 [&](size_t index) { SummariseDevice(*devices[index], index, summary); });
    Combine(summary);
    return summary;
  }

 private:
  // The ops of tf.data's functions are what the job waits for, not its compute.
  void MarkDatasetRows() {
    if (analysis_.dataset_functions.empty()) return;
    for_dataset_.resize(trace_.source_event_count);
    for (const Row row : trace_.RowsOfTypes(
             trace_.HostTypes([](string_view name) { return name == kExecutorEvent; }), job_)) {
      if (for_dataset_[row] ||
          !analysis_.dataset_functions.contains(trace_.stats(row).Integer(Stat::kId)))
        continue;
      std::fill_n(for_dataset_.begin() + row, trace_.descendants[row] + 1, true);
    }
  }

  uint8_t LayerOf(const DeviceOps& device, const OpRun& run) const {
    if (trace_.kind[run.row].aggregated != 0) return kIgnored;
    if (device.kind == Plane::Kind::kHost &&
        (trace_.step[run.row] == 0 || (!for_dataset_.empty() && for_dataset_[run.row]))) {
      return kIgnored;
    }
    const int64_t activity = device.parts[run.part].activity;
    return run.is_container() && activity == stored::COMPUTE ? kContainers : activity;
  }

  // A step begins on a device once it was called and the step before is done.
  std::vector<std::pair<Interval, StepId>> Windows(const std::vector<Work>& work,
                                                   bool needs_work) const {
    std::vector<std::pair<Interval, StepId>> windows;
    for (StepId step = 1; step < work.size(); ++step) {
      const Interval marker = steps_[step].marker;
      if (work[step].happened()) windows.emplace_back(work[step].span, step);
      if (!work[step].happened() && !needs_work && marker.start_ps <= marker.end_ps)
        windows.emplace_back(marker, step);
    }
    std::ranges::stable_sort(windows, {}, [](const auto& window) { return window.first.start_ps; });
    int64_t free_ps = INT64_MIN;
    for (auto& [window, step] : windows) {
      const Interval marker = steps_[step].marker;
      window.Cover({std::max(marker.start_ps, free_ps), marker.end_ps});
      free_ps = std::max(free_ps, window.end_ps);
    }
    return windows;
  }

  void SummariseDevice(const DeviceOps& device, size_t index, stored::StepSummary& summary) {
    auto& [work, rows] = devices_[index];
    work.resize(steps_.list.size() + 1);
    rows.resize(work.size());
    std::vector<uint8_t> layers;
    layers.reserve(device.runs.size());
    for (const OpRun& run : device.runs) {
      if (layers.emplace_back(LayerOf(device, run)) == kIgnored) continue;
      Work& step = work[trace_.step[run.row]];
      const Interval span = device.SpanOf(trace_, run);
      step.span.Cover(span);
      ++step.runs;
      if (layers.back() != stored::COMMUNICATION) continue;
      step.collective_ps +=
          span.end_ps - std::clamp(step.collectives.end_ps, span.start_ps, span.end_ps);
      step.collectives.Cover(span);
    }
    if (device.kind == Plane::Kind::kTensorCore) {
      const Track line = TpuLines(trace_, trace_.planes[device.plane]).grouping();
      for (Row row = line.begin; row < line.end; ++row)
        work[trace_.step[row]].span.Cover(trace_.span(row));
    }
    // The job's own steps count even if idle. A mere function call must have used the device.
    const bool needs_work = steps_.source != v1::STEP_SOURCE_MARKERS && !device.runs.empty();
    const auto windows = Windows(work, needs_work);
    const ActivityTimeline timeline(trace_, device, layers, input_waits_);
    std::vector<StepPeriod> periods;
    for (size_t i = 0; i < windows.size(); ++i) {
      const Interval window = windows[i].first;
      const Interval gap{window.end_ps, i + 1 < windows.size()
                                            ? std::max(window.end_ps, windows[i + 1].first.start_ps)
                                            : window.end_ps};
      periods.push_back({windows[i].second, {window.start_ps, gap.end_ps}});
      const Work& done = work[windows[i].second];
      const auto in_step = timeline.Split(window);
      const auto in_gap = timeline.Split(gap);
      rows[windows[i].second] = {
          static_cast<int64_t>(index),
          window.start_ps,
          window.duration_ps(),
          in_step[stored::COMPUTE],
          in_step[stored::COMMUNICATION],
          in_step[stored::COPY],
          in_step[stored::INPUT_WAIT],
          gap.duration_ps(),
          in_gap[stored::COMPUTE],
          in_gap[stored::COMMUNICATION],
          in_gap[stored::COPY],
          in_gap[stored::INPUT_WAIT],
          done.collective_ps,
          done.collective_ps > 0 ? done.collectives.end_ps - window.start_ps : 0};
    }
    // A host that falls behind leaves all its devices idle, so the first stands for them.
    if (index == 0)
      SummariseIdleCauses(
          analysis_, periods, [&](Interval span) { return timeline.IdlePs(span); }, summary, job_);
  }

  void Combine(stored::StepSummary& summary) const {
    struct Ordered {
      int64_t start_ps;
      StepId step;
      int64_t runs;
    };
    std::vector<Ordered> order;
    for (StepId step = 1; step <= steps_.list.size(); ++step) {
      Ordered each{INT64_MAX, step, 0};
      for (const auto& [work, rows] : devices_) {
        if (const auto& row = rows[step]) each.start_ps = std::min(each.start_ps, row->start_ps);
        each.runs += work[step].runs;
      }
      if (each.start_ps != INT64_MAX) order.push_back(each);
    }
    std::ranges::stable_sort(order, {}, &Ordered::start_ps);
    // A first or last step was cut off if it ran fewer ops than any whole one.
    int64_t fewest_runs = order.size() > 2 ? INT64_MAX : 0;
    for (size_t i = 0; i < order.size(); ++i) {
      if (order.size() <= 2) fewest_runs = std::max(fewest_runs, order[i].runs);
      if (i > 0 && i + 1 < order.size()) fewest_runs = std::min(fewest_runs, order[i].runs);
    }
    std::vector<HostStep> host_steps;
    std::vector<DeviceStep> device_steps;
    for (const Ordered& each : order) {
      const auto first = static_cast<int64_t>(device_steps.size());
      for (const auto& [work, rows] : devices_) {
        if (const auto& row = rows[each.step]) device_steps.push_back(*row);
      }
      const auto slowest = std::ranges::max_element(
          device_steps.begin() + first, device_steps.end(), {}, &DeviceStep::duration_ps);
      host_steps.push_back({each.step, each.runs < fewest_runs ? 1 : 0, first,
                            static_cast<int64_t>(device_steps.size()),
                            slowest - device_steps.begin()});
    }
    summary.set_host_steps(PackRows(host_steps));
    summary.set_device_steps(PackRows(device_steps));
  }

  const Analysis& analysis_;
  const Trace& trace_;
  const Steps& steps_;
  const std::vector<Interval>& input_waits_;
  const Job& job_;
  // By row. Empty if no row is.
  std::vector<bool> for_dataset_;
  std::vector<DeviceWork> devices_;
};

}  // namespace

void ListSteps(const Steps& steps, RecordSink& sink) {
  stored::StepList list;
  list.set_source(steps.source);
  absl::flat_hash_map<string_view, int64_t> prefixes;
  std::vector<StepName> names;
  for (const StepInfo& step : steps.list) {
    const auto [prefix, added] = prefixes.try_emplace(step.prefix, prefixes.size());
    if (added) list.add_prefixes(Shorten(step.prefix, 1000));
    names.push_back({prefix->second, step.number});
  }
  list.set_steps(PackRows(names));
  PutMessage(sink, {RecordKind::kSteps}, list);
}

void SummariseSteps(const Analysis& analysis, const std::vector<Interval>& input_waits,
                    RecordSink& sink, v1::Headline& headline, const Job& job) {
  const stored::StepSummary summary = analysis.steps.list.empty()
                                          ? stored::StepSummary()
                                          : StepSummariser(analysis, input_waits, job).Summarise();
  PutMessage(sink, {RecordKind::kStepSummary}, summary);
  const PackedRows<DeviceStep> rows(summary.device_steps());
  std::vector<int64_t> durations_ps;
  for (const HostStep& step : PackedRows<HostStep>(summary.host_steps()).Unpack()) {
    if (step.partial == 0) durations_ps.push_back(rows[step.slowest_device].duration_ps);
  }
  if (!durations_ps.empty()) headline.set_step_time_ps(SpreadOf(durations_ps).p50_ps());
}

}  // namespace hangar
