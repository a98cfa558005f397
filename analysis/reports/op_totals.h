// Combines the op summaries of some hosts, devices and steps.
#pragma once

#include <array>

#include "analysis/reports/capture_view.h"
#include "analysis/reports/figures.h"
#include "analysis/reports/step_tables.h"

namespace hangar {

// What an op can be limited by.
enum Resource : uint8_t { kCompute, kHbm, kOnChipRead, kOnChipWrite, kResourceCount };

// Figures that add up over ops.
struct OpFigures {
  int64_t executions = 0;
  int64_t time_ps = 0;
  int64_t self_ps = 0;
  // Self time at the nominal clock.
  int64_t normalized_ps = 0;
  // On GPUs.
  int64_t kernels = 0;
  int64_t kernel_ps = 0;
  int64_t tensor_core_ps = 0;
  // Of collectives and copies.
  bool transfers = false;
  int64_t exposed_ps = 0;
  int64_t hidden_ps = 0;

  // Those of the ops whose costs are known.
  struct Costs {
    bool known = false;
    int64_t time_ps = 0;
    int64_t normalized_ps = 0;
    double flops = 0;
    double bytes = 0;
    // 16-bit FLOPs, then bytes.
    std::array<double, kResourceCount> used{};
    // The time that each would take at the device's peak, where that is known.
    std::array<std::optional<double>, kResourceCount> ideal_ps;

    void Add(const Costs& other);
  } costs;

  void Add(const OpFigures& other);
};

struct OpTotal {
  struct Kernel {
    const stored::Kernel* kernel;
    OpFigures figures;
  };

  const stored::Op* op = nullptr;
  // The position in the view of the host that describes it.
  size_t host = 0;
  // Hosts may number one program differently; this is the first one's.
  std::optional<uint64_t> program_id;
  string_view program;
  OpFigures figures;
  // Without costs. Empty off a GPU, and unless they were asked for.
  std::vector<Kernel> kernels;

  // What it adds to a group. The time and costs of what it holds are counted with those ops.
  OpFigures OwnFigures() const;
};

struct OpSelection {
  template <typename Request>
  static OpSelection Of(const Request& request) {
    return {{request.devices().begin(), request.devices().end()}, StepRange::Of(request)};
  }

  std::vector<std::string> devices;
  std::optional<StepRange> steps;
  // Whether each op's kernels are wanted too.
  bool kernels = false;
};

struct OpTotals {
  // Throws NOT_FOUND for a device that ran no op on any host.
  static std::shared_ptr<const OpTotals> Of(const CaptureView& capture,
                                            const OpSelection& selection);
  OpTotals(const CaptureView& capture, const OpSelection& selection);

  size_t bytes() const;

  // Sets what GetOpProfile and GetOpStats both say.
  template <typename Response>
  void Describe(Response& response) const {
    response.set_op_time_ps(all.self_ps);
    response.set_idle_time_ps(idle_ps);
    if (all.self_ps > 0) {
      response.set_costed_time_fraction(Share(all.costs.time_ps, all.self_ps));
      response.set_uncosted_time_fraction(Share(all.self_ps - all.costs.time_ps, all.self_ps));
    }
    response.set_timing(Timing());
    Diagnose(*response.mutable_diagnostics());
  }

  // In an order that depends only on the capture.
  std::vector<OpTotal> ops;
  OpFigures all;
  int64_t idle_ps = 0;
  // The distinct devices, and their distinct types.
  std::vector<const v1::OpDevice*> devices;
  std::vector<std::string> types;

 private:
  std::string Timing() const;
  void Diagnose(DiagnosticList& diagnostics) const;

  // What `ops` points into.
  std::vector<std::shared_ptr<const stored::OpSummary>> summaries_;
  int64_t sparse_cores_left_out_ = 0;
  int64_t uncosted_count_ = 0;
};

}  // namespace hangar
