#include "analysis/reports/step_stats.h"

#include "analysis/reports/figures.h"
#include "analysis/reports/idle_causes.h"
#include "analysis/reports/straggler.h"

namespace hangar {
namespace {

string_view Describe(v1::StepSource source) {
  switch (source) {
    case v1::STEP_SOURCE_MARKERS: return "Steps are the job's own step markers.";
    case v1::STEP_SOURCE_FILE: return "Steps are the groups that the profiler wrote into the file.";
    case v1::STEP_SOURCE_ROOT_EVENTS:
      return "The job marks no steps, so each function call, session run or request is one.";
    case v1::STEP_SOURCE_LOOP:
      return "The job marks no steps, so each iteration of the loop in its graph is one.";
    case v1::STEP_SOURCE_DEVICE: return "Steps are those that the device recorded.";
    case v1::STEP_SOURCE_INFERRED:
      return "The job marks no steps, so they are inferred from the repeating cycle of program "
             "launches.";
    default: return "No steps were found.";
  }
}

void AddParts(int64_t total_ps, int64_t compute_ps, int64_t communication_ps, int64_t copy_ps,
              int64_t input_ps, v1::Breakdown& sum) {
  sum.set_compute_ps(sum.compute_ps() + compute_ps);
  sum.set_exposed_communication_ps(sum.exposed_communication_ps() + communication_ps);
  sum.set_copy_ps(sum.copy_ps() + copy_ps);
  sum.set_input_wait_ps(sum.input_wait_ps() + input_ps);
  sum.set_idle_ps(sum.idle_ps() + total_ps - compute_ps - communication_ps - copy_ps - input_ps);
}

void AddStep(const DeviceStep& row, v1::Breakdown& sum) {
  AddParts(row.duration_ps, row.compute_ps, row.communication_ps, row.copy_ps, row.input_ps, sum);
}

template <typename Message>
void SetTimes(const DeviceStep& row, int64_t offset_ps, Message& message) {
  message.set_start_ps(row.start_ps + offset_ps);
  message.set_duration_ps(row.duration_ps);
  AddStep(row, *message.mutable_breakdown());
}

std::string ExplainIdle(const v1::GetStepStatsResponse& response, int64_t idle_ps) {
  std::string text;
  for (int rank = 0; rank < std::min(2, response.idle_causes_size()); ++rank) {
    const v1::IdleCause& cause = response.idle_causes(rank);
    const double share = std::min(1.0, Share(cause.idle_ps(), idle_ps));
    if (share < 0.25) break;
    absl::StrAppend(&text, " For ", FormatPercent(share),
                    rank == 0 ? " of the idle time, the host is in \"" : ", it is in \"",
                    cause.name(), "\".");
  }
  if (!text.empty()) return text;
  return " No single recorded call covers much of the idle time; if the capture has no Python "
         "calls, profile with them.";
}

std::string Verdict(const v1::GetStepStatsResponse& response, size_t whole_steps) {
  struct Part {
    int64_t (v1::Breakdown::*time_ps)() const;
    string_view bound;
    string_view what;
  };
  const std::array<Part, 5> parts = {{
      {&v1::Breakdown::compute_ps, "compute", "compute"},
      {&v1::Breakdown::exposed_communication_ps, "communication", "exposed communication"},
      {&v1::Breakdown::copy_ps, "copies", "copies"},
      {&v1::Breakdown::input_wait_ps, "its input", "waiting for input"},
      {&v1::Breakdown::idle_ps, "the host, which leaves the device idle", "idle"},
  }};
  const auto time_ps = [&](const Part& part) {
    return (response.breakdown().*part.time_ps)() + (response.between_steps().*part.time_ps)();
  };
  int64_t total_ps = 0;
  for (const Part& part : parts) total_ps += time_ps(part);
  const Part& bound = *std::ranges::max_element(parts, {}, time_ps);
  std::string verdict = absl::StrCat(
      "The job is bound by ", bound.bound, ": ", FormatPercent(Share(time_ps(bound), total_ps)),
      " of the time over ", whole_steps, whole_steps == 1 ? " step" : " steps", " (median ",
      FormatDuration(response.duration().p50_ps()), ") is ", bound.what);
  for (const Part& part : parts) {
    const double share = Share(time_ps(part), total_ps);
    if (&part != &bound && share >= 0.01)
      absl::StrAppend(&verdict, ", ", FormatPercent(share), " ", part.what);
  }
  absl::StrAppend(&verdict, ".",
                  &bound == &parts.back() ? ExplainIdle(response, time_ps(bound)) : "");
  return verdict;
}

class StepReport : public JobSteps {
 public:
  StepReport(const CaptureView& capture, StepRange range) : JobSteps(capture, range) {
    Summarise(capture, summary_);
  }

