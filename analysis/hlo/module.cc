#include "analysis/hlo/module.h"

#include "absl/container/flat_hash_map.h"
#include "analysis/formats/wire.h"

namespace hangar::hlo {
namespace {

using Fields = xla::Instruction;

// Computations are decoded side by side in batches of about this size.
constexpr size_t kBatchBytes = size_t{2} << 20;
// Only a scalar's value is ever shown.
constexpr size_t kLongestLiteral = 200;
// Fields that Hangar does not read, and that no two instructions would share.
constexpr uint64_t kControlPredecessors = 37;
constexpr uint64_t kOriginalValue = 83;

template <typename Message>
void ParseInto(string_view bytes, Message& message) {
  if (bytes.size() > INT32_MAX ||
      !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    throw WireError{WireError::Cause::kMalformed, nullptr};
}

// Parses each distinct serialised message once.
template <typename Message>
class Interner {
 public:
  explicit Interner(google::protobuf::Arena* arena) : arena_(arena) {}

  const Message* Get(string_view bytes) {
    Message*& message = parsed_[bytes];
    if (message == nullptr) ParseInto(bytes, *(message = Message::default_instance().New(arena_)));
    return message;
  }

 private:
  google::protobuf::Arena* arena_;
  absl::flat_hash_map<std::string, Message*> parsed_;
};

// An instruction, and the id of a computation that it calls.
using Calls = std::vector<std::pair<Instruction*, int64_t>>;

class BatchDecoder {
 public:
  BatchDecoder(Module::Memory& memory, Calls& calls)
      : plain_(&memory.plain),
        calls_(calls),
        forms_(memory.messages->GetArena()),
        metadata_(memory.messages->GetArena()) {}

  void Decode(string_view message, Computation& computation) {
    int64_t root_id = 0;
    messages_.clear();
    for (WireReader field(message); field.Next();) {
      switch (field.number()) {
        case xla::Computation::kNameFieldNumber: computation.name = Keep(field.Bytes()); break;
        case xla::Computation::kInstructionsFieldNumber: messages_.push_back(field.Bytes()); break;
        case xla::Computation::kIdFieldNumber: computation.id = field.Integer(); break;
        case xla::Computation::kRootIdFieldNumber: root_id = field.Integer(); break;
        default: field.Skip();
      }
    }
    operand_ids_.clear();
    operand_counts_.clear();
    computation.instructions.resize(messages_.size());
    for (size_t index = 0; index < messages_.size(); ++index)
      Decode(messages_[index], computation.instructions[index]);
    Resolve(root_id, computation);
  }

 private:
  string_view Keep(string_view text) {
    char* const copy = plain_.allocate_object<char>(text.size());
    return {copy, text.copy(copy, text.size())};
  }

  void Decode(string_view message, Instruction& instruction) {
    const size_t earlier_operands = operand_ids_.size();
    string_view metadata;
    shared_.clear();
    for (WireReader field(message); field.Next();) {
      switch (field.number()) {
        case Fields::kNameFieldNumber: instruction.name = Keep(field.Bytes()); break;
        case Fields::kIdFieldNumber: instruction.id = field.Integer(); break;
        case Fields::kMetadataFieldNumber: metadata = field.Bytes(); break;
        case Fields::kOperandIdsFieldNumber:
          field.Integers([&](int64_t id) { operand_ids_.push_back(id); });
          break;
        case Fields::kCalledComputationIdsFieldNumber:
          field.Integers([&](int64_t id) { calls_.emplace_back(&instruction, id); });
          break;
        case kControlPredecessors:
        case kOriginalValue: field.Skip(); break;
        default:
          Share(field, field.number() == Fields::kLiteralFieldNumber ? kLongestLiteral : SIZE_MAX);
      }
    }
    instruction.form = forms_.Get(shared_);
    operand_counts_.push_back(operand_ids_.size() - earlier_operands);
    shared_.clear();
    // The later fields, which Hangar does not read, have the instruction's own name.
    for (WireReader field(metadata); field.Next();)
      Share(field, field.number() <= xla::Metadata::kStackFrameIdFieldNumber ? SIZE_MAX : 0);
    instruction.metadata = metadata_.Get(shared_);
  }

  void Share(WireReader& field, size_t most_bytes) {
    if (const string_view bytes = field.Whole(); bytes.size() <= most_bytes)
      shared_.append(bytes.data(), bytes.size());
  }

  void Resolve(int64_t root_id, Computation& computation) {
    by_id_.clear();
    by_id_.reserve(computation.instructions.size());
    for (const Instruction& instruction : computation.instructions)
      by_id_[instruction.id] = &instruction;
    const auto** operands = plain_.allocate_object<const Instruction*>(operand_ids_.size());
    for (size_t index = 0; index < operand_ids_.size(); ++index) {
      if ((operands[index] = by_id_[operand_ids_[index]]) == nullptr)
        throw WireError{WireError::Cause::kMalformed, nullptr};
    }
    for (size_t index = 0; index < operand_counts_.size(); operands += operand_counts_[index++]) {
      computation.instructions[index].operands = {operands, operand_counts_[index]};
      computation.instructions[index].parent = &computation;
    }
    computation.root = by_id_[root_id];
  }

  std::pmr::polymorphic_allocator<> plain_;
  Calls& calls_;
  Interner<xla::Instruction> forms_;
  Interner<xla::Metadata> metadata_;
  // Those of the current computation.
  std::vector<string_view> messages_;
  std::vector<int64_t> operand_ids_;
  std::vector<size_t> operand_counts_;
  absl::flat_hash_map<int64_t, const Instruction*> by_id_;
  std::string shared_;
};

// An HloProto, cut into the parts that are decoded apart.
struct Outline {
  explicit Outline(string_view bytes) {
    for (WireReader field(bytes); field.Next();) {
      if (field.number() == xla::Hlo::kBufferAssignmentFieldNumber) {
        buffer_assignment = field.Bytes();
      } else if (field.number() == xla::Hlo::kModuleFieldNumber) {
        AddModule(field.Message());
      } else {
        field.Skip();
      }
    }
    batch_begins.push_back(computations.size());
  }

  void AddModule(WireReader field) {
    for (size_t batch_bytes = kBatchBytes; field.Next();) {
      if (field.number() != xla::Module::kComputationsFieldNumber) {
        absl::StrAppend(&module, field.Whole());
        continue;
      }
      if (batch_bytes >= kBatchBytes) {
        batch_begins.push_back(computations.size());
        batch_bytes = 0;
      }
      batch_bytes += computations.emplace_back(field.Bytes()).size();
    }
  }

  string_view buffer_assignment;
  // Without its computations.
  std::string module;
  std::vector<string_view> computations;
  // Positions in `computations`, and then their end.
  std::vector<size_t> batch_begins;
};

void ResolveCalls(const std::vector<Calls>& batches, std::vector<Computation>& computations) {
  absl::flat_hash_map<int64_t, Computation*> by_id;
  by_id.reserve(computations.size());
  for (Computation& computation : computations) by_id.try_emplace(computation.id, &computation);
  for (const Calls& calls : batches) {
    for (const auto& [caller, id] : calls) {
      Computation* const called = by_id[id];
      if (called == nullptr || called >= caller->parent) continue;
      caller->called.push_back(called);
      if (caller->opcode() == "fusion") called->fusion = caller;
    }
  }
}

}  // namespace

bool Module::Decode(string_view bytes, const Job& job) try {
  const Outline outline(bytes);
  const std::vector<size_t>& begins = outline.batch_begins;
  computations.resize(outline.computations.size());
  memories.resize(begins.size() - 1);
  std::vector<Calls> calls(memories.size());
  const auto decode = [&](size_t task) {
    if (task == 0) {
      ParseInto(outline.module, *rest->mutable_module());
      return ParseInto(outline.buffer_assignment, *rest->mutable_buffer_assignment());
    }
    // The last is often the largest, as it has the entry.
    const size_t batch = memories.size() - task;
    BatchDecoder decoder(memories[batch], calls[batch]);
    for (size_t index = begins[batch]; index < begins[batch + 1]; ++index)
      decoder.Decode(outline.computations[index], computations[index]);
  };
  job.ForEach(1 + memories.size(), decode);
  ResolveCalls(calls, computations);
  return !computations.empty();
} catch (const WireError&) {
  return false;
}

}  // namespace hangar::hlo
