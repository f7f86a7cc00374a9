#include "cli/command_line/command_line.h"

#include <cstdlib>
#include <iostream>

namespace inventoryd::cli {
namespace {

constexpr char kFooter[] = R"(Examples:
  inventoryctl receive tea=10
  inventoryctl freeze order-1 tea=2 --ttl 15m
  inventoryctl confirm order-1
  inventoryctl adjust tea=-1@osaka --lot T1 --note broken
  inventoryctl flows --sku tea
  inventoryctl import stock.csv --dry-run

`inventoryctl COMMAND --help` explains a command.
Exit codes: 0 done, 1 refused, 2 bad input, 3 unavailable (outcome unknown), 4 access denied.)";

}  // namespace

CommandLine::CommandLine() {
  app_.footer(kFooter);
  app_.set_version_flag("--version", "inventoryctl " INVENTORYD_VERSION);
  app_.fallthrough();  // so that --json and the like may follow the command
  app_.require_subcommand(0, 1);
  AddConnection();
  AddGoodsCommands(*this);
  AddOrderCommands(*this);
  AddCatalogCommands(*this);
  AddReportCommands(*this);
  AddFileCommands(*this);
  AddAdminCommands(*this);
  AddManualCommands(*this);
}

ExitCode CommandLine::Run(int argc, char** argv) {
  try {
    app_.parse(argc, argv);
    if (!action_) {
      std::cerr << app_.help();
      return ExitCode::kBadInput;
    }
    ChooseToken();
    return action_();
  } catch (const CLI::Success& request) {
    app_.exit(request);
    return ExitCode::kOk;
  } catch (const CLI::ParseError& error) {
    return Fail(BadInput(Printable(error.what()) + "; see --help"));
  } catch (const Failure& failure) {
    return Fail(failure);
  } catch (const std::exception& error) {
    return Fail({ExitCode::kUnavailable, "INTERNAL", Printable(error.what())});
  }
}

ExitCode CommandLine::Fail(const Failure& failure) const {
  Report(failure, app_.count("--json") > 0);
  return failure.code();
}

// Either flag overrides both variables.
void CommandLine::ChooseToken() {
  if (!connection_.token.empty() || !connection_.token_file.empty()) return;
  if (const char* token = std::getenv("INVENTORYCTL_TOKEN")) connection_.token = token;
  if (const char* path = std::getenv("INVENTORYCTL_TOKEN_FILE")) connection_.token_file = path;
}

CLI::App& CommandLine::Add(CLI::App& parent, const std::string& name, const std::string& help,
                           const std::function<ExitCode()>& action) {
  CLI::App& command = *parent.add_subcommand(name, help);
  command.footer("`inventoryctl --help` lists --server, --json and the other common options.");
  command.callback([this, action] { action_ = action; });
  return command;
}

void CommandLine::AddConnection() {
  app_.add_option("--server", connection_.server, "The daemon (default 127.0.0.1:50051)")
      ->type_name("HOST:PORT")
      ->envname("INVENTORYCTL_SERVER");
  app_.add_flag("--json", connection_.json, "Print JSON, one object a line");
  AddDuration(app_, "--timeout", connection_.timeout,
              "For each call (default 10s; 60s in import, export, report and archive)");
  auto* token = app_.add_option("--token", connection_.token,
                                "A bearer token; INVENTORYCTL_TOKEN keeps it out of `ps`");
  app_.add_option("--token-file", connection_.token_file,
                  "A file with the token, or INVENTORYCTL_TOKEN_FILE")
      ->type_name("FILE")
      ->excludes(token);
  app_.add_flag("--tls", connection_.tls, "Use TLS, trusting the system's authorities")
      ->envname("INVENTORYCTL_TLS");
  app_.add_option("--tls-ca", connection_.tls_ca, "Use TLS, trusting this authority")
      ->type_name("FILE")
      ->envname("INVENTORYCTL_TLS_CA");
  app_.add_option("--tls-cert", connection_.tls_cert, "A client certificate, for mutual TLS")
      ->type_name("FILE")
      ->envname("INVENTORYCTL_TLS_CERT");
  app_.add_option("--tls-key", connection_.tls_key, "The client certificate's key")
      ->type_name("FILE")
      ->envname("INVENTORYCTL_TLS_KEY");
}

}  // namespace inventoryd::cli
