// Every subcommand, with its help. A new one goes here.
#pragma once

#include <array>
#include <memory>

#include "client/cli/command.h"

namespace hangar {

std::unique_ptr<Command> ServeCommand();
std::unique_ptr<Command> OpenCommand();
std::unique_ptr<Command> PushCommand();
std::unique_ptr<Command> ListCommand();
std::unique_ptr<Command> RemoveCommand();
std::unique_ptr<Command> PullCommand();
std::unique_ptr<Command> MetaCommand();
std::unique_ptr<Command> EventsCommand();
std::unique_ptr<Command> EventCommand();
std::unique_ptr<Command> SearchCommand();
std::unique_ptr<Command> TopCommand();
std::unique_ptr<Command> OpsCommand();
std::unique_ptr<Command> StepsCommand();
std::unique_ptr<Command> PipelineCommand();
std::unique_ptr<Command> MemoryCommand();
std::unique_ptr<Command> FieldCommand();
std::unique_ptr<Command> HloCommand();
std::unique_ptr<Command> DiffCommand();
std::unique_ptr<Command> ExportCommand();
std::unique_ptr<Command> WatchCommand();
std::unique_ptr<Command> CollectCommand();
std::unique_ptr<Command> ReplayCommand();
std::unique_ptr<Command> PinCommand();
std::unique_ptr<Command> BackupCommand();
std::unique_ptr<Command> RestoreCommand();
std::unique_ptr<Command> VerifyCommand();
std::unique_ptr<Command> ReanalyzeCommand();

inline constexpr auto kCommands = std::to_array<CommandEntry>({
    {"serve", ServeCommand, "Run the server", "hangar serve --data-dir ./hangar-data"},
    {"open", OpenCommand, "Show files in the web view, with a server of its own",
     "hangar open logs/"},
    {"push", PushCommand, "Upload files, run folders or whole log directories",
     "hangar push logs/ --label job=resnet"},
    {"watch", WatchCommand, "Push each capture that appears under a log directory",
     "hangar watch logs/ --label job=resnet"},
    {"collect", CollectCommand, "Profile live workers together, and push them as one capture",
     "hangar collect worker0:9012 worker1:9012 --duration 2s"},
    {"ls", ListCommand, "List captures, newest first", "hangar ls --label job=resnet"},
    {"rm", RemoveCommand, "Delete captures", "hangar rm run-1"},
    {"pin", PinCommand, "Exempt a capture from retention",
     "hangar pin run-1\n  hangar pin run-1 --undo"},
    {"pull", PullCommand, "Download a capture's files, byte for byte",
     "hangar pull run-1 --output copy/"},
    {"meta", MetaCommand, "List a capture's hosts, devices and tracks", "hangar meta run-1"},
    {"events", EventsCommand, "Print a window of the timeline",
     "hangar events run-1 --start 10ms --end 12ms"},
    {"event", EventCommand, "Print one event with its arguments and flows",
     "hangar event run-1 4611686018427387911"},
    {"search", SearchCommand, "Find events by name, duration, window and step",
     "hangar search run-1 all-reduce --min-duration 1ms"},
    {"top", TopCommand, "Add up events by name, track or step",
     "hangar top run-1 --by name --step 7"},
    {"ops", OpsCommand, "Show where device time went, as a tree or a table",
     "hangar ops run-1 --by provenance\n  hangar ops run-1 --table --first-step 10 --sort flops\n  "
     "hangar ops host0.xplane.pb --by kernel --csv"},
    {"steps", StepsCommand, "Split each step into its parts, and say what bounds the job",
     "hangar steps run-1 --devices"},
    {"pipeline", PipelineCommand, "Show which tf.data stage the job waits for",
     "hangar pipeline run-1"},
    {"memory", MemoryCommand, "Show each allocator's and program's peak, and what was live then",
     "hangar memory run-1"},
    {"hlo", HloCommand, "List the compiled programs, or print one, or one op and its neighbours",
     "hangar hlo run-1\n  hangar hlo run-1 jit_train_step --buffers\n  hangar hlo run-1 "
     "jit_train_step fusion.12 --radius 2 --dot"},
    {"diff", DiffCommand, "Say whether a capture's steps are slower than another's, and why",
     "hangar diff yesterday today --fail-above 3% --markdown"},
    {"export", ExportCommand, "Write the timeline as a file for Perfetto, Chrome or SQL",
     "hangar export run-1 --format csv --output events.csv"},
    {"field", FieldCommand, "Print any field of a capture's file",
     "hangar field run-1 'planes[0].event_metadata[7].name'"},
    {"replay", ReplayCommand, "Run the passes on a reproducer or a capture, with no server",
     "hangar replay FILE.reproducer --dump-dir dumps/"},
    {"admin", nullptr, "Look after a running server's captures", "hangar admin verify"},
    {"admin backup", BackupCommand, "Copy every capture into a folder; again, only what is new",
     "hangar admin backup backups/"},
    {"admin restore", RestoreCommand, "Push a backup's captures to the server",
     "hangar admin restore backups/"},
    {"admin verify", VerifyCommand, "Read all that is stored, and name what is damaged",
     "hangar admin verify"},
    {"admin reanalyze", ReanalyzeCommand, "Analyse captures again from their stored files",
     "hangar admin reanalyze run-1"},
});

}  // namespace hangar
