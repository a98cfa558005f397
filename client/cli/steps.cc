#include <cmath>

#include "client/cli/commands.h"
#include "client/cli/remote_command.h"

namespace hangar {
namespace {

constexpr std::array<const char*, 5> kShades = {"█", "▓", "▒", "░", "·"};

std::array<int64_t, 5> PartsOf(const v1::Breakdown& breakdown) {
  return {breakdown.compute_ps(), breakdown.exposed_communication_ps(), breakdown.copy_ps(),
          breakdown.input_wait_ps(), breakdown.idle_ps()};
}

// `item` is a step, or its part on one host or device.
template <typename Item>
void AddRow(const std::string& name, const std::string& period, const Item& item,
            int64_t longest_ps, Table& table) {
  constexpr double kBarWidth = 30;
  std::vector<std::string> cells = {name, FormatDuration(item.duration_ps()), period, ""};
  const auto parts = PartsOf(item.breakdown());
  int64_t sum_ps = 0;
  int64_t drawn = 0;
  for (size_t part = 0; part < parts.size(); ++part) {
    sum_ps += parts[part];
    for (; drawn < std::lround(kBarWidth * Share(sum_ps, longest_ps)); ++drawn)
      cells[3] += kShades[part];
    cells.push_back(parts[part] == 0 ? "" : FormatDuration(parts[part]));
  }
  table.Add(cells);
}

// A row for each host, and in it a mark for each step: the higher, the less it waited in
// collectives.
void PrintHosts(const v1::GetStepStatsResponse& response) {
  std::map<std::string, std::vector<int64_t>> working_ps;
  int64_t most_ps = 0;
  for (int index = 0; index < std::min(response.steps_size(), 60); ++index) {
    for (const v1::Step::Host& host : response.steps(index).hosts()) {
      std::vector<int64_t>& row = working_ps[host.name()];
      row.resize(index);
      most_ps = std::max(most_ps, row.emplace_back(host.duration_ps() - host.collective_ps()));
    }
  }
  Table table({"Host", "Time outside collectives", "", ">Clock offset", "From", ">Skew"});
  for (const v1::ClockOffset& clock : response.clock_offsets()) {
    table.Add({clock.host(), Sparkline(working_ps[clock.host()], most_ps),
               clock.host() == response.straggler().host() ? "◀ straggler" : "",
               FormatDuration(clock.offset_ps()), clock.source(),
               clock.has_collective_skew_ps() ? FormatDuration(clock.collective_skew_ps()) : ""});
  }
  table.Print();
}

// The report that explains the largest part of the steps.
std::string NextCommand(const v1::GetStepStatsRequest& request,
                        const v1::GetStepStatsResponse& response) {
  std::string subject = request.capture_id();
  if (response.has_straggler())
    return absl::StrCat("steps ", subject, " --host ", response.straggler().host());
  for (const std::string& host : request.hosts()) absl::StrAppend(&subject, " --host ", host);
  const std::string exposed = absl::StrCat("ops ", subject, " --sort exposed");
  const int64_t step = response.steps(response.steps_size() / 2).step_number();
  const std::array<std::string, 5> by_part = {"ops " + subject, exposed, exposed,
                                              "pipeline " + subject,
                                              absl::StrCat("top ", subject, " --step ", step)};
  auto parts = PartsOf(response.breakdown());
  std::ranges::transform(parts, PartsOf(response.between_steps()), parts.begin(), std::plus());
  return by_part.at(std::ranges::max_element(parts) - parts.begin());
}

class ShowSteps : public ReportCommand {
 public:
  void Declare(Arguments& arguments) override {
    ReportCommand::Declare(arguments);
    steps_.Declare(arguments);
    arguments.Flag("--devices", devices_, "Show each host and device under its step");
    DeclareLimit(arguments, 30);
  }

  int Run() override {
    auto request = NewRequest<v1::GetStepStatsRequest>();
    steps_.Apply(request);
    return Show(Ask<v1::GetStepStatsResponse>(request, limit()),
                [&](const auto& response) { Print(request, response); });
  }

 private:
  void Print(const v1::GetStepStatsRequest& request,
             const v1::GetStepStatsResponse& response) const {
    if (response.steps().empty()) return PrintLine("No steps.");
    int64_t longest_ps = 0;
    for (const v1::Step& step : response.steps())
      longest_ps = std::max(longest_ps, step.duration_ps());
    Table table({"Step", ">Duration", ">Period", "", ">█ Compute", ">▓ Communication", ">▒ Copies",
                 ">░ Input", ">· Idle"});
    for (const v1::Step& step : response.steps()) {
      AddRow(step.name() + (step.partial() ? " (partial)" : ""),
             step.has_period_ps() ? FormatDuration(step.period_ps()) : "", step, longest_ps, table);
      for (const v1::Step::Host& host : step.hosts()) {
        for (const v1::Step::Device& device : host.devices()) {
          if (devices_)
            AddRow(absl::StrCat("  ", host.name(), " ", device.name()), "", device, longest_ps,
                   table);
        }
      }
    }
    table.Print();
    PrintRest(response.steps_size(), response.step_count());
    const v1::Spread& spread = response.duration();
    PrintLine();
    PrintParagraph(absl::StrCat(
        response.source_description(), " They take ", FormatDuration(spread.min_ps()), " to ",
        FormatDuration(spread.max_ps()), ", with a median of ", FormatDuration(spread.p50_ps()),
        " and a standard deviation of ", FormatDuration(spread.standard_deviation_ps()), "."));
    PrintHosts(response);
    PrintParagraph(response.verdict());
    PrintLine(Printable("Next: hangar " + NextCommand(request, response)));
  }

  StepRangeArguments steps_;
  bool devices_ = false;
};

}  // namespace

std::unique_ptr<Command> StepsCommand() { return std::make_unique<ShowSteps>(); }

}  // namespace hangar
