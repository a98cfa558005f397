// The commands that show the timeline's tracks, a window of it, and one event.
#include "client/cli/commands.h"
#include "client/cli/window_command.h"

namespace hangar {
namespace {

class Meta : public ReportCommand {
 public:
  int Run() override {
    return Show(Ask<v1::GetTraceMetadataResponse>(NewRequest<v1::GetTraceMetadataRequest>()),
                Print);
  }

 private:
  static void Print(const v1::GetTraceMetadataResponse& response) {
    PrintLine(absl::StrCat(FormatInteger(response.source_event_count()), " events over ",
                           FormatDuration(response.end_ps() - response.start_ps()), ", from ",
                           FormatTime(response.start_ps()), " to ", FormatTime(response.end_ps())));
    for (const auto& host : response.hosts()) {
      PrintLine(absl::StrCat(
          "\nHost ", host.name(),
          host.offset_ps() == 0 ? "" : ", which starts at " + FormatTime(host.offset_ps())));
      Table table({"Track", ">Events", "Kind", ">Id"});
      for (const v1::Device& device : host.devices()) {
        table.Add({device.name()});
        for (const v1::Track& track : device.tracks()) {
          table.Add({"  " + track.name(), FormatInteger(track.event_count()),
                     track.derived()   ? "derived"
                     : track.counter() ? "counter"
                                       : "",
                     absl::StrCat(track.id())});
        }
      }
      table.Print();
    }
  }
};

class Events : public WindowCommand {
 public:
  void Declare(Arguments& arguments) override {
    WindowCommand::Declare(arguments);
    arguments.Count("--resolution", resolution_,
                    "Buckets across the window for short events; by default 50 in a table");
    arguments.Flag("--all,--all-events", all_, "Print every event, and no bucket");
  }

  int Run() override {
    auto request = WindowRequest<v1::GetTraceEventsRequest>();
    request.set_resolution(resolution_ > 0 || json() ? resolution_ : 50);
    request.set_all_events(all_);
    return Show(Ask<v1::GetTraceEventsResponse>(request),
                [&](const auto& response) { Print(response); });
  }

 private:
  void Print(const v1::GetTraceEventsResponse& response) {
    const auto metadata =
        Ask<v1::GetTraceMetadataResponse>(NewRequest<v1::GetTraceMetadataRequest>());
    std::map<int64_t, const v1::TrackEvents*> tracks;
    for (const v1::TrackEvents& track : response.tracks()) tracks[track.track_id()] = &track;
    if (tracks.empty()) PrintLine("No events in this window.");
    for (const auto& host : metadata.hosts()) {
      for (const v1::Device& device : host.devices()) {
        for (const v1::Track& track : device.tracks()) {
          if (!tracks.contains(track.id())) continue;
          PrintLine(Printable(absl::StrCat(host.name(), "  ", device.name(), "  ", track.name())));
          PrintTrack(response, *tracks[track.id()]);
        }
      }
    }
  }

  static void PrintTrack(const v1::GetTraceEventsResponse& response, const v1::TrackEvents& track) {
    Table table({">Start", ">Duration", "Name", ">Value", ">Id"});
    int bucket = 0;
    const auto add_buckets_before = [&](int64_t time_ps) {
      for (; bucket < track.bucket_start_ps_size() && track.bucket_start_ps(bucket) < time_ps;
           ++bucket) {
        table.Add(
            {FormatTime(track.bucket_start_ps(bucket)),
             FormatDuration(track.bucket_busy_ps(bucket)),
             absl::StrCat("(", FormatInteger(track.bucket_event_count(bucket)), " short events) ",
                          Printable(response.names(track.bucket_name_index(bucket)), 50)),
             track.bucket_min_value().empty() ? ""
                                              : absl::StrCat(track.bucket_min_value(bucket), " to ",
                                                             track.bucket_max_value(bucket))});
      }
    };
    for (int event = 0; event < track.start_ps_size(); ++event) {
      add_buckets_before(track.start_ps(event));
      table.Add({FormatTime(track.start_ps(event)), FormatDuration(track.duration_ps(event)),
                 Printable(response.names(track.name_index(event)), 70),
                 track.value().empty() ? "" : absl::StrCat(track.value(event)),
                 absl::StrCat(track.event_id(event))});
    }
    add_buckets_before(INT64_MAX);
    table.Print();
    PrintLine();
  }

  int resolution_ = 0;
  bool all_ = false;
};

class Event : public ReportCommand {
 public:
  void Declare(Arguments& arguments) override {
    ReportCommand::Declare(arguments);
    arguments.Integer("EVENT", id_, "The event's id, from `hangar search` or `hangar events`");
  }

  int Run() override {
    auto request = NewRequest<v1::GetEventRequest>();
    request.set_event_id(id_.value_or(0));
    return Show(Ask<v1::GetEventResponse>(request), Print);
  }

 private:
  static void Print(const v1::GetEventResponse& response) {
    const v1::Event& event = response.event();
    PrintLine(Printable(event.name()));
    PrintLine(
        Printable(absl::StrCat("on ", event.host(), "  ", event.device(), "  ", event.track())));
    PrintLine(Printable(absl::StrCat(
        "at ", FormatTime(event.start_ps()), " for ", FormatDuration(event.duration_ps()),
        " (self ", FormatDuration(event.self_ps()), ")",
        event.has_step_number() ? ", in step " : "", event.step_name())));
    for (const auto& [name, value] :
         std::map<std::string, std::string>(response.args().begin(), response.args().end())) {
      PrintLine(Printable(absl::StrCat("  ", name, ": ", value)));
    }
    Table flows({"Flow", "Kind", "Name", "Track", ">Start", ">Id"});
    for (const auto& flow : response.flows()) {
      flows.Add({flow.outgoing() ? "to" : "from", flow.kind(), flow.event().name(),
                 flow.event().track(), FormatTime(flow.event().start_ps()),
                 absl::StrCat(flow.event().event_id())});
    }
    flows.Print();
  }

  std::optional<int64_t> id_;
};

}  // namespace

std::unique_ptr<Command> MetaCommand() { return std::make_unique<Meta>(); }
std::unique_ptr<Command> EventsCommand() { return std::make_unique<Events>(); }
std::unique_ptr<Command> EventCommand() { return std::make_unique<Event>(); }

}  // namespace hangar
