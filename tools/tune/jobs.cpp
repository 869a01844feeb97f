#include "tools/tune/jobs.hpp"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <list>

namespace sluice::tune {
namespace {

Words environment_with(const Words& variables) {
  Words all = variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string prefix = llvm::StringRef(*entry).split('=').first.str() + '=';
    if (llvm::none_of(variables, [&](const std::string& each) { return each.starts_with(prefix); }))
      all.emplace_back(*entry);
  }
  return all;
}

/// A job under way. Each command has a process group, so that its own children can be ended too.
class Running {
 public:
  Running(const Job& job, std::string& fault) : job_(job), fault_(fault) {}
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { end_group(); }

  /// Returns false once the job is over.
  bool advance() {
    if (child_ != 0) {
      siginfo_t ending{};
      waitid(P_PID, child_, &ending, WEXITED | WNOHANG | WNOWAIT);
      const bool has_ended = ending.si_pid != 0;
      if (!has_ended && watch_.seconds() < job_.limit) return true;
      const int status = end_group();
      fault_ = has_ended ? fault_in(status) : "timed out";
    }
    if (!fault_.empty() || next_ == job_.commands.size()) return false;
    start(job_.commands[next_]);
    ++next_;
    return true;
  }

 private:
  void start(const Words& command) {
    const int writing = O_WRONLY | O_CREAT | (next_ == 0 ? O_TRUNC : O_APPEND);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, job_.input.c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, job_.output.c_str(), writing, 0600);
    job_.errors.empty() ? posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO)
                        : posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, job_.errors.c_str(), writing, 0600);
    posix_spawn_file_actions_addchdir_np(&actions, job_.folder.c_str());
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t nothing;
    sigemptyset(&nothing);
    posix_spawnattr_setsigmask(&attributes, &nothing);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    const Words environment = environment_with(job_.variables);
    const int error = posix_spawnp(&child_, command[0].c_str(), &actions, &attributes,
                                   tools::c_arguments(command).data(), tools::c_arguments(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error == 0) return;
    child_ = 0;
    fail("cannot run '{}': {}", command[0], std::generic_category().message(error));
  }

  /// The leader is reaped last, so its number cannot have gone to another process.
  int end_group() {
    int status = 0;
    if (child_ == 0) return status;
    kill(-child_, SIGKILL);
    while (waitpid(child_, &status, 0) < 0 && errno == EINTR) {
    }
    child_ = 0;
    return status;
  }

  const Job& job_;
  std::string& fault_;
  Stopwatch watch_;
  std::size_t next_ = 0;
  pid_t child_ = 0;
};

}  // namespace

Words run_jobs(const std::vector<Job>& jobs) {
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);
  Words faults(jobs.size());
  std::list<Running> running;
  for (const auto& [job, fault] : llvm::zip(jobs, faults)) running.emplace_back(job, fault);
  while (!running.empty()) {
    tools::throw_if_interrupted();
    const timespec pause{0, 200'000'000};
    if (running.remove_if([](Running& each) { return !each.advance(); }) == 0) sigtimedwait(&endings, nullptr, &pause);
  }
  tools::throw_if_interrupted();
  return faults;
}

std::string fault_in(int status) {
  if (WIFSIGNALED(status))
    return fmt::format("crashed with signal {} ({})", WTERMSIG(status), sigdescr_np(WTERMSIG(status)));
  return WEXITSTATUS(status) == 0 ? "" : fmt::format("ended with status {}", WEXITSTATUS(status));
}

std::string tail_of(const Path& output) {
  constexpr std::size_t longest = 2000;
  const std::string text = llvm::StringRef(tools::try_read(output).value_or("")).take_back(longest).trim().str();
  return text.empty() ? "" : ":\n" + text;
}

}  // namespace sluice::tune
