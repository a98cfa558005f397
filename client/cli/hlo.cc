#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/cli/commands.h"
#include "client/cli/memory_tables.h"
#include "client/cli/remote_command.h"

namespace hangar {
namespace {

void PrintPrograms(const v1::ListProgramsResponse& response) {
  Table table({">Time", "", ">Runs", ">Instructions", ">Arguments", ">Outputs", ">Temporary",
               ">Peak", "Program", ">Id"});
  for (const v1::Program& each : response.programs()) {
    const auto bytes = [&](int64_t size) { return each.has_peak_bytes() ? Bytes(size) : ""; };
    table.Add({each.run_count() > 0 ? FormatDuration(each.time_ps()) : "",
               Bar(Share(each.time_ps(), response.programs(0).time_ps())),
               FormatInteger(each.run_count()),
               each.has_hlo() ? FormatInteger(each.instruction_count()) : "no HLO",
               bytes(each.argument_bytes()), bytes(each.output_bytes()),
               bytes(each.temporary_bytes()), bytes(each.peak_bytes()), Printable(each.name(), 50),
               absl::StrCat(each.program_id())});
  }
  table.Print();
  if (response.programs().empty()) PrintLine("No programs.");
  if (!response.next_page_token().empty()) PrintLine("… and more; --limit 0 shows all");
}

void PrintText(const v1::GetProgramResponse& response) {
  for (const string_view line : absl::StrSplit(absl::StripSuffix(response.text(), "\n"), '\n'))
    PrintLine(Printable(line));
  std::vector<const v1::Neighbours::Node*> nodes;
  for (const auto& node : response.neighbours().nodes()) {
    if (node.distance() != 0) nodes.push_back(&node);
  }
  std::ranges::stable_sort(nodes, {}, &v1::Neighbours::Node::distance);
  Table table({"Neighbour", ">Steps", "Name", "Opcode", "Shape", ">Time", "Inside"});
  for (const v1::Neighbours::Node* node : nodes) {
    table.Add({node->distance() < 0 ? "feeds it" : "uses it",
               absl::StrCat(std::abs(node->distance())), node->name(), node->opcode(),
               Printable(node->shape(), 50),
               node->has_time_ps() ? FormatDuration(node->time_ps()) : "", node->fusion()});
  }
  if (!nodes.empty()) PrintLine();
  table.Print();
}

class Hlo : public ReportCommand {
 public:
  void Declare(Arguments& arguments) override {
    ReportCommand::Declare(arguments);
    arguments.OptionalText("PROGRAM", program_,
                           "A program's name or id; without one, the programs are listed");
    arguments.OptionalText("OP", op_,
                           "An instruction or a computation; by default the whole module");
    arguments.Count("--radius", radius_, "How many steps the op's neighbours reach");
    arguments.Flag("--into-fusions", into_fusions_, "Go into the fusions among the neighbours too");
    arguments.Flag("--dot", dot_, "Print the neighbours for Graphviz");
    arguments.Flag("--buffers", buffers_, "Print the buffers that are live at the program's peak");
    DeclareLimit(arguments, 30);
  }

  int Run() override {
    if (dot_ && op_.empty())
      throw UsageError("--dot draws the neighbours of an op; name a program and an op");
    if (buffers_ && !op_.empty())
      throw UsageError("--buffers is for a whole program; leave the op out");
    if (program_.empty() && !buffers_) {
      return Show(Ask<v1::ListProgramsResponse>(NewRequest<v1::ListProgramsRequest>(), limit()),
                  PrintPrograms);
    }
    auto request = NewRequest<v1::GetProgramRequest>();
    if (uint64_t id = 0; absl::SimpleAtoi(program_, &id)) {
      request.set_program_id(id);
    } else {
      request.set_name(ToUtf8(program_));
    }
    request.set_op(ToUtf8(op_));
    request.set_radius(radius_);
    request.set_into_fusions(into_fusions_);
    if (buffers_) {
      return Show(AskBuffers(request), [&](const auto& response) {
        if (response.memory_spaces().empty())
          PrintLine("The program's HLO has no buffer assignment.");
        PrintProgramMemory(response.program(), response.memory_spaces(), limit());
      });
    }
    return Show(Ask<v1::GetProgramResponse>(request), [&](const auto& response) {
      dot_ ? PrintLine(response.neighbours().dot()) : PrintText(response);
    });
  }

 private:
  v1::GetProgramResponse AskBuffers(v1::GetProgramRequest request) {
    const int most = limit() > 0 ? limit() : INT32_MAX;
    request.set_page_size(1);
    request.set_max_buffers(most);
    v1::GetProgramResponse all;
    Call(request, all);
    for (int index = 0; index < all.memory_spaces_size(); ++index) {
      v1::MemorySpace& space = *all.mutable_memory_spaces(index);
      for (bool more = true;
           more && space.live_at_peak_size() < std::min<int64_t>(most, space.live_count());) {
        request.set_skip_buffers(space.live_at_peak_size());
        request.set_max_buffers(most - space.live_at_peak_size());
        v1::GetProgramResponse next;
        Call(request, next);
        more = !next.memory_spaces(index).live_at_peak().empty();
        space.mutable_live_at_peak()->MergeFrom(next.memory_spaces(index).live_at_peak());
      }
    }
    all.clear_text();
    all.clear_next_page_token();
    return all;
  }

  std::string program_;
  std::string op_;
  int radius_ = 1;
  bool into_fusions_ = false;
  bool dot_ = false;
  bool buffers_ = false;
};

}  // namespace

std::unique_ptr<Command> HloCommand() { return std::make_unique<Hlo>(); }

}  // namespace hangar
