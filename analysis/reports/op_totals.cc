#include "analysis/reports/op_totals.h"

#include <set>

#include "absl/strings/str_join.h"
#include "analysis/reports/op_summary.h"
#include "analysis/reports/program_matcher.h"

namespace hangar {
namespace {

OpFigures::Costs CostsOf(const stored::Op& op, const OpCell& cell, const v1::OpDevice& device,
                         const OpFigures& times) {
  // A GPU event's own stats stand in for a cost that the HLO does not give; a TPU's add to it.
  const bool use_events = cell.flops + cell.bytes > 0 && (!op.has_cost() || times.kernels == 0);
  if (!op.has_cost() && !use_events) return {};
  const auto total = [&](double each, int64_t from_events) {
    return each * static_cast<double>(cell.executions) +
           static_cast<double>(use_events ? from_events : 0);
  };
  const stored::Cost& cost = op.cost();
  OpFigures::Costs costs{true, times.self_ps, times.normalized_ps, total(cost.flops(), cell.flops),
                         total(cost.bytes(), cell.bytes)};
  costs.used = {total(cost.bf16_flops(), cell.bf16_flops), total(cost.hbm_bytes(), cell.bytes),
                total(cost.on_chip_read_bytes(), 0), total(cost.on_chip_write_bytes(), 0)};
  const std::array peaks = {device.peak_flops_per_second(), device.peak_hbm_bytes_per_second(),
                            device.peak_on_chip_read_bytes_per_second(),
                            device.peak_on_chip_write_bytes_per_second()};
  for (size_t resource = 0; resource < kResourceCount; ++resource) {
    if (peaks[resource] > 0)
      costs.ideal_ps[resource] = 1e12 * costs.used[resource] / peaks[resource];
  }
  return costs;
}

OpFigures TimesOf(const OpCell& cell, const OpPart& part, const stored::Kernel* kernel) {
  OpFigures figures{.executions = cell.executions,
                    .time_ps = cell.time_ps,
                    .self_ps = cell.time_ps - cell.nested_ps};
  figures.normalized_ps = figures.self_ps + cell.rescaled_ps;
  figures.transfers = part.activity == stored::COMMUNICATION || part.activity == stored::COPY ||
                      cell.exposed_ps + cell.hidden_ps > 0;
  figures.exposed_ps = cell.exposed_ps;
  figures.hidden_ps = cell.hidden_ps;
  if (kernel != nullptr) {
    figures.kernels = cell.events;
    figures.kernel_ps = cell.time_ps;
    figures.tensor_core_ps = kernel->launch().uses_tensor_cores() ? cell.time_ps : 0;
  }
  return figures;
}

// By part.
std::vector<OpCell> ReadCells(const RecordSource& records, OpSide side,
                              const stored::DeviceOpSummary& device,
                              const std::optional<StepRange>& steps) {
  const PackedRows<OpCell> totals(device.totals());
  if (!steps) return totals.Unpack();
  std::vector<OpCell> sums(totals.size());
  for (const auto& page : device.pages()) {
    if (page.last_step() < steps->first || page.first_step() > steps->last) continue;
    const Record record =
        records.Get({RecordKind::kOpCells, static_cast<uint8_t>(side), page.position()});
    const PackedRows<OpCell> cells(record.bytes);
    for (size_t row = 0; row < cells.size(); ++row) {
      const OpCell cell = cells[row];
      if (steps->Has(cell.step_number)) sums[cell.part].Add(cell);
    }
  }
  return sums;
}

// The time in which a device ran nothing, from the first of some steps to the last.
int64_t IdleInSteps(const RecordSource& records, const std::string& device_name, StepRange range) {
  const StepTables tables(records);
  const auto& names = tables.summary->devices();
  const int64_t device = std::find(names.begin(), names.end(), device_name) - names.begin();
  int64_t idle_ps = 0;
  int64_t gap_idle_ps = 0;
  for (size_t index = 0; index < tables.host_steps.size(); ++index) {
    const HostStep step = tables.host_steps[index];
    if (!range.Has(tables.names->number(step.step))) {
      gap_idle_ps = 0;
      continue;
    }
    for (int64_t position = step.first_device; position < step.end_device; ++position) {
      if (tables.device_steps[position].device != device) continue;
      const DeviceStep row = tables.device_steps[position];
      idle_ps +=
          gap_idle_ps + row.duration_ps - row.compute_ps - row.communication_ps - row.copy_ps;
      gap_idle_ps = row.gap_ps - row.gap_compute_ps - row.gap_communication_ps - row.gap_copy_ps;
    }
  }
  return idle_ps;
}

// Finds the total that each op of each host adds to.
class OpMerger {
 public:
  // With `merges` false, no two summaries can have the same op.
  OpMerger(std::vector<OpTotal>& totals, bool merges) : totals_(totals), merges_(merges) {}

