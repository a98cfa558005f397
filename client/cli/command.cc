#include "client/cli/command.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/cli/output.h"

namespace hangar {
namespace {

int64_t ParseTime(const std::string& option, const std::string& text) {
  static const std::map<std::string, long double> units = {
      {"", 1},     {"ps", 1},   {"ns", 1e3},   {"us", 1e6},   {"µs", 1e6},
      {"ms", 1e9}, {"s", 1e12}, {"min", 6e13}, {"h", 3.6e15}, {"d", 8.64e16}};
  char* rest = nullptr;
  const long double number = std::strtold(text.c_str(), &rest);
  const auto unit = units.find(CLI::detail::trim_copy(rest));
  if (rest == text.c_str() || unit == units.end() || !(std::abs(number * unit->second) < 9e18L)) {
    throw CLI::ValidationError(
        option, text + " is not a time such as 250us, 1.5ms or a number of picoseconds");
  }
  return std::llround(number * unit->second);
}

// Sets a positional argument apart from an option.
CLI::Option* Finish(CLI::Option* option) {
  return option->get_positional() ? option->required() : option->allow_extra_args(false);
}

}  // namespace

void Arguments::Aside(const std::string& heading, const std::function<void()>& declare) {
  const std::string usual = app_.option_defaults()->get_group();
  app_.option_defaults()->group(heading);
  declare();
  app_.option_defaults()->group(usual);
}

void Arguments::Flag(const std::string& name, bool& value, const std::string& help,
                     const std::string& variable) {
  app_.add_flag(name, value, help)->envname(variable);
}

void Arguments::Text(const std::string& name, std::string& value, const std::string& help,
                     const std::string& variable) {
  Finish(app_.add_option(name, value, help))->default_str(value)->envname(variable);
}

void Arguments::OptionalText(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help);
}

void Arguments::Texts(const std::string& name, std::vector<std::string>& values,
                      const std::string& help) {
  Finish(app_.add_option(name, values, help));
}

void Arguments::OptionalTexts(const std::string& name, std::vector<std::string>& values,
                              const std::string& help) {
  app_.add_option(name, values, help);
}

void Arguments::Choice(const std::string& name, std::string& value,
                       const std::vector<std::string>& choices, const std::string& help) {
  app_.add_option(name, value, help)->check(CLI::IsMember(choices))->default_str(value);
}

void Arguments::Count(const std::string& name, int& value, const std::string& help) {
  app_.add_option(name, value, help)
      ->check(CLI::Range(0, INT32_MAX).description(""))
      ->default_str(value > 0 ? std::to_string(value) : "");
}

void Arguments::Integer(const std::string& name, std::optional<int64_t>& value,
                        const std::string& help) {
  Finish(app_.add_option_function<int64_t>(
      name, [&value](const int64_t& given) { value = given; }, help));
}

void Arguments::Integers(const std::string& name, std::vector<int64_t>& values,
                         const std::string& help) {
  Finish(app_.add_option(name, values, help));
}

void Arguments::Time(const std::string& name, std::optional<int64_t>& value_ps,
                     const std::string& help) {
  app_.add_option_function<std::string>(
          name, [name, &value_ps](const std::string& text) { value_ps = ParseTime(name, text); },
          help)
      ->type_name("TIME");
}

void Arguments::Duration(const std::string& name, std::chrono::milliseconds& value,
                         const std::string& help) {
  const auto set = [name, &value](const std::string& text) {
    value = std::chrono::milliseconds(ParseTime(name, text) / 1'000'000'000);
  };
  app_.add_option_function<std::string>(name, set, help)->type_name("TIME");
}

void Arguments::Bytes(const std::string& name, int64_t& value, const std::string& help) {
  app_.add_option(name, value, help)
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->type_name("SIZE");
}

void Arguments::ReadEnvironment() {
  for (CLI::Option* option : app_.get_options()) {
    if (option->get_lnames().empty() || option == app_.get_help_ptr()) continue;
    option->envname("HANGAR_" + absl::AsciiStrToUpper(absl::StrReplaceAll(
                                    option->get_lnames().front(), {{"-", "_"}})));
  }
}

void Arguments::Labels(std::map<std::string, std::string>& labels, const std::string& help) {
  const auto add = [&labels](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const size_t equals = pair.find('=');
      if (equals == 0 || equals == std::string::npos || ToUtf8(pair) != pair)
        throw CLI::ValidationError("--label", pair + " is not KEY=VALUE in UTF-8");
      labels[pair.substr(0, equals)] = pair.substr(equals + 1);
    }
  };
  Finish(app_.add_option_function<std::vector<std::string>>("--label", add, help))
      ->type_name("KEY=VALUE");
}

int RunCommandLine(std::span<const CommandEntry> entries, int argc, char** argv) {
  CLI::App app(
      "Hangar stores ML profiler captures (XPlane files) and answers questions about them.",
      "hangar");
  app.set_version_flag("--version", "hangar " HANGAR_VERSION);
  app.footer(
      "Commands that report take a capture's id, or the path of a file or run folder, which needs "
      "no server.\n"
      "Exit status: 0 done, 1 failed, 2 wrong usage, 3 `diff --fail-above` found a regression.");
  app.require_subcommand(1);
  std::unique_ptr<Command> command;
  for (const CommandEntry& entry : entries) {
    const std::vector<std::string> words = absl::StrSplit(entry.name, ' ');
    CLI::App* parser = (words.size() > 1 ? app.get_subcommand(words.front()) : &app)
                           ->add_subcommand(words.back(), entry.summary)
                           ->footer(std::string("Example:\n  ") + entry.example);
    parser->require_subcommand(entry.make == nullptr ? 1 : 0, 1);
    if (entry.make == nullptr) continue;
    // Only the chosen one pays for declaring its arguments.
    parser->preparse_callback([&command, &entry, parser](size_t) {
      Arguments arguments(*parser);
      (command = entry.make())->Declare(arguments);
    });
  }
  try {
    app.parse(argc, argv);
    return command->Run();
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0 && app.get_subcommands().empty()) {
      if (argc > 1) PrintError(absl::StrCat("there is no command ", argv[1]));
      std::cerr << app.help();
      return 2;
    }
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const UsageError& error) {
    PrintError(error.what());
    return 2;
  } catch (const std::exception& error) {
    PrintError(error.what());
    return 1;
  }
}

}  // namespace hangar
