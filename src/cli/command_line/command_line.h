// The command line of inventoryctl. See docs/inventoryctl.md.
#pragma once

#include <functional>
#include <memory>

#include "cli/command_line/options.h"

namespace inventoryd::cli {

class CommandLine {
 public:
  CommandLine();

  ExitCode Run(int argc, char** argv);

  CLI::App& app() { return app_; }
  const SessionOptions& connection() const { return connection_; }

  // A place for options to be parsed into, which lasts as long as this does.
  template <typename Options>
  Options& New() {
    const auto options = std::make_shared<Options>();
    options_.push_back(options);
    return *options;
  }

  CLI::App& Add(CLI::App& parent, const std::string& name, const std::string& help,
                const std::function<ExitCode()>& action);

  template <typename Options>
  CLI::App& Add(CLI::App& parent, const std::string& name, const std::string& help,
                ExitCode (*run)(const SessionOptions&, const Options&), Options& options) {
    return Add(parent, name, help, [this, run, &options] { return run(connection_, options); });
  }

  template <typename... Rest>
  CLI::App& Add(const char* name, const std::string& help, Rest&&... rest) {
    return Add(app_, name, help, std::forward<Rest>(rest)...);
  }

 private:
  void AddConnection();
  void ChooseToken();
  ExitCode Fail(const Failure& failure) const;

  CLI::App app_{"inventoryctl works with an inventoryd daemon through its API.", "inventoryctl"};
  std::function<ExitCode()> action_;
  SessionOptions connection_;
  std::vector<std::shared_ptr<void>> options_;
};

// Each is in the file of its name.
void AddGoodsCommands(CommandLine& line);
void AddOrderCommands(CommandLine& line);
void AddCatalogCommands(CommandLine& line);
void AddReportCommands(CommandLine& line);
void AddFileCommands(CommandLine& line);
void AddAdminCommands(CommandLine& line);
void AddManualCommands(CommandLine& line);

}  // namespace inventoryd::cli
