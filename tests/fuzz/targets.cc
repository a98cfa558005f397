#include "tests/fuzz/targets.h"

#include <filesystem>

#include "absl/strings/str_split.h"
#include "analysis/formats/cpb.h"
#include "analysis/formats/field_lookup.h"
#include "analysis/formats/salvage.h"
#include "analysis/formats/space_merge.h"
#include "analysis/hlo/buffers.h"
#include "analysis/hlo/neighbours.h"
#include "analysis/passes/op_descriptions.h"
#include "client/pages.h"
#include "outside/xplane.pb.h"
#include "tests/unit/analysed.h"

namespace hangar {
namespace {

constexpr int64_t kLimitBytes = int64_t{8} << 20;
// Parts the records, pieces or arguments of one input.
constexpr string_view kSeparator = "====";

void Expect(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

File FileOf(string_view bytes = "") {
  File file = File::Temporary(std::filesystem::temp_directory_path());
  file.Write(0, bytes);
  return file;
}

bool Accepts(absl::FunctionRef<void()> work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.code() == Code::kInternal || error.code() == Code::kDataLoss) throw;
    return false;
  }
}

void AskEverything(const Analysed& analysed) {
  analysed.Ask<v1::GetOpProfileResponse>(v1::GetOpProfileRequest());
  analysed.Ask<v1::GetOpStatsResponse>(v1::GetOpStatsRequest());
  analysed.Ask<v1::GetStepStatsResponse>(v1::GetStepStatsRequest());
  analysed.Ask<v1::GetDataPipelineStatsResponse>(v1::GetDataPipelineStatsRequest());
  analysed.Ask<v1::GetMemoryProfileResponse>(v1::GetMemoryProfileRequest());
  const auto programs = analysed.Ask<v1::ListProgramsResponse>(v1::ListProgramsRequest());
  for (const v1::Program& program : programs.programs()) {
    if (program.run_count() == 0) continue;
    v1::GetProgramRequest request;
    request.set_program_id(program.program_id());
    request.set_radius(3);
    request.set_into_fusions(true);
    for (const char* op : {"", "dot.1", "fusion.1"}) {
      request.set_op(op);
      Accepts([&] { analysed.Ask<v1::GetProgramResponse>(request); });
    }
  }
  int64_t events = 0;
  const auto sums = analysed.Ask<v1::AggregateEventsResponse>(v1::AggregateEventsRequest());
  for (const auto& row : sums.rows()) events += row.count();
  const auto metadata = analysed.Ask<v1::GetTraceMetadataResponse>(v1::GetTraceMetadataRequest());
  Expect(!sums.next_page_token().empty() || events == metadata.source_event_count(),
         "events were lost");
  const auto window = analysed.Ask<v1::GetTraceEventsResponse>(v1::GetTraceEventsRequest());
  for (const v1::TrackEvents& track : window.tracks()) {
    if (track.event_id().empty()) continue;
    v1::GetEventRequest request;
    request.set_event_id(track.event_id(0));
    Expect(analysed.Ask<v1::GetEventResponse>(request).event().start_ps() == track.start_ps(0),
           "an event moved");
  }
}

// The decoder, gzip, HLO, every pass and every query; and salvage, for what is refused.
bool FuzzSpace(const std::string& bytes) {
  for (const bool allow_partial : {false, true}) {
    std::optional<Analysed> analysed;
    if (!Accepts([&] { analysed.emplace(bytes, allow_partial); })) continue;
    AskEverything(*analysed);
    return !allow_partial;
  }
  return false;
}

// No mutation keeps a hash right, so this sets those of the headers.
bool FuzzRiegeli(const std::string& bytes) {
  std::string sealed = bytes;
  const auto word = [&](size_t at) {
    uint64_t value = 0;
    sealed.copy(reinterpret_cast<char*>(&value), 8, at);
    return value;
  };
  const auto seal = [&](size_t at, size_t begin, size_t size) {
    const uint64_t hash = RiegeliHash(string_view(sealed).substr(begin, size));
    sealed.replace(at, 8, reinterpret_cast<const char*>(&hash), 8);
  };
  for (size_t at = 24; at + 40 <= sealed.size();
       at += 40 + std::min<uint64_t>(word(at + 8), sealed.size())) {
    seal(at + 16, at + 40, word(at + 8));
    seal(at, at + 8, 32);
  }
  bool whole = false;
  Accepts([&] {
    const File out = FileOf();
    const RiegeliContents contents =
        ReadRiegeli(MappedFile(FileOf(sealed), true), FileOf(), out, kLimitBytes, Job());
    for (const RiegeliRecord& record : contents.records) {
      Expect(record.bytes.begin == record.bytes.end || record.bytes.end <= out.Size(),
             "a record was not written");
    }
    whole = !contents.damage;
  });
  return whole;
}

// Records, as both a continuous profile and a `.cpb`.
bool FuzzMerges(const std::string& bytes) {
  const Descriptor& type = *xplane::XSpace::descriptor();
  const File file = FileOf(bytes);
  const MappedFile input(file, true);
  RiegeliContents contents;
  std::vector<string_view> spaces;
  for (const string_view record : absl::StrSplit(input.bytes(), kSeparator)) {
    contents.records.push_back({std::ssize(contents.records) + 1, input.RangeOf(record)});
    if (IsWellFormed(type, record)) spaces.push_back(record);
  }
  const File merged = FileOf();
  FileWriter out(merged, kLimitBytes);
  if (IsCpb(input, contents))
    return Accepts([&] { MergeCpb(type, input, contents, kLimitBytes, out); });
  MergeSpaces(input, spaces, out, Job());
  out.Flush();
  Expect(IsWellFormed(type, MappedFile(merged, true).bytes()), "the merge is malformed");
  return spaces.size() == contents.records.size();
}

// A path, and a message to follow it in.
bool FuzzField(const std::string& bytes) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(bytes, absl::MaxSplits(kSeparator, 1));
  const std::string& message = parts.second;
  return Accepts([&] {
    const FieldPath path = FieldPath::Parse(*xplane::XSpace::descriptor(), parts.first);
    Expect(FieldPath::Parse(*xplane::XSpace::descriptor(), path.ToString()).ToString() ==
               path.ToString(),
           "a path does not read back");
    const auto read = [&](ByteRange range) {
      return message.substr(range.begin, range.end - range.begin);
    };
    v1::GetFieldResponse response;
    LookUpField({std::ssize(message), read, 32}, path, 200, response);
  });
}

