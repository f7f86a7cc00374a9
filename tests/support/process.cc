#include "support/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <sstream>
#include <stdexcept>
#include <thread>

namespace inventoryd::test {
namespace {

std::vector<char*> NullTerminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> EnvironmentWith(const Environment& extra) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!extra.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : extra) entries.emplace_back(name).append("=").append(value);
  return entries;
}

FileDescriptor OpenForChild(const std::string& path, int flags) {
  FileDescriptor file(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!file.valid()) throw std::runtime_error("cannot open " + path);
  return file;
}

// The kernel kills the child when the *thread* that forked it ends. So each child gets a thread
// that lives as long as it does, whichever thread asked for it.
pid_t ForkTiedToThisProcess(const std::function<void()>& become_child) {
  std::promise<pid_t> promise;
  std::future<pid_t> forked = promise.get_future();
  std::thread([&become_child, promise = std::move(promise)]() mutable {
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() == parent) become_child();
      _exit(127);
    }
    promise.set_value(child);
    siginfo_t info;
    while (child > 0 && waitid(P_PID, child, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
  }).detach();
  const pid_t child = forked.get();
  if (child < 0) throw std::runtime_error("cannot fork");
  return child;
}

}  // namespace

Process::Process(const Arguments& arguments, const ProcessOptions& options) {
  const std::string program =
      FindProgram({options.program.empty() ? arguments.at(0) : options.program});
  const std::vector<std::string> environment = EnvironmentWith(options.environment);
  const std::vector<char*> argv = NullTerminated(arguments);
  const std::vector<char*> envp = NullTerminated(environment);
  constexpr int kAppend = O_WRONLY | O_CREAT | O_APPEND;
  const FileDescriptor input = OpenForChild(options.input_file, O_RDONLY);
  const FileDescriptor output = OpenForChild(options.output_file, kAppend);
  const FileDescriptor error =
      OpenForChild(options.error_file.empty() ? options.output_file : options.error_file, kAppend);
  pid_ = ForkTiedToThisProcess([&] {
    dup2(input.get(), STDIN_FILENO);
    dup2(output.get(), STDOUT_FILENO);
    dup2(error.get(), STDERR_FILENO);
    std::signal(SIGPIPE, SIG_DFL);
    if (options.directory.empty() || chdir(options.directory.c_str()) == 0) {
      execve(program.c_str(), argv.data(), envp.data());
    }
  });
}

void Process::Reap(int flags) {
  int status = 0;
  if (!exit_code_ && waitpid(pid_, &status, flags) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
}

bool Process::Running() {
  Reap(WNOHANG);
  return !exit_code_;
}

void Process::Signal(int signal) {
  if (Running()) kill(pid_, signal);
}

void Process::Pause() {
  Signal(SIGSTOP);
  siginfo_t info;
  waitid(P_PID, pid_, &info, WSTOPPED | WEXITED | WNOWAIT);
}

void Process::Resume() { Signal(SIGCONT); }

void Process::Kill() {
  Signal(SIGKILL);
  Reap(0);
}

std::optional<int> Process::Wait(Duration timeout) {
  return Eventually([this] { return !Running(); }, timeout) ? exit_code_ : std::nullopt;
}

int Process::Stop() {
  Signal(SIGTERM);
  Resume();
  const std::optional<int> exit_code = Wait();
  if (!exit_code) throw std::runtime_error("a process ignored SIGTERM");
  return *exit_code;
}

RunResult RunProgram(const Arguments& arguments, const RunOptions& options) {
  const TempDir dir;
  Process process(arguments, {.environment = options.environment,
                              .input_file = dir.Write("in", options.input),
                              .output_file = dir.File("out"),
                              .error_file = dir.File("err"),
                              .directory = options.directory});
  const std::optional<int> exit_code = process.Wait(options.timeout);
  if (!exit_code) {
    throw std::runtime_error(arguments[0] + " did not end:\n" + ReadFile(dir.File("err")));
  }
  return {*exit_code, ReadFile(dir.File("out")), ReadFile(dir.File("err"))};
}

std::string FindProgram(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const bool is_path = name.find('/') != std::string::npos;
    std::istringstream folders(is_path ? "." : EnvironmentOr("PATH", "/usr/bin") + ":/usr/sbin");
    for (std::string folder; std::getline(folders, folder, ':');) {
      const auto path = std::filesystem::absolute(std::filesystem::path(folder) / name);
      if (access(path.c_str(), X_OK) == 0) return path;
    }
  }
  throw std::runtime_error("cannot find the program " + names.at(0));
}

void Server::Spawn(const Arguments& arguments, ProcessOptions options) {
  options.output_file = dir_.File("log");
  process_.emplace(arguments, options);
}

void Server::AwaitReady(std::string_view name, const std::function<bool()>& ready) {
  if (!Eventually([&] { return !Running() || ready(); }) || !Running()) {
    throw std::runtime_error(std::string(name) + " did not start:\n" + Log());
  }
}

}  // namespace inventoryd::test
