#include "analysis/hlo/buffers.h"

#include <cmath>

#include "absl/strings/str_join.h"
#include "analysis/hlo/shape.h"
#include "analysis/trace/text.h"

namespace hangar::hlo {
namespace {

using Allocation = xla::BufferAssignment::Allocation;
using Event = xla::BufferAssignment::HeapTrace::Event;

constexpr int64_t kHostMemory = 5;
constexpr size_t kStretches = 500;
constexpr size_t kMaxSpaces = 8;
constexpr size_t kMaxLabelBytes = 200;

// No sum of a file's sizes can overflow.
int64_t Bounded(int64_t bytes) { return std::clamp<int64_t>(bytes, 0, int64_t{1} << 46); }

bool IsTemporary(const Allocation& each) {
  return !each.is_parameter() && !each.maybe_live_out() && !each.is_constant() &&
         !each.is_thread_local();
}

v1::Buffer::Kind KindOf(const Allocation& each) {
  if (each.is_parameter())
    return each.maybe_live_out() ? v1::Buffer::KIND_DONATED : v1::Buffer::KIND_ARGUMENT;
  if (each.maybe_live_out()) return v1::Buffer::KIND_OUTPUT;
  return each.is_constant() ? v1::Buffer::KIND_CONSTANT : v1::Buffer::KIND_TEMPORARY;
}

}  // namespace

MemoryPlan::MemoryPlan(const Program& program) : program_(program) {
  const Assignment& assignment = program.buffer_assignment();
  const auto& allocations = assignment.allocations();
  Placed placed;
  placed.reserve(assignment.buffers_size());
  for (const Assignment::Buffer& buffer : assignment.buffers()) placed[buffer.id()] = {&buffer, -1};
  // By allocation. Values that share one take turns in it, so the largest stands for all.
  std::vector<const Assignment::Buffer*> largest(allocations.size());
  for (int index = 0; index < allocations.size(); ++index) {
    for (const auto& assigned : allocations[index].assigned()) {
      const auto found = placed.find(assigned.buffer_id());
      if (found == placed.end()) continue;
      found->second.second = index;
      if (largest[index] == nullptr || found->second.first->size() > largest[index]->size()) {
        largest[index] = found->second.first;
      }
    }
  }
  // By memory space: the longest simulation, and the allocation that it fills.
  std::map<int64_t, std::pair<const Assignment::HeapTrace*, int>> traces;
  for (const Assignment::HeapTrace& trace : assignment.heap_traces()) {
    const auto first =
        trace.events().empty() ? placed.end() : placed.find(trace.events(0).buffer_id());
    const int index = first == placed.end() ? -1 : first->second.second;
    if (index < 0 || !IsTemporary(allocations[index])) continue;
    auto& longest = traces[allocations[index].color()];
    if (longest.first == nullptr || trace.events_size() > longest.first->events_size())
      longest = {&trace, index};
  }
  for (int index = 0; index < allocations.size(); ++index) {
    const Allocation& allocation = allocations[index];
    Space& space = spaces_[allocation.color()];
    if (const auto [trace, simulated] = traces[allocation.color()];
        trace != nullptr && simulated == index) {
      Simulate(*trace, placed, space);
      space.heap_bytes = std::max(space.peak.bytes, Bounded(allocation.size()));
    } else {
      space.fixed_bytes += Bounded(allocation.size());
      space.live.push_back({largest[index], KindOf(allocation), Bounded(allocation.size())});
    }
  }
  for (auto& [id, space] : spaces_)
    std::ranges::stable_sort(space.live, std::greater(), &Live::size_bytes);
}

// A buffer that shares another's memory keeps that alive, and takes none of its own.
void MemoryPlan::Simulate(const Assignment::HeapTrace& trace, const Placed& placed,
                          Space& space) const {
  struct Memory {
    int64_t size_bytes;
    int64_t holders;
    const Assignment::Buffer* newest;
  };
  std::vector<Memory> memories;
  absl::flat_hash_map<int64_t, size_t> memory_of;
  memory_of.reserve(placed.size());
  const auto play = [&](int end, auto after_event) {
    memories.clear();
    memory_of.clear();
    int64_t bytes = 0;
    for (int index = 0; index < end; ++index) {
      const Event& event = trace.events(index);
      const auto found = placed.find(event.buffer_id());
      if (found == placed.end()) continue;
      const auto held = memory_of.find(event.kind() == Event::SHARE ? event.shared_buffer_id()
                                                                    : event.buffer_id());
      if (event.kind() == Event::FREE) {
        if (held == memory_of.end() || memories[held->second].holders == 0) continue;
        if (--memories[held->second].holders == 0) bytes -= memories[held->second].size_bytes;
      } else {
        const size_t position = event.kind() == Event::SHARE && held != memory_of.end()
                                    ? held->second
                                    : memories.size();
        if (position == memories.size())
          memories.push_back({Bounded(found->second.first->size()), 0, nullptr});
        memory_of[event.buffer_id()] = position;
        if (memories[position].holders++ == 0) {
          bytes += memories[position].size_bytes;
          memories[position].newest = found->second.first;
        }
      }
      after_event(index, Point{event.instruction_name(), bytes});
    }
  };
  int peak_end = 0;
  play(trace.events_size(), [&](int index, Point point) {
    space.points.push_back(point);
    if (point.bytes <= space.peak.bytes) return;
    space.peak = point;
    peak_end = index + 1;
  });
  play(peak_end, [](int, Point) {});
  for (const Memory& memory : memories) {
    if (memory.holders > 0)
      space.live.push_back({memory.newest, v1::Buffer::KIND_TEMPORARY, memory.size_bytes});
  }
}

void MemoryPlan::SetTotals(v1::Program& out) const {
  if (spaces_.empty()) return;
  const auto total = [&](auto counts) {
    int64_t bytes = 0;
    for (const Allocation& each : program_.buffer_assignment().allocations()) {
      if (each.color() != kHostMemory && counts(each)) bytes += Bounded(each.size());
    }
    return bytes;
  };
  out.set_argument_bytes(total([](const Allocation& each) { return each.is_parameter(); }));
  out.set_output_bytes(total([](const Allocation& each) { return each.maybe_live_out(); }));
  out.set_alias_bytes(
      total([](const Allocation& each) { return KindOf(each) == v1::Buffer::KIND_DONATED; }));
  out.set_temporary_bytes(total(IsTemporary));
  const auto main = spaces_.find(0);
  out.set_peak_bytes(main == spaces_.end() ? 0
                                           : main->second.fixed_bytes + main->second.heap_bytes);
}

void MemoryPlan::Describe(size_t skip, size_t count,
                          google::protobuf::RepeatedPtrField<v1::MemorySpace>& out) const {
  const size_t most_bytes = (size_t{2} << 20) / std::clamp<size_t>(spaces_.size(), 2, kMaxSpaces);
  for (const auto& [id, space] : spaces_) {
    if (std::cmp_equal(out.size(), kMaxSpaces)) break;
    v1::MemorySpace& described = *out.Add();
    described.set_id(id);
    described.set_peak_bytes(space.fixed_bytes + space.heap_bytes);
    described.set_fragmentation_bytes(space.heap_bytes - space.peak.bytes);
    described.set_peak_instruction(ReplyText(space.peak.instruction, kMaxLabelBytes));
    described.set_live_count(std::ssize(space.live));
    const size_t stride = (space.points.size() + kStretches - 1) / kStretches;
    for (size_t first = 0; first < space.points.size(); first += stride) {
      const Point highest = std::ranges::max(
          absl::MakeConstSpan(space.points).subspan(first, stride), {}, &Point::bytes);
      described.add_timeline_instruction(ReplyText(highest.instruction, 40));
      described.add_timeline_bytes(space.fixed_bytes + highest.bytes);
    }
    for (size_t index = skip, bytes = 0;
         index < std::min(space.live.size(), skip + count) && bytes < most_bytes; ++index) {
      v1::Buffer& buffer = *described.add_live_at_peak();
      Describe(space.live[index], buffer);
      bytes += buffer.ByteSizeLong();
    }
  }
}

void MemoryPlan::Describe(const Live& live, v1::Buffer& out) const {
  out.set_kind(live.kind);
  out.set_size_bytes(live.size_bytes);
  if (live.buffer == nullptr) return;
  const auto& place = live.buffer->defined_at();
  // Old compilers give the instruction's name, and new ones its id.
  const Instruction* instruction = place.instruction_name().empty()
                                       ? program_.FindById(place.instruction_id())
                                       : program_.Find(place.instruction_name());
  if (instruction == nullptr) return;
  const xla::Shape* shape = &instruction->shape();
  for (const int64_t index : place.shape_index()) {
    if (index >= 0 && index < shape->tuple_shapes_size())
      shape = &shape->tuple_shapes(static_cast<int>(index));
  }
  const std::string indexes = absl::StrJoin(place.shape_index(), ",");
  out.set_instruction(ReplyText(
      absl::StrCat(instruction->name, indexes.empty() ? "" : "{" + indexes + "}"), kMaxLabelBytes));
  out.set_shape(ReplyText(ShapeText(*shape), kMaxLabelBytes));
  // A tuple's own buffer is only a table of pointers.
  if (const double own_bytes = ByteSize(*shape);
      shape->tuple_shapes().empty() && own_bytes < static_cast<double>(live.size_bytes)) {
    out.set_padding_bytes(live.size_bytes - static_cast<int64_t>(std::ceil(own_bytes)));
  }
  out.set_framework_op(ReplyText(instruction->metadata->op_name(), kMaxLabelBytes));
  out.set_source_line(ReplyText(program_.SourceOf(*instruction).ToString(), kMaxLabelBytes));
}

}  // namespace hangar::hlo
