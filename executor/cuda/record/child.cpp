#include "executor/cuda/record/child.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace spillcast::record {
namespace {

constexpr std::array relayed_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

std::atomic<pid_t> running_child = 0;
std::atomic<int> early_signal = 0;

void relay(int signal, siginfo_t* info, void* /*context*/) {
  const pid_t child = running_child;
  if (child == 0) early_signal = signal;
  // The terminal sends Ctrl-C to the whole group, so the child has it already.
  if (child != 0 && (info->si_code != SI_KERNEL || signal == SIGHUP)) kill(child, signal);
}

class SignalRelay {
 public:
  SignalRelay() {
    struct sigaction action {};
    action.sa_sigaction = relay;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (std::size_t i = 0; i < relayed_signals.size(); ++i) {
      sigaction(relayed_signals[i], nullptr, &previous_[i]);
      // What is ignored, as under nohup, stays so for the child too.
      if (previous_[i].sa_handler != SIG_IGN) sigaction(relayed_signals[i], &action, nullptr);
    }
    // If this is ignored, the child's status is thrown away.
    previous_child_handler_ = std::signal(SIGCHLD, SIG_DFL);
  }
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay() {
    running_child = 0;
    for (std::size_t i = 0; i < relayed_signals.size(); ++i)
      sigaction(relayed_signals[i], &previous_[i], nullptr);
    std::signal(SIGCHLD, previous_child_handler_);
  }

  static void send_to(pid_t child) {
    running_child = child;
    if (const int signal = early_signal.exchange(0)) kill(child, signal);
  }

 private:
  std::array<struct sigaction, relayed_signals.size()> previous_{};
  void (*previous_child_handler_)(int);
};

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& settings) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry; ++entry) entries.emplace_back(*entry);
  for (const std::string& setting : settings) {
    const std::string name = setting.substr(0, setting.find('=') + 1);
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(name); });
    entries.push_back(setting);
  }
  return entries;
}

Error start_error(const std::string& program, int error) {
  if (error == ENOENT) {
    return bad_input(
        in_quotes(program), "command not found",
        "Check its spelling and the PATH. Give the program and its arguments as separate words.");
  }
  return bad_input(in_quotes(program), "cannot be run: " + system_message(error),
                   "Make it executable, or name its interpreter first, as in `-- python train.py`.");
}

pid_t spawn(const std::vector<std::string>& command, const std::vector<std::string>& environment,
            bool output_to_stderr) {
  // The command line ignores these two, which a child would inherit.
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  sigaddset(&restored, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output_to_stderr) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &actions, &attributes,
                                 pointers_to(command).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw start_error(command.front(), error);
  return child;
}

}  // namespace

int run_child(const std::vector<std::string>& command, const std::vector<std::string>& settings,
              bool output_to_stderr) {
  const SignalRelay relay;
  const pid_t child = spawn(command, environment_with(settings), output_to_stderr);
  SignalRelay::send_to(child);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw failure(in_quotes(command.front()), system_message(errno), "");
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace spillcast::record
