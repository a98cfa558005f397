#include "analysis/reports/program_summary.h"

#include "analysis/hlo/program_library.h"

namespace hangar {
namespace {

constexpr size_t kBuffersShown = 50;
// Parsing a program of this size again would keep its first query waiting.
constexpr int64_t kLargeProgram = 5000;

using Entry = stored::ProgramList::Entry;

void CountRuns(const HostOps& ops, stored::ProgramList& list) {
  absl::flat_hash_map<uint64_t, v1::Program*> by_id;
  absl::flat_hash_map<std::string, v1::Program*> by_name;
  for (Entry& entry : *list.mutable_entries()) {
    by_id[entry.program().program_id()] = entry.mutable_program();
    by_name.try_emplace(entry.program().name(), entry.mutable_program());
  }
  for (const OpTable* table : {&ops.accelerators, &ops.cpu}) {
    for (const DeviceOps& device : table->devices) {
      for (const Launch& launch : device.launches) {
        // A SparseCore's runs lie inside those of its TensorCore.
        if (!launch.is_program || device.kind == Plane::Kind::kSparseCore) continue;
        v1::Program*& program =
            launch.program_id ? by_id[*launch.program_id] : by_name[Shorten(launch.name, 1000)];
        if (program == nullptr) {
          program = list.add_entries()->mutable_program();
          program->set_name(Shorten(launch.name, 1000));
          program->set_program_id(launch.program_id.value_or(0));
        }
        program->set_run_count(program->run_count() + 1);
        program->set_time_ps(program->time_ps() + launch.span.duration_ps());
      }
    }
  }
}

}  // namespace

std::shared_ptr<const ParsedProgram> ParsedProgram::Load(const HostView& host, ByteRange place) {
  return std::static_pointer_cast<const ParsedProgram>(
      host.records->Memoise(KeyOf(place), [&]() -> Parsed {
        const std::shared_ptr<const hlo::Program> parsed =
            hlo::Program::Parse(host.ReadPlain(place), place, Job());
        if (parsed == nullptr)
          Fail(Code::kDataLoss, "a stored program no longer parses; push the capture again");
        return {std::make_shared<const ParsedProgram>(parsed), parsed->memory_bytes()};
      }));
}

void SummarisePrograms(const Trace& trace, const HostOps& ops, RecordSink& sink, const Job& job) {
  const auto& sources = ops.programs->entries();
  stored::ProgramList list;
  for (const auto& source : sources) {
    Entry& entry = *list.add_entries();
    entry.mutable_program()->set_name(Shorten(source.module, 1000));
    entry.mutable_program()->set_program_id(source.id);
    entry.set_begin(trace.input.RangeOf(source.bytes).begin);
    entry.set_end(trace.input.RangeOf(source.bytes).end);
  }
  CountRuns(ops, list);

  // Best first.
  std::vector<std::pair<const v1::Program*, std::shared_ptr<const ParsedProgram>>> shown;
  job.Stream(
      sources.size(),
      [&](size_t index) {
        std::shared_ptr<const hlo::Program> program = ops.programs->Load(sources[index]);
        return std::pair(index, program == nullptr
                                    ? nullptr
                                    : std::make_shared<const ParsedProgram>(std::move(program)));
      },
      [&](const auto& loaded) {
        const auto& [index, parsed] = loaded;
        if (parsed == nullptr) return;
        Entry& entry = *list.mutable_entries(static_cast<int>(index));
        v1::Program& program = *entry.mutable_program();
        program.set_has_hlo(true);
        program.set_instruction_count(parsed->program->instruction_count());
        parsed->memory.SetTotals(program);
        if (program.instruction_count() >= kLargeProgram) {
          sink.Remember(ParsedProgram::KeyOf(parsed->program->place()),
                        {parsed, parsed->program->memory_bytes()});
        }
        if (!program.has_peak_bytes()) return;
        const auto rank = [](const auto& each) { return MemoryRank(*each.first); };
        shown.emplace(std::ranges::upper_bound(shown, MemoryRank(program), {}, rank), &program,
                      parsed);
        if (shown.size() > kMemoryProfilePrograms) shown.pop_back();
      });
  stored::ProgramMemoryList memory;
  for (const auto& [program, parsed] : shown) {
    v1::ProgramMemory& each = *memory.add_programs();
    *each.mutable_program() = *program;
    parsed->memory.Describe(0, kBuffersShown, *each.mutable_memory_spaces());
  }
  PutMessage(sink, {RecordKind::kPrograms}, list);
  PutMessage(sink, {RecordKind::kProgramMemory}, memory);
}

}  // namespace hangar
