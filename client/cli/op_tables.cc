#include "client/cli/op_tables.h"

#include <fmt/format.h>

#include "analysis/reports/figures.h"
#include "client/cli/output.h"

namespace hangar {
namespace {

using Node = tensorflow::profiler::op_profile::Node;

template <typename Response>
void PrintTotals(const Response& response) {
  if (response.op_time_ps() == 0) return;
  PrintParagraph(absl::StrCat(
      "Ops took ", FormatDuration(response.op_time_ps()), " and devices were idle for ",
      FormatDuration(response.idle_time_ps()), ". Costs are known for ",
      FormatPercent(response.costed_time_fraction()), " of op time. ", response.timing()));
  PrintLine();
}

std::string If(bool known, const std::string& text) { return known ? text : ""; }

// The recursion is bounded by protobuf's limit on nesting.
void AddNode(const Node& node, size_t depth, Table& table) {
  const auto& metrics = node.metrics();
  const auto& source = node.xla().source_info();
  const bool timed = metrics.raw_time() > 0;
  table.Add(
      {If(timed, FormatDuration(static_cast<int64_t>(metrics.raw_time()))),
       If(timed, FormatPercent(metrics.time())), Bar(metrics.time()),
       If(metrics.has_raw_flops(), FormatCount(metrics.raw_flops())),
       If(metrics.has_flops() && timed, FormatPercent(Share(metrics.flops(), metrics.time()))),
       metrics.bandwidth_utils().empty() ? "" : FormatPercent(metrics.bandwidth_utils(0)),
       Printable(std::string(2 * depth, ' ') + node.name(), 70),
       If(!source.file_name().empty(),
          absl::StrCat(source.file_name().substr(source.file_name().rfind('/') + 1), ":",
                       source.line_number()))});
  for (const Node& child : node.children()) AddNode(child, depth + 1, table);
  if (!node.children().empty() && node.num_children() > node.children_size()) {
    table.Add({"", "", "", "", "", "",
               absl::StrCat(std::string(2 * depth + 2, ' '), "… and ",
                            node.num_children() - node.children_size(), " more")});
  }
}

std::string BoundOf(const v1::Roofline& roofline) {
  switch (roofline.bound()) {
    case v1::Roofline::BOUND_COMPUTE: return "compute";
    case v1::Roofline::BOUND_HBM: return "HBM";
    case v1::Roofline::BOUND_ON_CHIP_MEMORY: return "on-chip memory";
    default: return "";
  }
}

}  // namespace

void PrintOpTree(const v1::GetOpProfileResponse& response) {
  PrintTotals(response);
  Table table({">Time", ">Share", "", ">FLOPs", ">FLOP use", ">HBM use", "Op", "Source"});
  const auto& profile = response.profile();
  for (const Node* root : {&profile.by_category(), &profile.by_category_exclude_idle(),
                           &profile.by_program(), &profile.by_program_exclude_idle(),
                           &profile.by_provenance(), &profile.by_provenance_exclude_idle()}) {
    if (root->name().empty() || response.op_time_ps() == 0) continue;
    if (!root->xla().expression().empty()) PrintParagraph(root->xla().expression());
    AddNode(*root, 0, table);
  }
  table.Print();
}

void PrintOpTable(const v1::GetOpStatsResponse& response) {
  PrintTotals(response);
  Table table({">Self time", ">Share", "", ">Count", ">FLOPs", ">Bytes", ">FLOP use", ">HBM use",
               "Bound", ">Exposed", ">Hidden", "Grid", "Block", ">Registers", ">Occupancy",
               "Tensor cores", "Name", "Category", "Program"});
  for (const auto& row : response.rows()) {
    const v1::Roofline& roofline = row.roofline();
    const v1::KernelLaunch& launch = row.launch();
    table.Add({FormatDuration(row.self_time_ps()), FormatPercent(row.time_fraction()),
               Bar(row.time_fraction()), FormatInteger(row.occurrences()),
               If(row.has_flops(), FormatCount(row.flops())),
               If(row.has_bytes_accessed(), FormatBytes(row.bytes_accessed())),
               If(roofline.has_flop_utilization(), FormatPercent(roofline.flop_utilization())),
               If(roofline.has_hbm_utilization(), FormatPercent(roofline.hbm_utilization())),
               BoundOf(roofline),
               If(row.has_exposed_time_ps(), FormatDuration(row.exposed_time_ps())),
               If(row.has_hidden_time_ps(), FormatDuration(row.hidden_time_ps())), launch.grid(),
               launch.block(),
               If(launch.has_registers_per_thread(), absl::StrCat(launch.registers_per_thread())),
               If(launch.has_occupancy(), FormatPercent(launch.occupancy())),
               If(launch.uses_tensor_cores(), "yes"), Printable(row.name(), 50),
               If(row.category() != row.name(), row.category()), Printable(row.program(), 24)});
  }
  table.Print();
}

void PrintOpCsv(const v1::GetOpStatsResponse& response) {
  const auto number = [](bool known, auto value) { return known ? fmt::format("{}", value) : ""; };
  PrintCsvRow({"name",
               "program_id",
               "program",
               "category",
               "scope",
               "framework_op",
               "source_line",
               "occurrences",
               "time_ps",
               "self_time_ps",
               "time_fraction",
               "flops",
               "bytes_accessed",
               "flops_per_byte",
               "flop_utilization",
               "hbm_utilization",
               "bound",
               "exposed_time_ps",
               "hidden_time_ps",
               "kernel_count",
               "tensor_core_fraction",
               "grid",
               "block",
               "registers_per_thread",
               "shared_memory_bytes",
               "occupancy"});
  for (const auto& row : response.rows()) {
    const v1::Roofline& roofline = row.roofline();
    const v1::KernelLaunch& launch = row.launch();
    PrintCsvRow({row.name(),
                 number(row.has_program_id(), row.program_id()),
                 row.program(),
                 row.category(),
                 row.scope(),
                 row.framework_op(),
                 row.source_line(),
                 number(true, row.occurrences()),
                 number(true, row.time_ps()),
                 number(true, row.self_time_ps()),
                 number(true, row.time_fraction()),
                 number(row.has_flops(), row.flops()),
                 number(row.has_bytes_accessed(), row.bytes_accessed()),
                 number(roofline.has_flops_per_byte(), roofline.flops_per_byte()),
                 number(roofline.has_flop_utilization(), roofline.flop_utilization()),
                 number(roofline.has_hbm_utilization(), roofline.hbm_utilization()),
                 BoundOf(roofline),
                 number(row.has_exposed_time_ps(), row.exposed_time_ps()),
                 number(row.has_hidden_time_ps(), row.hidden_time_ps()),
                 number(row.has_kernel_count(), row.kernel_count()),
                 number(row.has_tensor_core_fraction(), row.tensor_core_fraction()),
                 launch.grid(),
                 launch.block(),
                 number(launch.has_registers_per_thread(), launch.registers_per_thread()),
                 number(launch.has_shared_memory_bytes(), launch.shared_memory_bytes()),
                 number(launch.has_occupancy(), launch.occupancy())});
  }
}

}  // namespace hangar