bool FuzzHlo(const std::string& bytes) {
  const auto program = hlo::Program::Parse(bytes, {0, std::ssize(bytes)}, Job());
  if (program == nullptr) return false;
  // The decoder must agree with protobuf's own parser.
  if (xla::Hlo whole; whole.ParseFromString(bytes)) {
    int64_t count = 0;
    for (const auto& computation : whole.module().computations())
      count += computation.instructions_size();
    Expect(count == program->instruction_count(), "instructions are lost or made up");
  }
  v1::GetProgramResponse response;
  hlo::MemoryPlan(*program).Describe(0, 10, *response.mutable_memory_spaces());
  for (int64_t position = 0; position < std::min<int64_t>(program->instruction_count(), 20);
       ++position) {
    const hlo::Instruction& instruction = program->At(position);
    Expect(hlo::Program::PositionOf(instruction) == position, "a position does not read back");
    Expect(program->Find(instruction.name) != nullptr, "an instruction is not found");
    stored::Op op;
    DescribeInstruction(*program, instruction, op);
    if (stored::OpList list; op.has_unlisted()) ListFusion(*program, op, 3, list);
    v1::Neighbours graph;
    hlo::FindNeighbours(instruction, 2, /*into_fusions=*/true, graph);
  }
  return true;
}

}  // namespace

const std::map<std::string, FuzzTarget>& FuzzTargets() {
  static const std::map<std::string, FuzzTarget> targets = {{"xspace", FuzzSpace},
                                                            {"riegeli", FuzzRiegeli},
                                                            {"merges", FuzzMerges},
                                                            {"field", FuzzField},
                                                            {"hlo", FuzzHlo}};
  return targets;
}

}  // namespace hangar
