// A GPU's events are kernels and copies. Their stats name the op, if anything does.
#include "absl/strings/match.h"
#include "analysis/formats/xplane_messages.h"
#include "analysis/hlo/category.h"
#include "analysis/passes/op_descriptions.h"
#include "analysis/passes/op_drafts.h"
#include "analysis/trace/op_name.h"

namespace hangar {
namespace {

// What the counting of executions needs to know of a part.
struct PartFacts {
  // Equal for the parts of one op.
  uint32_t op = 0;
  // Equal for the parts of one program. 0 if it belongs to none.
  uint32_t program = 0;
  bool is_instruction = false;
  int64_t entry_position = -1;
};

std::string CategoryFromKernel(string_view kernel_name, bool is_copy) {
  if (is_copy) return absl::StartsWithIgnoreCase(kernel_name, "memset") ? "memset" : "memcpy";
  return IsCollectiveKernel(kernel_name) ? "collective" : "kernel";
}

// Names the part's op after its HLO instruction. False if it has none.
bool DraftFromHlo(const OpContext& context, Row row, PartDraft& draft, PartFacts& facts) {
  const Trace& trace = context.trace;
  const string_view stack = trace.texts[trace.stats(row).Text(Stat::kHloOp)];
  const string_view name = stack.substr(stack.rfind(':') + 1);
  const hlo::Program* program = context.programs.Find(draft.program);
  // A command buffer or a loop stands for all that runs in it, but a fusion's kernel bears its
  // name.
  bool vague = name.empty() || absl::StartsWith(name, "command_buffer");
  const hlo::Instruction* instruction = program == nullptr || vague ? nullptr : program->Find(name);
  vague |= instruction != nullptr && hlo::IsControlFlow(instruction->opcode());
  if (program != nullptr && (vague || instruction == nullptr))
    instruction = program->FindByKernel(draft.kernel_name);
  if (instruction != nullptr) {
    draft.name = std::string(instruction->name);
    draft.describe = [=](stored::Op& op) { DescribeInstruction(*program, *instruction, op); };
    facts.entry_position = instruction->entry_position;
    return true;
  }
  if (vague) return false;
  draft.name = std::string(name);
  draft.describe = [&trace, row](stored::Op& op) {
    SetCategory(CategoryFromName(op.name()), op);
    const std::string scope = ReplyText(EventReader(trace).StatsOf(row).Text("name"));
    if (!scope.empty()) op.set_provenance(scope + ":");
  };
  return true;
}

PartDraft DraftPart(const OpContext& context, Row row, PartFacts& facts) {
  const Trace& trace = context.trace;
  const EventStats stats = trace.stats(row);
  PartDraft draft{.program = ProgramOf(trace, stats),
                  .kernel_name = trace.type(row).name,
                  .kernel_details = trace.texts[stats.Text(Stat::kKernelDetails)]};
  const bool is_copy = stats.Has(Stat::kMemcpyDetails) ||
                       absl::StartsWithIgnoreCase(draft.kernel_name, "memcpy") ||
                       absl::StartsWithIgnoreCase(draft.kernel_name, "memset") ||
                       absl::StartsWith(draft.kernel_name, "__amd_rocclr_copy");
  if (is_copy) draft.activity = stored::COPY;
  if (IsCollectiveKernel(draft.kernel_name)) draft.activity = stored::COMMUNICATION;
  draft.event_costs = stats.HasAny(MaskOf(Stat::kFlops, Stat::kBytesAccessed));
  facts.is_instruction = DraftFromHlo(context, row, draft, facts);
  if (facts.is_instruction) return draft;

  string_view framework_op = trace.texts[stats.Text(Stat::kFrameworkOp)];
  if (absl::StartsWith(framework_op, "XlaModule") || absl::StartsWith(framework_op, "Thunk"))
    framework_op = {};
  const OpName parsed = ParseOpName(framework_op);
  draft.name = framework_op.empty() ? std::string(draft.kernel_name)
                                    : absl::StrCat(parsed.name, "/", draft.kernel_name);
  const bool by_kernel = draft.activity.has_value() || parsed.type.empty();
  draft.describe = [framework_op, category = by_kernel
                                                 ? CategoryFromKernel(draft.kernel_name, is_copy)
                                                 : std::string(parsed.type)](stored::Op& op) {
    SetCategory(category, op);
    op.set_provenance(ReplyText(framework_op));
  };
  return draft;
}

// Makes a run of each event on the plane's streams, by start. Returns a row of each part.
LargeVector<Row> CollectRuns(const Trace& trace, const Plane& plane, LargeVector<OpRun>& runs) {
  using Signature = std::tuple<uint32_t, TextId, TextId, TextId, TextId, int64_t>;
  absl::flat_hash_map<Signature, uint32_t> parts;
  LargeVector<Row> examples;
  if (plane.tracks.empty()) return examples;
  runs.reserve(trace.tracks[plane.tracks.back()].end - trace.tracks[plane.tracks.front()].begin);
  for (const uint32_t index : plane.tracks) {
    const Track& track = trace.tracks[index];
    if (track.counter || track.derived_by_producer() || absl::StrContains(track.name, "overhead"))
      continue;

    for (Row row = track.begin; row < track.end; ++row) {
      const EventStats stats = trace.stats(row);
      const Signature signature(uint32_t{trace.kind[row].type}, stats.Text(Stat::kHloOp),
                                stats.Text(Stat::kHloModule), stats.Text(Stat::kFrameworkOp),
                                stats.Text(Stat::kKernelDetails), stats.Integer(Stat::kProgramId));
      const auto [part, added] = parts.try_emplace(signature, examples.size());
      if (added) examples.push_back(row);
      runs.push_back({row, part->second, 1, trace.duration_ps[row], trace.duration_ps[row]});
    }
  }
  MergeRuns(runs, [&](const OpRun& run) { return trace.start_ps[run.row]; });
  return examples;
}

// Finds where each execution of an op, and each run of a program, begins. It goes
// through kernels in the order of their launch, in which those of one execution
// are consecutive whatever streams they run on.
class ExecutionFinder {
 public:
  ExecutionFinder(const Trace& trace, const std::vector<PartFacts>& facts, size_t program_count,
                  DeviceDraft& draft)
      : trace_(trace), facts_(facts), draft_(draft), programs_(program_count) {
    for (const PartFacts& part : facts) {
      ProgramState& program = programs_[part.program];
      if (program.only_op.value_or(part.op) != part.op) program.has_several_ops = true;
      program.only_op = part.op;
    }
  }