  void StartSummary(const stored::OpSummary& summary, size_t host) {
    host_ = host;
    summary_ = &summary;
    totals_.reserve(summary.ops_size());
    positions_.assign(summary.ops_size(), SIZE_MAX);
    programs_.clear();
    std::vector<ProgramMatcher::Label> labels;
    for (const auto& program : summary.programs()) labels.push_back({program.id(), program.name()});
    const std::vector<uint64_t> ids = matcher_.Match(labels);
    for (size_t i = 0; i < ids.size(); ++i) programs_[labels[i].id] = {ids[i], labels[i].name};
  }

  OpTotal& TotalOf(int64_t op_index) {
    size_t& position = positions_[op_index];
    if (position != SIZE_MAX) return totals_[position];
    OpTotal total{.op = &summary_->ops(static_cast<int>(op_index)), .host = host_};
    if (total.op->has_program_id()) {
      std::tie(total.program_id, total.program) =
          programs_.try_emplace(total.op->program_id(), total.op->program_id(), "").first->second;
    }
    position = totals_.size();
    if (merges_)
      position = by_key_.try_emplace({total.program_id, total.program, total.op->name()}, position)
                     .first->second;
    if (position == totals_.size()) totals_.push_back(total);
    return totals_[position];
  }

  OpFigures& KernelOf(OpTotal& total, const stored::Kernel& kernel) {
    const v1::KernelLaunch& launch = kernel.launch();
    const auto [entry, added] =
        kernels_.try_emplace({&total - totals_.data(), kernel.name(), launch.grid(), launch.block(),
                              launch.shared_memory_bytes()},
                             total.kernels.size());
    if (added) total.kernels.push_back({&kernel});
    return total.kernels[entry->second].figures;
  }

