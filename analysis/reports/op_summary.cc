#include "analysis/reports/op_summary.h"

#include <cmath>

#include "analysis/reports/device_peaks.h"
#include "analysis/trace/packed_rows.h"

namespace hangar {
namespace {

constexpr size_t kCellsPerPage = 4096;

string_view TypeOf(Plane::Kind kind) {
  switch (kind) {
    case Plane::Kind::kTensorCore: return "TPU";
    case Plane::Kind::kSparseCore: return "SparseCore";
    case Plane::Kind::kGpu: return "GPU";
    default: return "CPU_ONLY";
  }
}

int64_t Rounded(double value) { return std::abs(value) < 1e18 ? std::llround(value) : 0; }

class DeviceSummariser {
 public:
  // Pages go under `first_page` and the positions after it.
  DeviceSummariser(const Trace& trace, const DeviceOps& device, const Steps& steps,
                   RecordKey first_page, RecordSink& sink)
      : trace_(trace),
        device_(device),
        steps_(steps),
        page_key_(first_page),
        sink_(sink),
        totals_(device.parts.size()),
        open_cells_(device.parts.size(), SIZE_MAX) {}

  stored::DeviceOpSummary Summarise() && {
    const auto is_transfer = [](const OpPart& part) {
      return part.activity == stored::COMMUNICATION || part.activity == stored::COPY;
    };
    if (std::ranges::any_of(device_.parts, is_transfer)) FindComputeTime();
    auto transfer = device_.transfers.begin();
    const auto add_transfers_before = [&](int64_t time_ps) {
      for (; transfer != device_.transfers.end() && trace_.start_ps[transfer->row] < time_ps;
           ++transfer) {
        AddExposure(trace_.span(transfer->row), CellOf(*transfer));
      }
    };
    std::vector<bool> has_transfers(device_.parts.size());
    for (const OpRun& each : device_.transfers) has_transfers[each.part] = true;
    for (const OpRun& run : device_.runs) {
      add_transfers_before(trace_.start_ps[run.row]);
      OpCell& cell = CellOf(run);
      AddRun(run, cell);
      if (!is_transfer(device_.parts[run.part]) || has_transfers[run.part]) continue;
      if (device_.kind == Plane::Kind::kGpu || device_.kind == Plane::Kind::kHost) {
        AddExposure(device_.SpanOf(trace_, run), cell);
      } else {
        // A TPU core runs one op at a time, so nothing hides this one.
        cell.exposed_ps += run.self_ps;
      }
    }
    add_transfers_before(INT64_MAX);
    CloseStep();
    PutPage();

    *summary_.mutable_device() = DescribeDevice(trace_.planes[device_.plane]);
    summary_.set_type(std::string(TypeOf(device_.kind)));
    summary_.set_idle_ps(device_.idle_ps);
    summary_.set_parts(PackRows(device_.parts));
    summary_.set_totals(PackRows(totals_));
    return std::move(summary_);
  }

 private:
  void FindComputeTime() {
    for (const OpRun& run : device_.runs) {
      const bool computes =
          device_.parts[run.part].activity == stored::COMPUTE && !run.is_container();
      if (computes && trace_.kind[run.row].aggregated == 0)
        computing_.Append(device_.SpanOf(trace_, run));
    }
  }

  void AddExposure(Interval span, OpCell& cell) const {
    const int64_t hidden_ps = computing_.Overlap(span);
    cell.hidden_ps += hidden_ps;
    cell.exposed_ps += span.duration_ps() - hidden_ps;
  }