  void Find() {
    LargeVector<OpRun>& runs = draft_.device.runs;
    std::vector<std::pair<uint64_t, uint32_t>> order(runs.size());
    for (uint32_t i = 0; i < runs.size(); ++i)
      order[i] = {trace_.stats(runs[i].row).Integer(Stat::kCorrelationId), i};
    if (!std::ranges::is_sorted(order)) std::ranges::stable_sort(order);
    draft_.device.launch_of_run.resize(runs.size());
    for (const auto& [correlation, index] : order) {
      OpRun& run = runs[index];
      ProgramState& program = programs_[facts_[run.part].program];
      const bool new_launch = facts_[run.part].program == 0
                                  ? correlation == 0 || correlation != program.correlation
                                  : Advance(run, program);
      if (new_launch || program.launch == kNoLaunch) StartLaunch(run, program);
      program.correlation = correlation;
      draft_.device.launches[program.launch].span.Cover(trace_.span(run.row));
      draft_.device.launch_of_run[index] = program.launch;
    }
  }

 private:
  struct ProgramState {
    std::optional<uint32_t> only_op;
    bool has_several_ops = false;
    uint32_t launch = kNoLaunch;
    // The first parts of the current launch and of the current execution.
    uint32_t launch_part = 0;
    std::optional<uint32_t> execution_part;
    int64_t entry_position = -1;
    int64_t scope_range = 0;
    uint64_t correlation = 0;
  };

  // Notes whether `run` begins an execution. Returns whether it begins a run of the program.
  bool Advance(OpRun& run, ProgramState& program) const {
    const PartFacts& part = facts_[run.part];
    const int64_t scope_range = trace_.stats(run.row).Integer(Stat::kScopeRangeId);
    const bool same_op = part.is_instruction && program.execution_part &&
                         facts_[*program.execution_part].op == part.op;
    // An op of the entry computation cannot run twice with no other op between.
    const bool may_repeat = part.entry_position < 0 || !program.has_several_ops;
    const bool repeats = may_repeat && (scope_range != 0 && scope_range == program.scope_range
                                            ? false
                                            : program.execution_part == uint32_t{run.part});
    program.scope_range = scope_range;
    if (same_op && !repeats) {
      run.starts_execution = 0;
      return false;
    }
    program.execution_part = uint32_t{run.part};
    if (part.entry_position < 0)
      return program.entry_position < 0 && run.part == program.launch_part;
    return part.entry_position <= std::exchange(program.entry_position, part.entry_position);
  }

  void StartLaunch(const OpRun& run, ProgramState& program) {
    const PartDraft& part = draft_.drafts[run.part];
    const bool is_program = facts_[run.part].program != 0;
    program.launch = draft_.device.launches.size();
    program.launch_part = run.part;
    draft_.device.launches.push_back({kNoInterval,
                                      is_program ? part.program.module : part.kernel_name,
                                      part.program.id, is_program});
  }

  const Trace& trace_;
  const std::vector<PartFacts>& facts_;
  DeviceDraft& draft_;
  std::vector<ProgramState> programs_;
};

}  // namespace

DeviceDraft DraftGpuOps(const OpContext& context, uint32_t plane) {
  const Trace& trace = context.trace;
  DeviceDraft draft{.device = {.kind = Plane::Kind::kGpu}};
  const LargeVector<Row> examples = CollectRuns(trace, trace.planes[plane], draft.device.runs);
  std::vector<PartFacts> facts(examples.size());
  draft.drafts.resize(examples.size());
  context.job.ForEach(examples.size(), [&](size_t part) {
    draft.drafts[part] = DraftPart(context, examples[part], facts[part]);
  });

  absl::flat_hash_map<std::pair<std::optional<uint64_t>, string_view>, uint32_t> programs = {
      {{std::nullopt, ""}, 0}};
  absl::flat_hash_map<std::pair<uint32_t, string_view>, uint32_t> ops;
  ops.reserve(facts.size());
  for (size_t part = 0; part < facts.size(); ++part) {
    const PartDraft& each = draft.drafts[part];
    facts[part].program =
        programs.try_emplace({each.program.id, each.program.module}, programs.size()).first->second;
    facts[part].op = ops.try_emplace({facts[part].program, each.name}, ops.size()).first->second;
  }
  ExecutionFinder(trace, facts, programs.size(), draft).Find();

  draft.device.idle_ps = IdleBetweenRuns(trace, draft.device);
  return draft;
}

}  // namespace hangar
