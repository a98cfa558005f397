// What a subcommand is made of. It keeps the argument parser's large header in one file.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace hangar {

// The arguments make no sense together. The exit status is 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Declares a subcommand's arguments. Each is parsed into the variable given, which
// must live until the command has run. A name without dashes is a required positional.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(app) {}

  // The help lists what `declare` declares under a heading of its own, after the command's options.
  void Aside(const std::string& heading, const std::function<void()>& declare);

  void Flag(const std::string& name, bool& value, const std::string& help,
            const std::string& variable = "");
  void Text(const std::string& name, std::string& value, const std::string& help,
            const std::string& variable = "");
  // May be given with its option's name or without, or not at all.
  void OptionalText(const std::string& name, std::string& value, const std::string& help);
  void Texts(const std::string& name, std::vector<std::string>& values, const std::string& help);
  void OptionalTexts(const std::string& name, std::vector<std::string>& values,
                     const std::string& help);
  void Choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);
  // Not negative.
  void Count(const std::string& name, int& value, const std::string& help);
  void Integer(const std::string& name, std::optional<int64_t>& value, const std::string& help);
  void Integers(const std::string& name, std::vector<int64_t>& values, const std::string& help);
  // Picoseconds, or a number with a unit such as "1.5ms".
  void Time(const std::string& name, std::optional<int64_t>& value_ps, const std::string& help);
  // The same, in whole milliseconds.
  void Duration(const std::string& name, std::chrono::milliseconds& value, const std::string& help);
  // A number with a unit such as "512MiB" or "2GB".
  void Bytes(const std::string& name, int64_t& value, const std::string& help);
  // Each given as KEY=VALUE.
  void Labels(std::map<std::string, std::string>& labels, const std::string& help);

  // Lets HANGAR_DATA_DIR stand in for --data-dir, and so on, for each option so far.
  void ReadEnvironment();

 private:
  CLI::App& app_;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void Declare(Arguments& arguments) = 0;
  // Returns the exit status. Throws UsageError, or anything else for a failure.
  virtual int Run() = 0;
};

struct CommandEntry {
  const char* name;
  // Null for a group of commands.
  std::unique_ptr<Command> (*make)();
  const char* summary;
  const char* example;
};

// Parses the command line and runs the command. Returns the exit status.
int RunCommandLine(std::span<const CommandEntry> entries, int argc, char** argv);

// The names that a choice of these values has.
template <typename Value>
std::vector<std::string> NamesOf(const std::map<std::string, Value>& values) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const auto& [name, value] : values) names.push_back(name);
  return names;
}

}  // namespace hangar
