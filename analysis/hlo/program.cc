#include "analysis/hlo/program.h"

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "analysis/hlo/cost.h"

namespace hangar::hlo {
namespace {

// The element of a list whose ids count from 1, or null.
template <typename List>
auto ById(const List& list, int64_t id) -> decltype(&list[0]) {
  return id >= 1 && id <= list.size() ? &list[static_cast<int>(id - 1)] : nullptr;
}

}  // namespace

std::unique_ptr<Program> Program::Parse(string_view bytes, ByteRange place, const Job& job) {
  auto program = std::make_unique<Program>();
  program->place_ = place;
  if (!program->module_.Decode(bytes, job)) return nullptr;
  job.Run({[&] { program->Index(); },
           [&] {
             for (Computation& each : program->module_.computations)
               each.flops = FlopsOf(*program, each);
           }});
  return program;
}

void Program::Index() {
  size_t unfused = 0;
  for (const Computation& each : computations())
    unfused += each.fusion == nullptr ? each.instructions.size() : 0;
  by_name_.reserve(unfused);
  by_id_.reserve(unfused);
  for (Computation& computation : module_.computations) {
    computation.first_position = instruction_count_;
    instruction_count_ += std::ssize(computation.instructions);
    if (IsEntry(computation)) NumberEntry(computation);
    if (computation.fusion != nullptr) continue;
    for (const Instruction& each : computation.instructions) {
      by_name_[each.name] = by_id_[each.id] = &each;
      if (each.opcode() == "fusion")
        by_kernel_[absl::StrReplaceAll(each.name, {{".", "_"}, {"-", "_"}})] = &each;
    }
  }
}

const Instruction& Program::At(int64_t position) const {
  const Computation& parent =
      *(std::ranges::upper_bound(computations(), position, {}, &Computation::first_position) - 1);
  return parent.instructions.at(position - parent.first_position);
}

void Program::NumberEntry(Computation& entry) const {
  absl::flat_hash_map<int64_t, int64_t> scheduled;
  scheduled.reserve(entry.instructions.size());
  const auto& sequences = header().schedule().sequences();
  if (const auto sequence = sequences.find(entry.id); sequence != sequences.end()) {
    for (const int64_t id : sequence->second.instruction_ids())
      scheduled.try_emplace(id, scheduled.size());
  }
  for (Instruction& instruction : entry.instructions) {
    instruction.entry_position =
        scheduled.try_emplace(instruction.id, scheduled.size()).first->second;
  }
}

const Instruction* Program::Find(string_view name) const {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  std::call_once(fused_indexed_, [&] {
    fused_by_name_.reserve(instruction_count_);
    for (const Computation& computation : computations()) {
      if (computation.fusion == nullptr) continue;
      for (const Instruction& each : computation.instructions) fused_by_name_[each.name] = &each;
    }
  });
  const auto found = fused_by_name_.find(name);
  return found == fused_by_name_.end() ? nullptr : found->second;
}

const Instruction* Program::FindById(int64_t id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

const Instruction* Program::FindByKernel(string_view kernel_name) const {
  // ROCm reports the name of the kernel's descriptor.
  const auto found = by_kernel_.find(absl::StripSuffix(kernel_name, ".kd"));
  return found == by_kernel_.end() ? nullptr : found->second;
}

SourceLine Program::SourceOf(const Instruction& instruction) const {
  const xla::Metadata& metadata = *instruction.metadata;
  if (!metadata.source_file().empty()) return {metadata.source_file(), metadata.source_line()};
  const xla::StackFrames& frames = header().stack_frames();
  const auto* frame = ById(frames.frames(), metadata.stack_frame_id());
  const auto* location =
      frame == nullptr ? nullptr : ById(frames.locations(), frame->location_id());
  const auto* file =
      location == nullptr ? nullptr : ById(frames.file_names(), location->file_name_id());
  return file == nullptr ? SourceLine() : SourceLine{*file, location->line()};
}

string_view Program::BackendConfig(const Instruction& instruction) const {
  if (!instruction.form->has_backend_config_payload()) return instruction.form->backend_config();
  const xla::Instruction::Payload& payload = instruction.form->backend_config_payload();
  const std::string* shared =
      payload.has_id() ? ById(header().payloads(), payload.id() + 1) : nullptr;
  return shared == nullptr ? payload.value() : *shared;
}

}  // namespace hangar::hlo
