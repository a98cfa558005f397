// The HLO programs that a capture carries.
#pragma once

#include <deque>

#include "analysis/hlo/program.h"
#include "analysis/trace/trace.h"

namespace hangar::hlo {

// A name such as "jit_step(42)", taken apart.
struct ProgramLabel {
  string_view module;
  std::optional<uint64_t> id;
};
ProgramLabel ParseProgramLabel(string_view label);

// Parses each program when it is first asked for. Thread-safe.
class ProgramLibrary {
 public:
  // Borrows both, and tells the trace's diagnostics of programs that are damaged.
  ProgramLibrary(Trace& trace, const Job& job);

  struct Entry {
    string_view module;
    uint64_t id = 0;
    string_view bytes;
    mutable Once parsed;
    mutable std::shared_ptr<const Program> program;
  };

  // By id if there is one; old producers give only the module's name. Null if
  // the capture lacks it, or it is damaged.
  const Program* Find(const ProgramLabel& label) const;

  // The first for each id.
  const std::deque<Entry>& entries() const { return entries_; }
  // Null if it is damaged. Unless Find has asked for it, only the caller keeps it. Call it once,
  // and not beside Find.
  std::shared_ptr<const Program> Load(const Entry& entry) const;

 private:
  std::shared_ptr<const Program> Parse(const Entry& entry) const;

  Trace& trace_;
  const Job& job_;
  std::deque<Entry> entries_;
  absl::flat_hash_map<uint64_t, Entry*> by_id_;
  absl::flat_hash_map<string_view, Entry*> by_module_;
};

}  // namespace hangar::hlo
