#include "analysis/hlo/program_library.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "analysis/formats/xplane_messages.h"

namespace hangar::hlo {

ProgramLabel ParseProgramLabel(string_view label) {
  const size_t open = label.rfind('(');
  if (open == string_view::npos || !absl::EndsWith(label, ")")) return {label, std::nullopt};
  const string_view digits = label.substr(open + 1, label.size() - open - 2);
  if (uint64_t id = 0; absl::SimpleAtoi(digits, &id)) return {label.substr(0, open), id};
  if (int64_t id = 0; absl::SimpleAtoi(digits, &id))
    return {label.substr(0, open), static_cast<uint64_t>(id)};
  return {label, std::nullopt};
}

ProgramLibrary::ProgramLibrary(Trace& trace, const Job& job) : trace_(trace), job_(job) {
  for (const Plane& plane : trace.planes) {
    if (plane.kind != Plane::Kind::kPrograms) continue;
    for (uint32_t type = plane.first_type; type < plane.end_type; ++type) {
      const EventMetadata metadata =
          ParseEventMetadata(trace.input.bytes(trace.types[type].metadata));
      const StatList stats(metadata.stats, plane.stat_names);
      const string_view bytes =
          stats.Text(stats.Text("Hlo Proto").empty() ? "HLO Proto" : "Hlo Proto");
      if (bytes.empty()) continue;
      const ProgramLabel label = ParseProgramLabel(trace.types[type].name);
      const uint64_t id = stats.Integer("program_id").value_or(label.id.value_or(metadata.id));
      if (by_id_.contains(id)) continue;
      Entry& entry = *(by_id_[id] = &entries_.emplace_back());
      entry.module = label.module;
      entry.id = id;
      entry.bytes = bytes;
      by_module_.try_emplace(label.module, &entry);
    }
  }
}

const Program* ProgramLibrary::Find(const ProgramLabel& label) const {
  const auto find = [](const auto& map, const auto& key) -> Entry* {
    const auto found = map.find(key);
    return found == map.end() ? nullptr : found->second;
  };
  Entry* entry = label.id ? find(by_id_, *label.id) : find(by_module_, label.module);
  if (entry == nullptr) return nullptr;
  entry->parsed.Run([&] { entry->program = Parse(*entry); });
  return entry->program.get();
}

std::shared_ptr<const Program> ProgramLibrary::Load(const Entry& entry) const {
  std::shared_ptr<const Program> program = entry.program;
  entry.parsed.Run([&] { program = Parse(entry); });
  return program;
}

std::shared_ptr<const Program> ProgramLibrary::Parse(const Entry& entry) const {
  const ByteRange place = trace_.input.RangeOf(entry.bytes);
  std::shared_ptr<const Program> program = Program::Parse(entry.bytes, place, job_);
  trace_.input.Release(place);
  trace_.diagnostics.Add(
      "damaged_hlo", program == nullptr ? 1 : 0,
      "The HLO of some programs could not be read, so their ops lack its details.");
  return program;
}

}  // namespace hangar::hlo
