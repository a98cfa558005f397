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

bool ResolveOperands(Computation& computation) {
  absl::flat_hash_map<int64_t, Instruction*> by_id;
  by_id.reserve(computation.instructions.size());
  for (Instruction& instruction : computation.instructions)
    by_id[instruction.proto->id()] = &instruction;
  for (Instruction& instruction : computation.instructions) {
    for (const int64_t id : instruction.proto->operand_ids()) {
      const auto operand = by_id.find(id);
      if (operand == by_id.end()) return false;
      instruction.operands.push_back(operand->second);
      auto& users = operand->second->users;
      if (users.empty() || users.back() != &instruction) users.push_back(&instruction);
    }
  }
  computation.root = by_id[computation.proto->root_id()];
  return true;
}

}  // namespace

std::unique_ptr<Program> Program::Parse(string_view bytes) {
  auto program = std::make_unique<Program>();
  xla::Hlo* hlo = program->hlo_.get();
  if (bytes.size() > INT32_MAX ||
      !hlo->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return nullptr;
  program->module_ = &hlo->module();

  return program->Index() ? std::move(program) : nullptr;
}

bool Program::Index() {
  absl::flat_hash_map<int64_t, Computation*> earlier;
  size_t total = 0;
  for (const xla::Computation& proto : module_->computations()) total += proto.instructions_size();
  by_name_.reserve(total);
  by_id_.reserve(total);
  computations_.reserve(module_->computations_size());
  for (const xla::Computation& proto : module_->computations()) {
    Computation& computation = computations_.emplace_back();
    computation.proto = &proto;
    computation.first_position =
        std::exchange(instruction_count_, instruction_count_ + proto.instructions_size());
    computation.instructions.reserve(proto.instructions_size());
    for (const xla::Instruction& each : proto.instructions()) {
      Instruction& instruction = computation.instructions.emplace_back();
      instruction.proto = &each;
      instruction.parent = &computation;
      by_id_[each.id()] = &instruction;
      for (const int64_t id : each.called_computation_ids()) {
        const auto called = earlier.find(id);
        if (called == earlier.end()) continue;
        instruction.called.push_back(called->second);
        if (each.opcode() == "fusion") called->second->fusion = &instruction;
      }
      by_name_[instruction.name()] = &instruction;
      if (instruction.opcode() == "fusion") {
        by_kernel_[absl::StrReplaceAll(instruction.name(), {{".", "_"}, {"-", "_"}})] =
            &instruction;
      }
    }
    if (!ResolveOperands(computation)) return false;
    if (IsEntry(computation)) NumberEntry(computation);
    computation.flops = FlopsOf(*this, computation);
    earlier[proto.id()] = &computation;
  }
  return !computations_.empty();
}

void Program::NumberEntry(Computation& entry) const {
  absl::flat_hash_map<int64_t, int64_t> scheduled;
  scheduled.reserve(entry.instructions.size());
  const auto& sequences = module_->schedule().sequences();
  if (const auto sequence = sequences.find(entry.proto->id()); sequence != sequences.end()) {
    for (const int64_t id : sequence->second.instruction_ids())
      scheduled.try_emplace(id, scheduled.size());
  }
  for (Instruction& instruction : entry.instructions) {
    instruction.entry_position =
        scheduled.try_emplace(instruction.proto->id(), scheduled.size()).first->second;
  }
}

const Instruction* Program::Find(string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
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
  const xla::Metadata& metadata = instruction.proto->metadata();
  if (!metadata.source_file().empty()) return {metadata.source_file(), metadata.source_line()};
  const xla::StackFrames& frames = module_->stack_frames();
  const auto* frame = ById(frames.frames(), metadata.stack_frame_id());
  const auto* location =
      frame == nullptr ? nullptr : ById(frames.locations(), frame->location_id());
  const auto* file =
      location == nullptr ? nullptr : ById(frames.file_names(), location->file_name_id());
  return file == nullptr ? SourceLine() : SourceLine{*file, location->line()};
}

string_view Program::BackendConfig(const Instruction& instruction) const {
  if (!instruction.proto->has_backend_config_payload()) return instruction.proto->backend_config();
  const xla::Instruction::Payload& payload = instruction.proto->backend_config_payload();
  const std::string* shared =
      payload.has_id() ? ById(module_->payloads(), payload.id() + 1) : nullptr;
  return shared == nullptr ? payload.value() : *shared;
}

}  // namespace hangar::hlo
