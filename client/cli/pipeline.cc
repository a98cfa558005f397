#include "client/cli/commands.h"
#include "client/cli/remote_command.h"

namespace hangar {
namespace {

using Response = v1::GetDataPipelineStatsResponse;

std::string ParametersOf(const v1::Stage& stage) {
  std::string text;
  for (const char* name :
       {"parallelism", "cycle_length", "batch_size", "buffer_limit", "buffer_size"}) {
    if (stage.parameters().count(name) != 0)
      absl::StrAppend(&text, name, "=", stage.parameters().at(name), " ");
  }
  return text;
}

void PrintPipeline(const Response& response, const v1::Pipeline& pipeline, int64_t wait_ps) {
  PrintLine(absl::StrCat("\n", pipeline.host(), "  ", pipeline.name(),
                         pipeline.background() ? "  (in the background)" : ""));
  const v1::Bottleneck* worst = response.input_bound() && !response.bottlenecks().empty()
                                    ? &response.bottlenecks(0)
                                    : nullptr;
  Table table(
      {"Stage", ">Blocking", "", "", ">Self", ">Calls", ">Slow", ">Median", ">p99", "Parameters"});
  for (const v1::Stage& stage : pipeline.stages()) {
    const bool is_worst = worst != nullptr && worst->host() == pipeline.host() &&
                          worst->pipeline() == pipeline.name() &&
                          worst->iterator_long_name() == stage.iterator_long_name();
    const std::string branch =
        stage.depth() == 0 ? ""
                           : std::string(2 * static_cast<size_t>(stage.depth() - 1), ' ') + "└ ";
    table.Add({branch + stage.iterator_name() + (stage.asynchronous() ? " (async)" : ""),
               FormatDuration(stage.blocking_time_ps()),
               Bar(Share(stage.blocking_time_ps(), wait_ps)), is_worst ? "◀ bottleneck" : "",
               FormatDuration(stage.self_time_ps()), FormatInteger(stage.call_count()),
               FormatInteger(stage.slow_call_count()), FormatDuration(stage.latency().p50_ps()),
               FormatDuration(stage.latency().p99_ps()), ParametersOf(stage)});
  }
  table.Print();
}

void Print(const Response& response) {
  if (response.hosts().empty())
    return PrintLine(
        "No tf.data pipelines. For any other loader, `hangar steps` says what the idle device "
        "waits for.");
  PrintParagraph(response.summary());
  if (response.hosts_size() > 1) {
    Table table({"Host", ">Waiting", "", ">With warm-up"});
    for (const v1::InputWait& host : response.hosts()) {
      table.Add({host.host(), FormatPercent(host.steady_wait_fraction()),
                 Bar(host.steady_wait_fraction()), FormatPercent(host.input_wait_fraction())});
    }
    PrintLine();
    table.Print();
  }
  const v1::InputWait& worst = response.hosts(0);
  for (const v1::Pipeline& pipeline : response.pipelines()) {
    if (pipeline.host() == worst.host()) PrintPipeline(response, pipeline, worst.wait_time_ps());
  }
  if (response.hosts_size() > 1) PrintLine("\nThat is the worst host; --host shows another.");
  for (const v1::Bottleneck& bottleneck : response.bottlenecks()) {
    if (!response.input_bound() || bottleneck.host() != worst.host() ||
        bottleneck.max_saving_fraction() < 0.05)
      continue;
    PrintLine("\n" + Printable(bottleneck.iterator_long_name()));
    PrintParagraph(bottleneck.suggestion(), 2);
  }
}

class Pipeline : public ReportCommand {
 public:
  int Run() override {
    return Show(Ask<Response>(NewRequest<v1::GetDataPipelineStatsRequest>()), Print);
  }
};

}  // namespace

std::unique_ptr<Command> PipelineCommand() { return std::make_unique<Pipeline>(); }

}  // namespace hangar
