#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/system.h"

namespace inventoryd::test {

using Arguments = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

struct ProcessOptions {
  Environment environment;  // added to this process's own
  std::string input_file = "/dev/null";
  std::string output_file = "/dev/null";  // appended to
  std::string error_file;                 // empty: with the output
  std::string program;                    // empty: the first argument; looked up in PATH
  std::string directory;                  // empty: this process's own
};

// A child process. It is killed when this object or this process ends. Not thread-safe.
class Process {
 public:
  explicit Process(const Arguments& arguments, const ProcessOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { Kill(); }

  pid_t pid() const { return pid_; }
  bool Running();
  void Signal(int signal);  // does nothing once the process has ended
  void Pause();             // returns when every thread has stopped
  void Resume();
  void Kill();  // SIGKILL, and waits

  // These give the exit code, or 128 plus the number of the fatal signal.
  std::optional<int> Wait(Duration timeout = kPatience);  // nothing: still running
  int Stop();                                             // SIGTERM; throws if that is ignored

 private:
  void Reap(int flags);

  pid_t pid_;
  std::optional<int> exit_code_;
};

struct RunOptions {
  Environment environment;
  std::string input;
  std::string directory;
  Duration timeout = kPatience;  // throws after it
};

struct RunResult {
  int exit_code;
  std::string out;
  std::string err;
};

// Runs a program to its end.
RunResult RunProgram(const Arguments& arguments, const RunOptions& options = {});

// The path of the first of `names` that is in PATH or /usr/sbin. Throws if there is none.
std::string FindProgram(const std::vector<std::string>& names);

// A child that can be killed and started again, with a folder, a port and a log of its own.
class Server {
 public:
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  int port() const { return port_; }
  std::string address() const { return LoopbackAddress(port_); }
  const TempDir& dir() const { return dir_; }
  std::string Log() const { return ReadFile(dir_.File("log")); }  // of all runs

  Process& process() { return process_.value(); }
  bool Running() { return process_ && process_->Running(); }
  void Kill() { process().Kill(); }
  int Stop() { return process().Stop(); }
  void Pause() { process().Pause(); }
  void Resume() { process().Resume(); }

 protected:
  Server() = default;
  ~Server() = default;

  // Kills the previous run, if there is one.
  void Spawn(const Arguments& arguments, ProcessOptions options = {});
  // Throws, with the log, if the server exits or stays unready.
  void AwaitReady(std::string_view name, const std::function<bool()>& ready);

 private:
  TempDir dir_;
  int port_ = FreePort();
  std::optional<Process> process_;
};

}  // namespace inventoryd::test
