#include "client/cli/memory_tables.h"

#include "absl/strings/ascii.h"
#include "client/cli/output.h"

namespace hangar {

std::string Bytes(int64_t bytes) { return FormatBytes(static_cast<double>(bytes)); }

void PrintProgramMemory(const v1::Program& program,
                        const google::protobuf::RepeatedPtrField<v1::MemorySpace>& spaces,
                        int limit) {
  constexpr size_t kWidth = 60;
  for (const v1::MemorySpace& space : spaces) {
    PrintLine(Printable(
        absl::StrCat(program.name(), "(", program.program_id(), ")",
                     space.id() == 0 ? "" : absl::StrCat("  memory space ", space.id()), ": peak ",
                     Bytes(space.peak_bytes()), space.peak_instruction().empty() ? "" : " at ",
                     space.peak_instruction(),
                     space.fragmentation_bytes() > 0
                         ? ", with " + Bytes(space.fragmentation_bytes()) + " in gaps"
                         : "")));
    if (space.id() == 0) {
      PrintLine(absl::StrCat(
          "Arguments ", Bytes(program.argument_bytes()), ", outputs ",
          Bytes(program.output_bytes()), ", temporaries ", Bytes(program.temporary_bytes()),
          program.alias_bytes() > 0 ? ", donated " + Bytes(program.alias_bytes()) : ""));
    }
    const size_t points = space.timeline_bytes_size();
    std::vector<int64_t> highest(std::min(kWidth, points));
    for (size_t point = 0; point < points; ++point) {
      int64_t& column = highest[point * highest.size() / points];
      column = std::max(column, space.timeline_bytes(static_cast<int>(point)));
    }
    if (points > 0) PrintLine(Sparkline(highest, space.peak_bytes()));
    Table table({">At the peak", "", ">Padding", "Kind", "Instruction", "Shape", "Op", "Source"});
    const int shown =
        limit > 0 ? std::min(limit, space.live_at_peak_size()) : space.live_at_peak_size();
    for (int index = 0; index < shown; ++index) {
      const v1::Buffer& buffer = space.live_at_peak(index);
      table.Add({Bytes(buffer.size_bytes()), Bar(Share(buffer.size_bytes(), space.peak_bytes())),
                 buffer.padding_bytes() > 0 ? Bytes(buffer.padding_bytes()) : "",
                 absl::AsciiStrToLower(v1::Buffer::Kind_Name(buffer.kind()).substr(5)),
                 buffer.instruction(), Printable(buffer.shape(), 40),
                 Printable(buffer.framework_op(), 50),
                 buffer.source_line().substr(buffer.source_line().rfind('/') + 1)});
    }
    table.Print();
    if (space.live_count() > shown) {
      PrintLine(absl::StrCat("… and ", FormatInteger(space.live_count() - shown),
                             " more; `hangar hlo CAPTURE ", program.program_id(),
                             " --buffers --limit 0` shows all"));
    }
    PrintLine();
  }
}

}  // namespace hangar