  void AddRun(const OpRun& run, OpCell& cell) const {
    const EventStats stats = trace_.stats(run.row);
    const int64_t events = std::max<int64_t>(1, stats.Integer(Stat::kOccurrences));
    cell.events += events;
    cell.executions += events * run.starts_execution;
    cell.time_ps += run.time_ps;
    cell.nested_ps += run.time_ps - run.self_ps;
    if (const double scale = stats.Real(Stat::kTimeScale, 1); scale != 1 && scale > 0) {
      cell.rescaled_ps += Rounded((scale - 1) * static_cast<double>(run.self_ps));
    }
    if (device_.parts[run.part].event_costs == 0 || run.starts_execution == 0) return;
    const int64_t flops = std::max<int64_t>(0, Rounded(stats.Real(Stat::kFlops)));
    const int64_t model_flops = Rounded(stats.Real(Stat::kModelFlops));
    cell.bf16_flops += flops;
    cell.flops += model_flops > 0 ? model_flops : flops;
    cell.bytes += std::max<int64_t>(0, Rounded(stats.Real(Stat::kBytesAccessed)));
  }

  // Runs come in order of time, so a step's cells are complete when another step begins.
  OpCell& CellOf(const OpRun& run) {
    const StepId step = trace_.step[run.row];
    if (step == 0) return totals_[run.part];
    if (step != step_) {
      CloseStep();
      if (page_.size() >= kCellsPerPage) PutPage();
      step_ = step;
    }
    size_t& cell = open_cells_[run.part];
    if (cell == SIZE_MAX) {
      cell = page_.size();
      page_.push_back({.step_number = steps_[step].number, .part = run.part});
    }
    return page_[cell];
  }

  void CloseStep() {
    for (; closed_ < page_.size(); ++closed_) {
      totals_[page_[closed_].part].Add(page_[closed_]);
      open_cells_[page_[closed_].part] = SIZE_MAX;
    }
  }

  void PutPage() {
    if (page_.empty()) return;
    // Apart from the others, plain compute ops need no bits for most columns.
    const auto others = std::ranges::stable_partition(page_, [](const OpCell& cell) {
      return (cell.exposed_ps | cell.hidden_ps | cell.nested_ps) == 0;
    });
    const auto cells = absl::MakeConstSpan(page_);
    for (const auto half : {cells.first(cells.size() - others.size()), cells.last(others.size())}) {
      if (!half.empty()) PutCells(half);
    }
    page_.clear();
    closed_ = 0;
  }

  void PutCells(absl::Span<const OpCell> cells) {
    const auto [first, last] = std::ranges::minmax(cells, {}, &OpCell::step_number);
    stored::DeviceOpSummary::Page& entry = *summary_.add_pages();
    entry.set_position(page_key_.position);
    entry.set_first_step(first.step_number);
    entry.set_last_step(last.step_number);
    sink_.Put(page_key_, PackRows(cells));
    ++page_key_.position;
  }

  const Trace& trace_;
  const DeviceOps& device_;
  const Steps& steps_;
  RecordKey page_key_;
  RecordSink& sink_;
  stored::DeviceOpSummary summary_;
  IntervalSet computing_;
  // By part.
  std::vector<OpCell> totals_;
  std::vector<size_t> open_cells_;
  // The cells from `closed_` on are those of `step_`.
  std::vector<OpCell> page_;
  size_t closed_ = 0;
  StepId step_ = 0;
};

}  // namespace

void SummariseOps(const Trace& trace, const OpTable& table, const Steps& steps, OpSide side,
                  RecordSink& sink, const Job& job) {
  const auto level = static_cast<uint8_t>(side);
  stored::OpSummary& summary = *table.summary;
  for (size_t i = 0; i < table.devices.size(); ++i) summary.add_devices();
  job.ForEach(table.devices.size(), [&](size_t index) {
    const RecordKey first_page{RecordKind::kOpCells, level, static_cast<int64_t>(index) << 32};
    *summary.mutable_devices(static_cast<int>(index)) =
        DeviceSummariser(trace, table.devices[index], steps, first_page, sink).Summarise();
  });
  for (const auto& [id, name] : table.program_names) {
    stored::OpSummary::Program& program = *summary.add_programs();
    program.set_id(id);
    program.set_name(Shorten(name, 1000));
  }
  PutAndRemember(sink, {RecordKind::kOpSummary, level}, table.summary);
}

}  // namespace hangar
