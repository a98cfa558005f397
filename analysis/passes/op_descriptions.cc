#include "analysis/passes/op_descriptions.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "analysis/hlo/category.h"
#include "analysis/hlo/cost.h"
#include "analysis/hlo/text.h"
#include "analysis/trace/text.h"

namespace hangar {
namespace {

bool ContainsAny(string_view text, std::initializer_list<string_view> parts) {
  return std::ranges::any_of(parts,
                             [&](string_view part) { return absl::StrContains(text, part); });
}

// Categories are HLO's, in lower case, or TensorFlow's op types.
stored::Activity ActivityOf(string_view category) {
  if (ContainsAny(category,
                  {"all-reduce", "all-gather", "all-to-all", "reduce-scatter", "collective",
                   "megascale", "Collective", "Nccl", "Horovod", "CrossReplica"})) {
    return stored::COMMUNICATION;
  }
  if (ContainsAny(category, {"infeed", "InfeedDequeue", "IteratorGetNext"}))
    return stored::INPUT_WAIT;
  if (ContainsAny(category, {"host send", "host recv", "outfeed", "memcpy", "memset"}))
    return stored::COPY;
  if (absl::StartsWith(category, "send") || absl::StartsWith(category, "recv"))
    return stored::COMMUNICATION;
  const bool asynchronous = absl::EndsWith(category, "-start") || absl::EndsWith(category, "-done");
  return asynchronous && ContainsAny(category, {"copy", "slice", "async"}) ? stored::COPY
                                                                           : stored::COMPUTE;
}

void DescribeAlone(const hlo::Program& program, const hlo::Instruction& instruction,
                   stored::Op& op) {
  const xla::Metadata& metadata = *instruction.metadata;
  SetCategory(hlo::CategoryOf(instruction), op);
  if (!metadata.op_name().empty() || !metadata.op_type().empty()) {
    op.set_provenance(ReplyText(absl::StrCat(metadata.op_name(), ":", metadata.op_type())));
  }
  op.set_deduplicated_name(ReplyText(metadata.deduplicated_name()));
  op.set_expression(ReplyText(hlo::InstructionText(instruction, hlo::Operands::kWithShapes)));
  const hlo::SourceLine source = program.SourceOf(instruction);
  op.set_source_file(ReplyText(source.file));
  op.set_source_line(source.line);
  if (const std::optional<hlo::Cost> cost = hlo::CostOf(program, instruction)) {
    op.mutable_cost()->set_flops(cost->flops);
    op.mutable_cost()->set_bf16_flops(cost->bf16_flops);
    op.mutable_cost()->set_bytes(cost->bytes);
    op.mutable_cost()->set_hbm_bytes(cost->bytes);
  }
}

bool HasBody(const hlo::Instruction& each) {
  return each.opcode() == "fusion" && !each.called.empty();
}
bool IsListed(const hlo::Instruction& each) {
  return each.opcode() != "parameter" && each.opcode() != "tuple";
}

void AddChildren(const hlo::Program& program, const hlo::Instruction& fusion, size_t most,
                 int depth, int& budget, stored::OpList& list) {
  std::vector<std::pair<double, const hlo::Instruction*>> ranked;
  for (const hlo::Instruction& each : fusion.called[0]->instructions) {
    if (IsListed(each))
      ranked.emplace_back(-hlo::CostOf(program, each).value_or(hlo::Cost()).flops, &each);
  }
  const std::span shown(ranked.data(), std::min(most, ranked.size()));
  std::ranges::partial_sort(ranked, ranked.begin() + std::ssize(shown));
  for (const auto& [rank, each] : shown) {
    if (--budget < 0) break;
    const hlo::Instruction& instruction = *each;
    stored::Op& child = *list.add_ops();
    child.set_name(ReplyText(instruction.name));
    DescribeAlone(program, instruction, child);
    // Inside a fusion, values pass through registers and not memory.
    if (child.has_cost()) {
      child.mutable_cost()->clear_bytes();
      child.mutable_cost()->clear_hbm_bytes();
    }
    if (!HasBody(instruction) || depth + 1 == kMaxChildDepth || budget == 0) continue;
    stored::OpList inner;
    AddChildren(program, instruction, kMaxChildren, depth + 1, budget, inner);
    child.set_children(inner.SerializeAsString());
  }
}

bool UsesTensorCores(string_view kernel_name) {
  const std::string name = absl::AsciiStrToLower(kernel_name);
  // NVIDIA's instruction shapes and library families, then AMD's matrix instructions.
  return ContainsAny(name, {"16816",
                            "1688",
                            "16832",
                            "i8816",
                            "h884",
                            "s884",
                            "hmma",
                            "imma",
                            "wmma",
                            "gmma",
                            "tensorop",
                            "nvjet",
                            "conv1x1",
                            "conv2d_c1_k1",
                            "dgrad_1x1_stride_2x2",
                            "direct_group",
                            "first_layer_wgrad_kernel",
                            "flash_fwd_kernel",
                            "flash_bwd_dq_dk_dv",
                            "_sdpa_",
                            "_mi16x16",
                            "_mi32x32",
                            "mfma",
                            "xdl"}) ||
         (absl::StrContains(name, "xmma") && !absl::StrContains(name, "ffma"));
}

}  // namespace

void DescribeInstruction(const hlo::Program& program, const hlo::Instruction& instruction,
                         stored::Op& op) {
  DescribeAlone(program, instruction, op);
  DescribeFusion(program, instruction, op);
}

void DescribeFusion(const hlo::Program& program, const hlo::Instruction& instruction,
                    stored::Op& op) {
  if (!HasBody(instruction)) return;
  const int64_t count = std::ranges::count_if(instruction.called[0]->instructions, IsListed);
  op.set_child_count(static_cast<int>(std::min<int64_t>(count, kMaxChildren)));
  op.mutable_unlisted()->set_begin(program.place().begin);
  op.mutable_unlisted()->set_end(program.place().end);
  op.mutable_unlisted()->set_position(hlo::Program::PositionOf(instruction));
}

void ListFusion(const hlo::Program& program, const stored::Op& op, size_t most,
                stored::OpList& list) {
  int budget = kMaxChildren;
  AddChildren(program, program.At(op.unlisted().position()), most, 0, budget, list);
}

std::string CategoryFromName(string_view instruction_name) {
  const string_view stem = instruction_name.substr(0, instruction_name.find('.'));
  return absl::StrContains(stem, "fusion") || absl::StartsWith(stem, "wrapped_")
             ? "fusion"
             : std::string(stem);
}

void SetCategory(string_view category, stored::Op& op) {
  op.set_category(category.empty() ? "unknown" : ReplyText(category));
  op.set_activity(ActivityOf(category));
  op.set_control_flow(hlo::IsControlFlow(category));
}

bool IsCollectiveKernel(string_view kernel_name) {
  // Template arguments and parameters may name such types in any kernel.
  const std::string name =
      absl::AsciiStrToLower(kernel_name.substr(0, kernel_name.find_first_of("<(")));
  return ContainsAny(name, {"nccl", "rccl", "msccl", "nvshmem"});
}

void ParseKernelLaunch(string_view kernel_name, string_view details, v1::KernelLaunch& launch) {
  launch.set_uses_tensor_cores(UsesTensorCores(kernel_name));
  for (const string_view token :
       absl::StrSplit(details, absl::ByAnyChar(" \n"), absl::SkipEmpty())) {
    const auto [key, text] =
        std::pair<string_view, string_view>(absl::StrSplit(token, absl::MaxSplits(':', 1)));
    double value = 0;
    if (key == "grid") launch.set_grid(Shorten(text, 100));
    if (key == "block") launch.set_block(Shorten(text, 100));
    // Some ROCm releases write uninitialised memory, so figures that no GPU can have are left out.
    if (!absl::SimpleAtod(text, &value) || !(value >= 0 && value < 1e7)) continue;
    if (key == "regs" && value <= 1024)
      launch.set_registers_per_thread(static_cast<int64_t>(value));
    if (key == "occ_pct" && value > 0 && value <= 100) launch.set_occupancy(value / 100);
    if (key == "static_shared" || key == "dynamic_shared" || key == "shm" || key == "group_mem") {
      launch.set_shared_memory_bytes(launch.shared_memory_bytes() + static_cast<int64_t>(value));
    }
  }
}

}  // namespace hangar
