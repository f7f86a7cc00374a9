#include <cstdlib>

#include "cli/command_line/command_line.h"

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option would.
int main(int argc, char** argv) {
  // gRPC's own log repeats our messages, with text from the peer that is not made printable.
  setenv("GRPC_VERBOSITY", "NONE", /*overwrite=*/0);
  // Between calls only this timer drives a reconnection, and its default is 5 s.
  setenv("GRPC_CLIENT_CHANNEL_BACKUP_POLL_INTERVAL_MS", "100", /*overwrite=*/0);
  return static_cast<int>(inventoryd::cli::CommandLine().Run(argc, argv));
}
