#include "tools/tune/jobs.hpp"

#include <llvm/ADT/StringExtras.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <list>

namespace sluice::tune {
namespace {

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
    const auto into = [&](const Path& file) { return tools::Redirection{.file = file, .appends = next_ > 0}; };
    child_ = tools::spawn(command, {.input = {.file = job_.input},
                                    .output = into(job_.output),
                                    .errors = job_.errors.empty() ? std::nullopt : std::optional(into(job_.errors)),
                                    .settings = job_.variables,
                                    .folder = job_.folder,
                                    .leads_group = true});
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
