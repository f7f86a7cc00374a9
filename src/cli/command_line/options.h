// Options that check their text, and name it if it is wrong.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands/commands.h"
#include "cli/output/text.h"
#include "util/unicode.h"

namespace inventoryd::cli {

// An option whose text `parse` turns into a value, or into nothing.
template <typename Target, typename Parse>
CLI::Option* AddParsed(CLI::App& app, const std::string& name, Target& target, const Parse& parse,
                       const std::string& expected, const std::string& help) {
  return app.add_option_function<std::string>(
      name,
      [&target, parse, name, expected](const std::string& text) {
        auto value = parse(text);
        if (!value) throw CLI::ValidationError(name, Quoted(text) + " is not " + expected);
        // NOLINTNEXTLINE(bugprone-optional-value-conversion): only some targets are optional.
        target = *std::move(value);
      },
      help);
}

inline CLI::Option* AddDuration(CLI::App& app, const std::string& name,
                                std::optional<Duration>& target, const std::string& help) {
  return AddParsed(app, name, target, ParseDuration, "a duration such as 90s, 15m or 2d", help)
      ->type_name("DURATION");
}

template <typename Target>
CLI::Option* AddTime(CLI::App& app, const std::string& name, Target& target,
                     const std::string& help) {
  return AddParsed(app, name, target, ParseTime,
                   "a time such as 2040-12-31T09:00:00Z, \"2040-12-31 17:00\", 2h (ago) or now",
                   help)
      ->type_name("TIME");
}

template <typename Value, typename Target>
void AddChoice(CLI::App& app, const std::string& name, Target& target,
               const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  const auto parse = [choices](const std::string& text) -> std::optional<Value> {
    std::string word = Fold(text);
    std::ranges::replace(word, '_', '-');
    for (const auto& choice : choices) {
      if (choice.first == word) return choice.second;
    }
    return std::nullopt;
  };
  AddParsed(app, name, target, parse, "one of " + names, help)->type_name(names);
}

inline void AddFigure(CLI::App& app, std::optional<Figure>& target, const std::string& help) {
  AddChoice<Figure>(app, "--figure", target,
                    {{"available", Figure::kAvailable},
                     {"unsold", Figure::kUnsold},
                     {"on-hand", Figure::kOnHand}},
                    help);
}

// An option whose text goes to the daemon, which takes only UTF-8.
template <typename Target>
CLI::Option* AddText(CLI::App& app, const std::string& name, Target& target,
                     const std::string& help) {
  return app.add_option(name, target, help)->check([](const std::string& text) {
    return IsUtf8(text) ? "" : Quoted(text) + " is not UTF-8";
  });
}

// The same, where it matters whether it was given.
inline CLI::Option* AddText(CLI::App& app, const std::string& name,
                            std::optional<std::string>& target, const std::string& help) {
  const auto parse = [](const std::string& text) {
    return IsUtf8(text) ? std::optional(text) : std::nullopt;
  };
  return AddParsed(app, name, target, parse, "UTF-8", help)->type_name("TEXT");
}

// CLI11's own would read 010 as 8.
inline CLI::Option* AddNumber(CLI::App& app, const std::string& name,
                              std::optional<int64_t>& target, const std::string& help) {
  const auto parse = [](const std::string& text) { return ParseNumber(text); };
  return AddParsed(app, name, target, parse, "a whole number", help)->type_name("NUMBER");
}

inline void AddRequestId(CLI::App& command, std::string& target) {
  AddText(command, "--request-id", target, "Makes the command safe to repeat (default: a new id)");
}

inline void AddNote(CLI::App& command, std::string& target) {
  AddText(command, "--note", target, "The reason, for the flows");
}

inline void AddAllowSimilar(CLI::App& command, bool& target) {
  command.add_flag("--allow-similar", target,
                   "Accept a new warehouse or lot that differs from a known one only in case");
}

inline CLI::Option* AddLines(CLI::App& command, LineOptions& goods, const std::string& help) {
  AddText(command, "--lot", goods.lot, "The lot of every line");
  return AddText(command, "lines", goods.lines, help)->type_name("SKU=QUANTITY");
}

inline CLI::Option* AddPlacedLines(CLI::App& command, LineOptions& goods, const std::string& help) {
  AddText(command, "--warehouse", goods.warehouse, "For lines that name none");
  return AddLines(command, goods, help)->type_name("SKU=QUANTITY[@WAREHOUSE]");
}

}  // namespace inventoryd::cli