 private:
  std::vector<OpTotal>& totals_;
  bool merges_;
  absl::flat_hash_map<std::tuple<std::optional<uint64_t>, string_view, string_view>, size_t>
      by_key_;
  absl::flat_hash_map<std::tuple<size_t, string_view, string_view, string_view, int64_t>, size_t>
      kernels_;
  ProgramMatcher matcher_;
  // Those of the current summary.
  const stored::OpSummary* summary_ = nullptr;
  size_t host_ = 0;
  std::vector<size_t> positions_;
  absl::flat_hash_map<uint64_t, std::pair<uint64_t, string_view>> programs_;
};

void AddDevice(const stored::OpSummary& summary, const stored::DeviceOpSummary& device,
               const std::vector<OpCell>& cells, bool with_kernels, OpMerger& merger) {
  const PackedRows<OpPart> parts(device.parts());
  for (size_t index = 0; index < cells.size(); ++index) {
    if (cells[index].events == 0) continue;
    const OpPart part = parts[index];
    const stored::Kernel* kernel =
        part.kernel < 0 ? nullptr : &summary.kernels(static_cast<int>(part.kernel));
    OpTotal& total = merger.TotalOf(part.op);
    OpFigures figures = TimesOf(cells[index], part, kernel);
    if (kernel != nullptr && with_kernels) merger.KernelOf(total, *kernel).Add(figures);
    figures.costs =
        CostsOf(summary.ops(static_cast<int>(part.op)), cells[index], device.device(), figures);
    total.figures.Add(figures);
  }
}

}  // namespace

void OpFigures::Costs::Add(const Costs& other) {
  known |= other.known;
  time_ps += other.time_ps;
  normalized_ps += other.normalized_ps;
  flops += other.flops;
  bytes += other.bytes;
  for (size_t resource = 0; resource < kResourceCount; ++resource) {
    used[resource] += other.used[resource];
    if (const auto& ideal = other.ideal_ps[resource])
      ideal_ps[resource] = ideal_ps[resource].value_or(0) + *ideal;
  }
}

void OpFigures::Add(const OpFigures& other) {
  executions += other.executions;
  time_ps += other.time_ps;
  self_ps += other.self_ps;
  normalized_ps += other.normalized_ps;
  kernels += other.kernels;
  kernel_ps += other.kernel_ps;
  tensor_core_ps += other.tensor_core_ps;
  transfers |= other.transfers;
  exposed_ps += other.exposed_ps;
  hidden_ps += other.hidden_ps;
  costs.Add(other.costs);
}

OpFigures OpTotal::OwnFigures() const {
  OpFigures own = figures;
  own.time_ps = own.self_ps;
  // On a CPU, a thread that waits inside one op may run another; that makes it no container.
  if (op->control_flow() || figures.self_ps < figures.time_ps / 2) own.costs = {};
  return own;
}

std::shared_ptr<const OpTotals> OpTotals::Of(const CaptureView& capture,
                                             const OpSelection& selection) {
  std::string key = selection.kernels ? "kernels" : "ops";
  if (selection.steps)
    absl::StrAppend(&key, " ", selection.steps->first, " ", selection.steps->last);
  for (const std::string& name : selection.devices)
    absl::StrAppend(&key, "\n", name.size(), " ", name);
  return capture.Recall(key, [&] { return std::make_shared<OpTotals>(capture, selection); });
}

size_t OpTotals::bytes() const {
  // With the text of the summaries, which it keeps alive.
  constexpr size_t kSummaryBytesPerOp = 700;
  size_t bytes = 2 * ops.size() * sizeof(OpTotal);
  for (const auto& summary : summaries_) bytes += summary->ops_size() * kSummaryBytesPerOp;
  return bytes;
}

OpTotals::OpTotals(const CaptureView& capture, const OpSelection& selection) {
  OpMerger merger(ops, /*merges=*/capture.hosts.size() > 1 || !selection.devices.empty());
  std::set<std::string> available;
  std::set<std::pair<string_view, string_view>> listed;
  const auto add_side = [&](const HostView& host, OpSide side) {
    const auto& summary = *summaries_.emplace_back(GetMessage<stored::OpSummary>(
        *host.records, {RecordKind::kOpSummary, static_cast<uint8_t>(side)}));
    merger.StartSummary(summary, &host - capture.hosts.data());
    for (const stored::DeviceOpSummary& device : summary.devices()) {
      const std::string& name = *available.insert(device.device().name()).first;
      // A TensorCore waits in its own ops for what it hands to a SparseCore.
      if (selection.devices.empty() && device.type() == "SparseCore") {
        ++sparse_cores_left_out_;
      } else if (selection.devices.empty() || std::ranges::count(selection.devices, name) > 0) {
        AddDevice(summary, device, ReadCells(*host.records, side, device, selection.steps),
                  selection.kernels, merger);
        idle_ps +=
            selection.steps ? IdleInSteps(*host.records, name, *selection.steps) : device.idle_ps();
        if (listed.emplace(name, device.device().model()).second)
          devices.push_back(&device.device());
        if (std::ranges::count(types, device.type()) == 0) types.push_back(device.type());
      }
    }
  };
  for (const HostView& host : capture.hosts) add_side(host, OpSide::kAccelerators);
  const auto missing = [&] {
    return std::ranges::find_if(selection.devices,
                                [&](auto& name) { return !available.contains(name); });
  };
  if (available.empty() || missing() != selection.devices.end()) {
    for (const HostView& host : capture.hosts) add_side(host, OpSide::kCpu);
  }
  if (missing() != selection.devices.end()) {
    Fail(Code::kNotFound, "no device \"", Shorten(*missing(), 200),
         "\" ran an op; these did: ", Shorten(absl::StrJoin(available, ", "), 2000));
  }
  for (const OpTotal& op : ops) {
    all.Add(op.OwnFigures());
    uncosted_count_ += op.figures.costs.known || op.op->control_flow() ? 0 : 1;
  }
}

std::string OpTotals::Timing() const {
  std::vector<string_view> sentences;
  for (const std::string& type : types) {
    if (type == "GPU") {
      sentences.emplace_back(
          "GPU ops are timed by their kernels and copies; streams that overlap each count.");
    } else if (type == "CPU_ONLY") {
      sentences.emplace_back(
          "CPU ops are timed from their start to their end; ops that overlap each count.");
    } else {
      sentences.emplace_back(
          "TPU ops are timed by their device span, which can differ from their span in the "
          "timeline.");
    }
  }
  return absl::StrJoin(sentences, " ");
}

void OpTotals::Diagnose(DiagnosticList& diagnostics) const {
  const auto add = [&](string_view code, int64_t count, string_view message) {
    Diagnostics::AddDiagnostic(&diagnostics, code, count, message);
  };
  add("no_ops", ops.empty() ? 1 : 0,
      "No op ran in what was asked for. If that is the whole capture, profile while the job runs, "
      "with host tracer "
      "level 2 and the device tracer on.");
  add("unknown_costs", uncosted_count_,
      "Ops have no known FLOPs or bytes, since the capture has no HLO for them or they are opaque "
      "custom calls; "
      "their time is counted, and their costs are absent.");
  add("sparse_cores_left_out", sparse_cores_left_out_,
      "SparseCores are left out of the totals; name them in `devices` to see their ops.");
}

}  // namespace hangar