  // What every page says.
  const v1::GetStepStatsResponse& summary() const { return summary_; }
  size_t bytes() const {
    // With the hosts' tables, which it keeps alive.
    size_t rows = 0;
    for (const StepTables& host : hosts())
      rows += host.device_steps.size() + host.host_steps.size();
    return steps().size() * sizeof(JobStep) + 50 * rows;
  }

  void Fill(const CaptureView& capture, size_t index, v1::Step& out) const {
    const JobStep& step = steps()[index];
    const StepTables& slowest = hosts()[step.slowest.host];
    const int64_t id = slowest.host_steps[step.slowest.host_step].step;
    out.set_name(slowest.names->name(id));
    out.set_step_number(slowest.names->number(id));
    out.set_partial(step.partial);
    SetTimes(SlowestRow(step.slowest), capture.hosts[step.slowest.host].offset_ps, out);
    if (const std::optional<int64_t> period_ps = PeriodPs(index)) out.set_period_ps(*period_ps);
    for (const JobStep::Member member : step.members) {
      const StepTables& tables = hosts()[member.host];
      const HostView& view = capture.hosts[member.host];
      v1::Step::Host& host = *out.add_hosts();
      host.set_name(view.name());
      SetTimes(SlowestRow(member), view.offset_ps, host);
      if (const auto last = LastToArrive(member)) host.set_collective_ps(last->collective_ps);
      const HostStep host_step = tables.host_steps[member.host_step];
      for (int64_t position = host_step.first_device; position < host_step.end_device; ++position) {
        const DeviceStep row = tables.device_steps[position];
        v1::Step::Device& device = *host.add_devices();
        device.set_name(tables.summary->devices(static_cast<int>(row.device)));
        SetTimes(row, view.offset_ps, device);
      }
    }
  }

 private:
  void Summarise(const CaptureView& capture, v1::GetStepStatsResponse& response) const {
    response.set_step_count(static_cast<int64_t>(steps().size()));
    for (const StepTables& host : hosts()) {
      if (response.source() == v1::STEP_SOURCE_UNSPECIFIED && host.host_steps.size() > 0)
        response.set_source(host.names->source());
    }
    response.set_source_description(std::string(Describe(response.source())));
    Diagnose(response, "inferred_steps",
             response.source() == v1::STEP_SOURCE_INFERRED ? response.step_count() : 0,
             Describe(response.source()));
    if (steps().empty()) {
      response.set_verdict(
          response.source() == v1::STEP_SOURCE_UNSPECIFIED
              ? "There is no verdict, since nothing marks the steps and no launch repeats: mark "
                "each step with "
                "jax.profiler.StepTraceAnnotation or tf.profiler.experimental.Trace."
              : "There is no verdict, since no step has a number in the range asked for.");
      return Diagnose(response, "no_steps", 1, response.verdict());
    }

    std::vector<int64_t> durations_ps;
    std::vector<int64_t> periods_ps;
    for (const size_t index : Whole()) {
      const DeviceStep row = SlowestRow(steps()[index].slowest);
      durations_ps.push_back(row.duration_ps);
      AddStep(row, *response.mutable_breakdown());
      if (const std::optional<int64_t> period_ps = PeriodPs(index)) {
        periods_ps.push_back(*period_ps);
        AddParts(row.gap_ps, row.gap_compute_ps, row.gap_communication_ps, row.gap_copy_ps,
                 row.gap_input_ps, *response.mutable_between_steps());
      }
    }
    *response.mutable_duration() = SpreadOf(durations_ps);
    if (!periods_ps.empty()) *response.mutable_period() = SpreadOf(periods_ps);
    ReportIdleCauses(*this, response);
    response.set_verdict(Verdict(response, durations_ps.size()));
    if (capture.hosts.size() > 1) FindStraggler(capture, *this, response);
  }

  v1::GetStepStatsResponse summary_;
};

}  // namespace

NextPage ReportSteps(const CaptureView& capture, const v1::GetStepStatsRequest& request,
                     const Cursor& cursor, v1::GetStepStatsResponse& response) {
  // A step of many hosts is as large as that many steps.
  PageBudget budget(request.page_size(),
                    std::clamp<int64_t>(4000 / std::ssize(capture.hosts), 20, 1000), 20'000);
  const auto report = capture.Recall(capture.question, [&] {
    return std::make_shared<StepReport>(capture, StepRange::Of(request).value_or(StepRange()));
  });
  response.MergeFrom(report->summary());
  budget.Reserve(response.ByteSizeLong());
  for (int64_t index = cursor.index; index < response.step_count(); ++index) {
    if (budget.full()) return Cursor{index};
    v1::Step& step = *response.add_steps();
    report->Fill(capture, index, step);
    budget.Count(step);
  }
  return std::nullopt;
}

}  // namespace hangar
