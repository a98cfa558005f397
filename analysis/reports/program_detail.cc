#include "analysis/reports/program_detail.h"

#include "absl/strings/strip.h"
#include "analysis/hlo/neighbours.h"
#include "analysis/hlo/text.h"
#include "analysis/reports/figures.h"
#include "analysis/reports/op_summary.h"
#include "analysis/reports/program_list.h"
#include "analysis/reports/program_summary.h"
#include "analysis/trace/packed_rows.h"

namespace hangar {
namespace {

using Request = v1::GetProgramRequest;

std::shared_ptr<const ParsedProgram> Load(const JobProgram& program) {
  return ParsedProgram::Load(*program.members.front().host, program.hlo());
}

const hlo::Computation* FindComputation(const hlo::Program& program, string_view name) {
  const auto found = std::ranges::find(program.computations(), name, &hlo::Computation::name);
  return found == program.computations().end() ? nullptr : &*found;
}

struct Measured {
  int64_t self_ps = 0;
  int64_t executions = 0;
};
// The times of a program's ops, summed over hosts and devices.
class OpTimes {
 public:
  static std::shared_ptr<const OpTimes> Of(const CaptureView& capture, const JobProgram& program) {
    return capture.Recall(absl::StrCat(program.program.program_id(), " ", program.program.name()),
                          [&] { return std::make_shared<OpTimes>(program); });
  }
  explicit OpTimes(const JobProgram& program) {
    for (const auto& [host, entry] : program.members) {
      for (const OpSide side : {OpSide::kAccelerators, OpSide::kCpu}) {
        Add(*GetMessage<stored::OpSummary>(*host->records,
                                           {RecordKind::kOpSummary, static_cast<uint8_t>(side)}),
            entry->program().program_id());
      }
    }
  }

  Measured operator[](string_view op) const {
    const auto found = times_.find(op);
    return found == times_.end() ? Measured() : found->second;
  }
  size_t bytes() const { return 150 * times_.size(); }

 private:
  void Add(const stored::OpSummary& summary, uint64_t program_id) {
    for (const stored::DeviceOpSummary& device : summary.devices()) {
      const PackedRows<OpPart> parts(device.parts());
      const PackedRows<OpCell> totals(device.totals());
      for (size_t part = 0; part < parts.size(); ++part) {
        const stored::Op& op = summary.ops(static_cast<int>(parts[part].op));
        // Old producers give no program id.
        if (op.has_program_id() && op.program_id() != program_id) continue;
        const OpCell cell = totals[part];
        Measured& measured = times_[op.name()];
        measured.self_ps += cell.time_ps - cell.nested_ps;
        measured.executions += cell.executions;
      }
    }
  }

  absl::flat_hash_map<std::string, Measured> times_;
};

// One line, whatever the names hold.
void AppendLine(string_view line, std::string& text) {
  const size_t begin = text.size();
  text += ReplyText(line);
  std::replace_if(
      text.begin() + static_cast<ptrdiff_t>(begin), text.end(),
      [](unsigned char c) { return c < ' '; }, ' ');
  text += '\n';
}

class TextWriter {
 public:
  TextWriter(const hlo::Program& program, const OpTimes& times)
      : program_(program), times_(times) {}

  // Writes instructions from position `begin` on, and returns the position after the last.
  int64_t Write(int64_t begin, int64_t end, size_t room_bytes, std::string& text) {
    for (; begin < end && text.size() <= room_bytes; ++begin) {
      const hlo::Instruction* instruction = &program_.At(begin);
      const hlo::Computation& parent = *instruction->parent;
      if (instruction == &parent.instructions.front()) {
        if (!text.empty() || begin > 0) text += '\n';
        AppendLine(hlo::ComputationHeader(program_, parent) + " {", text);
      }
      AppendLine(absl::StrCat(parent.root == instruction ? "  ROOT " : "  ",
                              LineOf(*instruction, hlo::Operands::kNames)),
                 text);
      if (instruction == &parent.instructions.back()) text += "}\n";
    }
    return begin;
  }

  void WriteAlone(const hlo::Instruction& instruction, std::string& text) {
    AppendLine(LineOf(instruction, hlo::Operands::kWithShapes), text);
  }

 private:
  std::string LineOf(const hlo::Instruction& instruction, hlo::Operands operands) {
    std::string comment = program_.SourceOf(instruction).ToString();
    if (const Measured measured = times_[instruction.name]; measured.executions > 0) {
      absl::StrAppend(&comment, comment.empty() ? "" : ", ", FormatDuration(measured.self_ps),
                      " in ", measured.executions, measured.executions == 1 ? " run" : " runs");
    }
    return absl::StrCat(hlo::InstructionText(instruction, operands), comment.empty() ? "" : "  // ",
                        comment);
  }

