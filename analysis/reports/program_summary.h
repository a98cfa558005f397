// Lists a host's programs with their time and memory, at ingest.
#pragma once

#include "analysis/hlo/buffers.h"
#include "analysis/passes/ops.h"
#include "analysis/reports/capture_view.h"
#include "analysis/trace/records.h"

namespace hangar {

constexpr size_t kMemoryProfilePrograms = 10;

// What the cache holds under a kParsedHlo key.
struct ParsedProgram {
  static RecordKey KeyOf(ByteRange place) { return {RecordKind::kParsedHlo, 0, place.begin}; }
  // `place` is that of a program which parsed at ingest.
  static std::shared_ptr<const ParsedProgram> Load(const HostView& host, ByteRange place);

  explicit ParsedProgram(std::shared_ptr<const hlo::Program> parsed)
      : program(std::move(parsed)), memory(*program) {}

  std::shared_ptr<const hlo::Program> program;
  hlo::MemoryPlan memory;
};

// The order of GetMemoryProfile: programs that ran come first, and then by peak.
inline std::pair<bool, int64_t> MemoryRank(const v1::Program& program) {
  return {program.run_count() == 0, -program.peak_bytes()};
}

// Puts the kPrograms and kProgramMemory records.
void SummarisePrograms(const Trace& trace, const HostOps& ops, RecordSink& sink, const Job& job);

}  // namespace hangar
