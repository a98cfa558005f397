// The commands that find events and add them up.
#include "client/cli/commands.h"
#include "client/cli/window_command.h"

namespace hangar {
namespace {

// Has the filters that searching and adding up share.
class FilterCommand : public WindowCommand {
 public:
  void Declare(Arguments& arguments) override {
    WindowCommand::Declare(arguments);
    arguments.OptionalText("QUERY,--query", query_, "Text that the name contains, in any case");
    arguments.Time("--min-duration", min_duration_ps_, "Only events that last at least this long");
    arguments.Integer("--step", step_, "Only the events of the step with this number");
    DeclareLimit(arguments, 30);
  }

 protected:
  template <typename Request>
  Request FilterRequest() const {
    auto request = WindowRequest<Request>();
    request.set_query(ToUtf8(query_));
    request.set_min_duration_ps(min_duration_ps_.value_or(0));
    if (step_) request.set_step_number(*step_);
    return request;
  }

 private:
  std::string query_;
  std::optional<int64_t> min_duration_ps_;
  std::optional<int64_t> step_;
};

class Search : public FilterCommand {
 public:
  int Run() override {
    return Show(Ask<v1::SearchEventsResponse>(FilterRequest<v1::SearchEventsRequest>(), limit()),
                Print);
  }

 private:
  static void Print(const v1::SearchEventsResponse& response) {
    Table table({">Start", ">Duration", "Name", "Step", "Host", "Track", ">Id"});
    for (const v1::Event& event : response.events()) {
      table.Add({FormatTime(event.start_ps()), FormatDuration(event.duration_ps()),
                 Printable(event.name(), 50), event.step_name(), event.host(),
                 Printable(event.device() + " " + event.track(), 45),
                 absl::StrCat(event.event_id())});
    }
    table.Print();
    if (response.events().empty()) PrintLine("No event matches.");
    if (!response.next_page_token().empty()) PrintLine("… and more; --limit 0 shows all");
  }
};

class Top : public FilterCommand {
 public:
  void Declare(Arguments& arguments) override {
    FilterCommand::Declare(arguments);
    arguments.Choice("--by", by_, NamesOf(groupings_), "What a row stands for");
  }

  int Run() override {
    auto request = FilterRequest<Request>();
    request.set_group_by(groupings_.at(by_));
    return Show(Ask<v1::AggregateEventsResponse>(request, limit()), Print);
  }

 private:
  using Request = v1::AggregateEventsRequest;

  static void Print(const v1::AggregateEventsResponse& response) {
    Table table({">Total", "", ">Self", ">Count", ">Median", ">p99", ">Longest", "Name"});
    for (const auto& row : response.rows()) {
      table.Add(
          {FormatDuration(row.total_ps()), Bar(Share(row.total_ps(), response.rows(0).total_ps())),
           FormatDuration(row.self_ps()), FormatInteger(row.count()),
           FormatDuration(row.percentiles().p50_ps()), FormatDuration(row.percentiles().p99_ps()),
           FormatDuration(row.percentiles().max_ps()), Printable(row.name(), 80)});
    }
    table.Print();
    if (response.rows().empty()) PrintLine("No event matches.");
    PrintRest(response.rows_size(), response.row_count());
  }

  const std::map<std::string, Request::GroupBy> groupings_ = {{"name", Request::GROUP_BY_NAME},
                                                              {"track", Request::GROUP_BY_TRACK},
                                                              {"step", Request::GROUP_BY_STEP}};
  std::string by_ = "name";
};

}  // namespace

std::unique_ptr<Command> SearchCommand() { return std::make_unique<Search>(); }
std::unique_ptr<Command> TopCommand() { return std::make_unique<Top>(); }

}  // namespace hangar
