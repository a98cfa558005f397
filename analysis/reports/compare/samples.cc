#include "analysis/reports/compare/samples.h"

#include "analysis/reports/op_summary.h"

namespace hangar {
namespace {

bool Counts(const stored::DeviceOpSummary& device) { return device.type() != "SparseCore"; }

}  // namespace

StepSamples::StepSamples(const CaptureView& capture, StepRange range) {
  for (const OpSide side : {OpSide::kAccelerators, OpSide::kCpu}) {
    if (device_count_ > 0) break;
    summaries_.clear();
    for (const HostView& host : capture.hosts) {
      const auto level = static_cast<uint8_t>(side);
      const auto summary =
          GetMessage<stored::OpSummary>(*host.records, {RecordKind::kOpSummary, level});
      summaries_.emplace_back(level, summary);
      for (const stored::DeviceOpSummary& device : summary->devices()) {
        if (!Counts(device)) continue;
        ++device_count_;
        ++hardware[!device.device().model().empty() ? device.device().model()
                   : side == OpSide::kCpu           ? "CPU"
                                                    : device.type()];
      }
    }
  }
  const JobSteps job(capture, range);
  std::vector<size_t> chosen = job.Whole();
  const size_t step_count = chosen.size();
  // More would not sharpen the medians, and the work grows with steps times devices, or times ops.
  int op_count = 1;
  for (const auto& [level, summary] : summaries_)
    op_count = std::max(op_count, summary->ops_size());
  const size_t most =
      std::clamp(std::min(4000 / std::max(1, device_count_), 5'000'000 / op_count), 20, 500);
  if (chosen.size() > most)
    chosen.erase(chosen.begin(), chosen.end() - static_cast<ptrdiff_t>(most));
  for (const size_t index : chosen) {
    const DeviceStep row = job.SlowestRow(job.steps()[index].slowest);
    durations_ps.push_back(static_cast<double>(row.duration_ps));
    if (const auto period_ps = job.PeriodPs(index))
      periods_ps.push_back(static_cast<double>(*period_ps));
    int64_t idle_ps = row.duration_ps + row.gap_ps;
    size_t part = 0;
    for (const int64_t ps :
         {row.compute_ps + row.gap_compute_ps, row.communication_ps + row.gap_communication_ps,
          row.copy_ps + row.gap_copy_ps, row.input_ps + row.gap_input_ps}) {
      parts_ps[part++].push_back(static_cast<double>(ps));
      idle_ps -= ps;
    }
    parts_ps[part].push_back(static_cast<double>(idle_ps));
  }
  AddOps(capture, job, chosen);
  AddStages(capture, step_count);
}

void StepSamples::AddOps(const CaptureView& capture, const JobSteps& job,
                         const std::vector<size_t>& chosen) {
  // Cells know only a step's number, so steps that share one share its time evenly.
  std::map<int64_t, std::vector<size_t>> samples_of;
  absl::flat_hash_map<int64_t, double> uses;
  for (const JobStep& step : job.steps()) ++uses[job.NumberOf(step.slowest)];
  for (size_t sample = 0; sample < chosen.size(); ++sample) {
    samples_of[job.NumberOf(job.steps()[chosen[sample]].slowest)].push_back(sample);
  }
  absl::flat_hash_map<std::tuple<string_view, string_view, string_view>, size_t> positions;
  for (size_t host = 0; host < summaries_.size(); ++host) {
    const auto& [level, summary] = summaries_[host];
    absl::flat_hash_map<uint64_t, string_view> programs;
    for (const auto& program : summary->programs()) programs[program.id()] = program.name();
    std::vector<size_t> position_of(summary->ops_size(), SIZE_MAX);
    const auto series_of = [&, &summary = summary](int64_t index) -> Series& {
      if (position_of[index] == SIZE_MAX) {
        const stored::Op& op = summary->ops(static_cast<int>(index));
        const string_view program = op.has_program_id() ? programs[op.program_id()] : "";
        position_of[index] =
            positions.try_emplace({program, op.name(), op.provenance()}, ops.size()).first->second;
        if (position_of[index] == ops.size()) ops.push_back({&op, program, Series(chosen.size())});
      }
      return ops[position_of[index]].time_ps;
    };
    for (const stored::DeviceOpSummary& device : summary->devices()) {
      const PackedRows<OpPart> parts(device.parts());
      for (const auto& page : device.pages()) {
        const auto first = samples_of.lower_bound(page.first_step());
        if (!Counts(device) || first == samples_of.end() || first->first > page.last_step())
          continue;
        const Record record =
            capture.hosts[host].records->Get({RecordKind::kOpCells, level, page.position()});
        const PackedRows<OpCell> cells(record.bytes);
        for (size_t row = 0, end = 0; row < cells.size(); row = end) {
          const int64_t number = cells[row].step_number;
          while (end < cells.size() && cells[end].step_number == number) ++end;
          const auto samples = samples_of.find(number);
          if (samples == samples_of.end()) continue;
          const double weight = 1 / (uses[number] * device_count_);
          for (; row < end; ++row) {
            const OpCell cell = cells[row];
            Series& series = series_of(parts[cell.part].op);
            for (const size_t sample : samples->second)
              series[sample] += weight * static_cast<double>(cell.time_ps - cell.nested_ps);
          }
        }
      }
    }
  }
}

void StepSamples::AddStages(const CaptureView& capture, size_t step_count) {
  for (const HostView& host : capture.hosts) {
    const auto summary =
        GetMessage<stored::PipelineSummary>(*host.records, {RecordKind::kPipelines});
    const int64_t steady = summary->wait().steady_step_count();
    const auto steps = static_cast<double>(steady > 0 ? steady : std::max<size_t>(1, step_count));
    for (const v1::Pipeline& pipeline : summary->pipelines()) {
      for (const v1::Stage& each : pipeline.stages()) {
        Stage& stage = stages.try_emplace(each.iterator_long_name(), Stage{each.iterator_name(), 0})
                           .first->second;
        stage.blocking_ps = std::max(
            stage.blocking_ps,
            static_cast<double>(each.blocking_time_ps() - each.warmup_blocking_time_ps()) / steps);
      }
    }
  }
}

}  // namespace hangar
