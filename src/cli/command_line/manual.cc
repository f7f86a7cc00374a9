// The man page and the completion script, both written from the declared commands.
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <format>

#include "cli/command_line/command_line.h"
#include "cli/output/output.h"

namespace inventoryd::cli {
namespace {

struct NamedCommand {
  std::string name;  // with those of its parents
  const CLI::App* app;
};

std::vector<const CLI::App*> SubcommandsOf(const CLI::App& app) { return app.get_subcommands({}); }

std::vector<NamedCommand> AllCommands(const CLI::App& root) {
  std::vector<NamedCommand> all{{root.get_name(), &root}};
  for (const CLI::App* command : SubcommandsOf(root)) {
    const std::string name = root.get_name() + " " + command->get_name();
    all.push_back({name, command});
    for (const CLI::App* inner : SubcommandsOf(*command))
      all.push_back({name + " " + inner->get_name(), inner});
  }
  return all;
}

std::vector<std::string> FlagsOf(const CLI::Option& option) {
  std::vector<std::string> flags;
  for (const std::string& name : option.get_lnames()) flags.push_back("--" + name);
  return flags;
}

std::string FlagsOf(const CLI::App& app) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : app.get_options()) flags.append_range(FlagsOf(*option));
  return absl::StrJoin(flags, " ");
}

std::string Roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"\n", "\n\\&"}});
}

std::string OptionsInRoff(const CLI::App& app) {
  std::string text;
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr()) continue;
    const std::string name =
        option->get_positional() ? option->get_name() : absl::StrJoin(FlagsOf(*option), ", ");
    // A check adds its own description after a colon.
    std::string value = option->get_expected_min() == 0 ? "" : option->get_type_name();
    if (value.starts_with("TEXT:") || value.starts_with("INT:")) value.erase(value.find(':'));
    text +=
        std::format(".TP\n\\fB{}\\fR \\fI{}\\fR{}\n{}\n", Roff(name), Roff(value),
                    option->get_required() ? " (required)" : "", Roff(option->get_description()));
  }
  return text;
}

std::string ManPage(const CLI::App& root) {
  std::string text = std::format(
      ".TH INVENTORYCTL 1 \"\" \"inventoryd {}\"\n.SH NAME\n"
      "inventoryctl \\- keep stock with an inventoryd daemon\n.SH SYNOPSIS\n"
      "\\fBinventoryctl\\fR [\\fIOPTION\\fR]... \\fICOMMAND\\fR [\\fIARGUMENT\\fR]...\n"
      ".SH OPTIONS\n{}.SH COMMANDS\n",
      INVENTORYD_VERSION, OptionsInRoff(root));
  for (const auto& [name, app] : AllCommands(root)) {
    if (!SubcommandsOf(*app).empty()) continue;
    text += std::format(".SS {}\n{}.\n{}", Roff(name), Roff(app->get_description()),
                        OptionsInRoff(*app));
  }
  return text + std::format(".SH NOTES\n.nf\n{}\n.fi\n", Roff(root.get_footer()));
}

std::string BashCompletion(const CLI::App& root) {
  std::string tables;
  for (const auto& [name, app] : AllCommands(root)) {
    std::string commands;
    for (const CLI::App* command : SubcommandsOf(*app)) commands += command->get_name() + " ";
    tables +=
        std::format("  commands['{0}']='{1}' flags['{0}']='{2}'\n", name, commands, FlagsOf(*app));
  }
  return "_inventoryctl() {\n  local -A commands flags\n" + tables +
         R"sh(  local command=inventoryctl word offered
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ -n $word && " ${commands[$command]}" == *" $word "* ]] && command+=" $word"
  done
  word=${COMP_WORDS[COMP_CWORD]}
  offered=${commands[$command]}
  [[ $word == -* ]] && offered="${flags[$command]} ${flags[inventoryctl]}"
  mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$word")
}
complete -o default -F _inventoryctl inventoryctl
)sh";
}

}  // namespace

void AddManualCommands(CommandLine& line) {
  const auto add = [&](const char* name, const char* help, std::string (*write)(const CLI::App&)) {
    line.Add(name, help, [&line, write] {
      Print(write(line.app()));
      return ExitCode::kOk;
    });
  };
  add("completion", "Print the script that completes commands in bash", BashCompletion);
  add("manual", "Print the man page", ManPage);
}

}  // namespace inventoryd::cli