  const hlo::Program& program_;
  const OpTimes& times_;
};

const JobProgram& Choose(const std::vector<JobProgram>& programs, const Request& request,
                         string_view op) {
  if (request.has_program_id()) return RequireProgram(programs, request.program_id(), "");
  if (!request.name().empty()) return RequireProgram(programs, std::nullopt, request.name());
  for (const JobProgram& each : programs) {
    if (!each.program.has_hlo()) continue;
    if (op.empty()) return each;
    const auto parsed = Load(each);
    if (parsed->program->Find(op) != nullptr || FindComputation(*parsed->program, op) != nullptr)
      return each;
  }
  Fail(Code::kNotFound, "no program of the capture has HLO", op.empty() ? "" : " with the op ",
       Shorten(op, 200), "; `hangar hlo` or ListPrograms shows those that there are");
}

void AddNeighbours(const OpTimes& times, const hlo::Instruction& op, const Request& request,
                   v1::GetProgramResponse& response) {
  v1::Neighbours& graph = *response.mutable_neighbours();
  const bool cut =
      hlo::FindNeighbours(op, std::max(1, request.radius()), request.into_fusions(), graph);
  Diagnose(response, "neighbours_cut", cut ? 1 : 0,
           "Only the nearest 1,000 ops are shown; ask for a smaller radius.");
  for (v1::Neighbours::Node& node : *graph.mutable_nodes()) {
    if (times[node.name()].executions > 0) node.set_time_ps(times[node.name()].self_ps);
  }
  hlo::DrawNeighbours(graph, FormatDuration);
}

}  // namespace

// The cursor is the number of instructions on earlier pages.
NextPage ReportProgram(const CaptureView& capture, const Request& request, const Cursor& cursor,
                       v1::GetProgramResponse& response) {
  if (request.radius() < 0 || request.max_buffers() < 0 || request.skip_buffers() < 0) {
    Fail(Code::kInvalidArgument, "radius, max_buffers and skip_buffers cannot be negative");
  }
  const int64_t page_size = PageBudget(request.page_size(), 2000, 20'000).rows();
  const string_view name = absl::StripPrefix(request.op(), "%");
  const std::vector<JobProgram> programs = ProgramsOf(capture);
  const JobProgram& chosen = Choose(programs, request, name);
  const std::shared_ptr<const ParsedProgram> parsed = Load(chosen);
  const hlo::Program& program = *parsed->program;
  const hlo::Instruction* op = name.empty() ? nullptr : program.Find(name);
  // A fusion is shown with its body.
  const hlo::Computation* computation = op == nullptr ? FindComputation(program, name)
                                        : op->opcode() == "fusion" && !op->called.empty()
                                            ? op->called[0]
                                            : nullptr;
  if (!name.empty() && op == nullptr && computation == nullptr) {
    Fail(Code::kNotFound, "program ", chosen.program.name(), " has no instruction or computation ",
         Shorten(name, 200), "; `hangar ops` shows the names of its ops");
  }

  *response.mutable_program() = chosen.program;
  std::string& text = *response.mutable_text();
  const auto times = OpTimes::Of(capture, chosen);
  TextWriter writer(program, *times);
  if (request.page_token().empty() && name.empty()) {
    AppendLine(absl::StrCat("HloModule ", program.name()), text);
    parsed->memory.Describe(
        request.skip_buffers(),
        request.max_buffers() == 0 ? 100 : std::min(request.max_buffers(), 2000),
        *response.mutable_memory_spaces());
  } else if (request.page_token().empty() && op != nullptr) {
    writer.WriteAlone(*op, text);
    AddNeighbours(*times, *op, request, response);
  }
  if (!name.empty() && computation == nullptr) return std::nullopt;
  const int64_t first = name.empty() ? 0 : computation->first_position;
  const int64_t end =
      name.empty() ? program.instruction_count() : first + std::ssize(computation->instructions);
  const int64_t begin = first + std::min(cursor.index, end - first);
  const size_t room_bytes = kFullReplyBytes - std::min(kFullReplyBytes, response.ByteSizeLong());
  const int64_t reached = writer.Write(begin, std::min(end, begin + page_size), room_bytes, text);
  return reached < end ? NextPage(Cursor{reached - first}) : std::nullopt;
}

}  // namespace hangar
