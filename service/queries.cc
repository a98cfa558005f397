#include "service/queries.h"

#include "absl/strings/str_join.h"
#include "analysis/reports/compare/report.h"
#include "analysis/reports/memory.h"
#include "analysis/reports/op_profile.h"
#include "analysis/reports/op_stats.h"
#include "analysis/reports/pipeline/report.h"
#include "analysis/reports/program_detail.h"
#include "analysis/reports/program_list.h"
#include "analysis/reports/step_stats.h"
#include "service/event_queries.h"
#include "service/get_field.h"
#include "service/names.h"
#include "service/page_token.h"
#include "service/trace_events.h"
#include "service/trace_metadata.h"

namespace hangar {
namespace {

using google::protobuf::Message;

// Hosts that began further apart than this (13 days) do not fit on one axis.
constexpr int64_t kMaxOffsetNs = kMaxTimePs / 1000;

template <typename Request>
std::optional<int64_t> OriginOf(const CaptureSnapshot& capture, const Request& request) {
  if constexpr (requires { request.origin_unix_ns(); }) {
    if (request.origin_unix_ns() < 0)
      Fail(Code::kInvalidArgument,
           "origin_unix_ns is negative; send the one from an earlier reply");
    if (request.has_origin_unix_ns()) return request.origin_unix_ns();
  }
  std::optional<int64_t> origin;
  for (const stored::HostEntry& host : capture.entry.hosts()) {
    if (host.has_start_unix_ns())
      origin = std::min(origin.value_or(INT64_MAX), host.start_unix_ns());
  }
  return origin;
}

// Also gives the reply the diagnostics of the hosts in view.
template <typename Request, typename Response>
CaptureView ViewOf(const CaptureSnapshot& capture, const Request& request, Response& response) {
  std::vector<bool> wanted(capture.records.size(), true);
  if constexpr (requires { request.hosts(); }) {
    wanted.assign(wanted.size(), request.hosts().empty());
    for (const std::string& name : request.hosts()) wanted[RequireHost(capture, name)] = true;
  } else if constexpr (requires { request.host(); }) {
    wanted.assign(wanted.size(), false);
    wanted[OneHost(capture, request.host())] = true;
  }
  CaptureView view{.origin_unix_ns = OriginOf(capture, request)};
  for (int index = 0; index < capture.entry.hosts_size(); ++index) {
    if (!wanted[index]) continue;
    const stored::HostEntry& entry = capture.entry.hosts(index);
    const int64_t offset_ns = entry.start_unix_ns() - view.origin_unix_ns.value_or(0);
    const bool aligned = entry.has_start_unix_ns() && std::abs(offset_ns) <= kMaxOffsetNs;
    view.hosts.push_back({&entry, capture.records[index].get(), aligned ? offset_ns * 1000 : 0,
                          HostTag(entry.name())});
    DiagnosticList diagnostics = entry.diagnostics();
    Diagnostics::AddDiagnostic(&diagnostics, "host_not_aligned",
                               !aligned && (wanted.size() > 1 || entry.has_start_unix_ns()) ? 1 : 0,
                               "The host records no start time, or one over 13 days from the "
                               "origin, so it is placed at 0; "
                               "its times do not line up with other hosts'.");
    MergeDiagnostics(diagnostics, entry.name(), *response.mutable_diagnostics());
  }
  if constexpr (requires { response.origin_unix_ns(); }) {
    if (view.origin_unix_ns) response.set_origin_unix_ns(*view.origin_unix_ns);
  }
  return view;
}

std::string StateOf(const CaptureSnapshot& capture) {
  std::string state;
  for (const stored::HostEntry& host : capture.entry.hosts())
    absl::StrAppend(&state, host.name(), "/", host.digest());
  return state;
}

struct Query {
  std::function<void(const CaptureSnapshot&, const Message&, Message&, const Job&)> answer;
  Needs needs;
};
using QueryEntry = std::pair<const google::protobuf::Descriptor* const, Query>;

// A report takes the view and the request, then a cursor if it pages, then the
// response, and then a job if it may take long.
template <typename Request, typename Response, typename Report>
QueryEntry Entry(Report report, Needs needs) {
  const auto answer = [report](const CaptureSnapshot& capture, const Message& question,
                               Message& reply, const Job& job) {
    const auto& request = static_cast<const Request&>(question);
    auto& response = static_cast<Response&>(reply);
    CaptureView view = ViewOf(capture, request, response);
    if constexpr (requires { request.page_token(); }) {
      const PageTokens tokens(request, StateOf(capture));
      const Cursor cursor = tokens.Read(request.page_token());
      view.question = tokens.question();
      if constexpr (requires { report(view, request, cursor, response, job); }) {
        response.set_next_page_token(tokens.Write(report(view, request, cursor, response, job)));
      } else {
        response.set_next_page_token(tokens.Write(report(view, request, cursor, response)));
      }
    } else if constexpr (requires { report(view, request, response, job); }) {
      report(view, request, response, job);
    } else {
      report(view, request, response);
    }
  };
  return {Request::descriptor(), {answer, needs}};
}

const Query& QueryFor(const Message& request) {
  using namespace v1;  // NOLINT(google-build-using-namespace): this table names little else.
  static const std::map<const google::protobuf::Descriptor*, Query> queries = {
      Entry<GetFieldRequest, GetFieldResponse>(ReportField, {}),
      Entry<GetTraceMetadataRequest, GetTraceMetadataResponse>(ReportTraceMetadata,
                                                               {.timeline = true}),
      Entry<GetTraceEventsRequest, GetTraceEventsResponse>(ReportTraceEvents, {.timeline = true}),
      Entry<GetEventRequest, GetEventResponse>(ReportEvent, {.timeline = true}),
      Entry<SearchEventsRequest, SearchEventsResponse>(ReportSearch, {.timeline = true}),
      Entry<AggregateEventsRequest, AggregateEventsResponse>(ReportAggregate, {.timeline = true}),
      Entry<GetOpProfileRequest, GetOpProfileResponse>(ReportOpProfile, {.ops = true}),
      Entry<GetOpStatsRequest, GetOpStatsResponse>(ReportOpStats, {.ops = true}),
      Entry<GetStepStatsRequest, GetStepStatsResponse>(ReportSteps, {.steps = true}),
      Entry<GetDataPipelineStatsRequest, GetDataPipelineStatsResponse>(ReportPipelines,
                                                                       {.pipelines = true}),
      Entry<GetMemoryProfileRequest, GetMemoryProfileResponse>(ReportMemory,
                                                               {.memory = true, .programs = true}),
      Entry<ListProgramsRequest, ListProgramsResponse>(ReportPrograms, {.programs = true}),
      Entry<GetProgramRequest, GetProgramResponse>(ReportProgram, {.ops = true, .programs = true}),
  };
  return queries.at(request.GetDescriptor());
}

}  // namespace

void Answer(const CaptureSnapshot& capture, const Message& request, Message& response,
            const Job& job) {
  QueryFor(request).answer(capture, request, response, job);
}

void Compare(const CaptureSnapshot& baseline, const CaptureSnapshot& candidate,
             const v1::CompareCapturesRequest& request, v1::CompareCapturesResponse& response,
             const Job& job) {
  const CaptureView before = ViewOf(baseline, request, response);
  ReportComparison(before, ViewOf(candidate, request, response), request, response, job);
}

void Export(const CaptureSnapshot& capture, const v1::ExportTraceRequest& request, SendExport send,
            const Job& job) {
  v1::ExportTraceResponse piece;
  ExportEvents(ViewOf(capture, request, piece), request, piece, send, job);
}

Needs NeedsOf(const Message& request) {
  Needs needs = QueryFor(request).needs;
  const auto widen = [&](const auto* ops) {
    if (ops == nullptr) return;
    needs.steps = ops->has_first_step() || ops->has_last_step();
    needs.cpu_ops = !ops->devices().empty();
  };
  widen(dynamic_cast<const v1::GetOpProfileRequest*>(&request));
  widen(dynamic_cast<const v1::GetOpStatsRequest*>(&request));
  return needs;
}

int OneHost(const CaptureSnapshot& capture, const std::string& name) {
  if (name.empty() && capture.records.size() > 1) {
    Fail(Code::kInvalidArgument, "capture ", capture.entry.id(), " has ", capture.records.size(),
         " hosts; name one in `host` (--host)");
  }
  return name.empty() ? 0 : RequireHost(capture, name);
}

int RequireHost(const CaptureSnapshot& capture, const std::string& name) {
  const int position = capture.FindHost(name);
  if (position >= 0) return position;
  const auto append = [](std::string* text, const stored::HostEntry& host) {
    *text += host.name();
  };
  Fail(Code::kNotFound, "capture ", capture.entry.id(), " has no host ", Quoted(name), "; it has ",
       Shorten(absl::StrJoin(capture.entry.hosts(), ", ", append), 1000));
}

}  // namespace hangar
