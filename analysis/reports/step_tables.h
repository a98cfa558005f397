// The stored form of a host's steps.
#pragma once

#include "analysis/passes/steps.h"
#include "analysis/trace/packed_rows.h"
#include "analysis/trace/records.h"
#include "hangar/stored/summaries.pb.h"

namespace hangar {

struct StepName {
  // A position in StepList::prefixes.
  int64_t prefix;
  int64_t number;
};

struct HostStep {
  // Its id.
  int64_t step;
  int64_t partial;
  // Its rows of DeviceStep are [first_device, end_device).
  int64_t first_device;
  int64_t end_device;
  int64_t slowest_device;
};

struct DeviceStep {
  // A position in StepSummary::devices.
  int64_t device;
  int64_t start_ps;
  int64_t duration_ps;
  // The rest of the duration is idle.
  int64_t compute_ps;
  int64_t communication_ps;
  int64_t copy_ps;
  int64_t input_ps;
  // The same for the gap before the device's next step.
  int64_t gap_ps;
  int64_t gap_compute_ps;
  int64_t gap_communication_ps;
  int64_t gap_copy_ps;
  int64_t gap_input_ps;
  // The time inside collectives, exposed or not, and how long after the start the last one ends.
  int64_t collective_ps;
  int64_t collectives_end_ps;
};

struct StepIdleCause {
  // Its id.
  int64_t step;
  // A position in StepSummary::cause_names.
  int64_t name;
  int64_t idle_ps;
};

// The kSteps record.
class StepNames {
 public:
  static std::shared_ptr<const StepNames> Of(const RecordSource& records) {
    return GetMessage<stored::StepList, StepNames>(records, {RecordKind::kSteps});
  }
  explicit StepNames(stored::StepList list) : list_(std::move(list)), steps_(list_.steps()) {}
  StepNames(const StepNames&) = delete;
  StepNames& operator=(const StepNames&) = delete;

  v1::StepSource source() const { return list_.source(); }
  size_t size() const { return steps_.size(); }
  // Ids count from 1.
  int64_t number(int64_t step) const { return steps_[step - 1].number; }
  const std::string& prefix(int64_t step) const {
    return list_.prefixes(static_cast<int>(steps_[step - 1].prefix));
  }
  std::string name(int64_t step) const { return StepNameOf(prefix(step), number(step)); }

 private:
  stored::StepList list_;
  PackedRows<StepName> steps_;
};

// The kSteps and kStepSummary records.
struct StepTables {
  explicit StepTables(const RecordSource& records)
      : names(StepNames::Of(records)),
        summary(GetMessage<stored::StepSummary>(records, {RecordKind::kStepSummary})),
        host_steps(summary->host_steps()),
        device_steps(summary->device_steps()) {}

  std::shared_ptr<const StepNames> names;
  std::shared_ptr<const stored::StepSummary> summary;
  PackedRows<HostStep> host_steps;
  PackedRows<DeviceStep> device_steps;
};

// The step numbers that a request asks for, both included.
struct StepRange {
  template <typename Request>
  static std::optional<StepRange> Of(const Request& request) {
    if (!request.has_first_step() && !request.has_last_step()) return std::nullopt;
    const StepRange range{request.has_first_step() ? request.first_step() : INT64_MIN,
                          request.has_last_step() ? request.last_step() : INT64_MAX};
    if (range.first > range.last)
      Fail(Code::kInvalidArgument, "first_step ", range.first, " is after last_step ", range.last);
    return range;
  }
  bool Has(int64_t number) const { return number >= first && number <= last; }

  int64_t first = INT64_MIN;
  int64_t last = INT64_MAX;
};

}  // namespace hangar
