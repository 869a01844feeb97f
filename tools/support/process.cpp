#include "tools/support/process.hpp"

#include <fcntl.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>
#include <llvm/Support/Threading.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <map>
#include <system_error>

#include "tools/support/failure.hpp"

namespace sluice::tools {
namespace {

constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP};
std::array<struct sigaction, ending_signals.size()> previous_actions;
volatile std::sig_atomic_t received_signal = 0;

Words environment_with(const Words& settings) {
  Words environment = settings;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const auto replaces_it = [&](llvm::StringRef setting) {
      return setting.split('=').first == llvm::StringRef(*variable).split('=').first;
    };
    if (llvm::none_of(settings, replaces_it)) environment.emplace_back(*variable);
  }
  return environment;
}

void redirect(posix_spawn_file_actions_t& actions, int stream, const Redirection& to) {
  const int mode = stream == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | (to.appends ? O_APPEND : O_TRUNC);
  to.descriptor >= 0 ? posix_spawn_file_actions_adddup2(&actions, to.descriptor, stream)
                     : posix_spawn_file_actions_addopen(&actions, stream, to.file.c_str(), mode, 0600);
}

/// Children that are ended and reaped if they are given up.
class Children {
 public:
  Children() = default;
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;

  ~Children() {
    for (const auto& [child, index] : running_) kill(child, SIGTERM);
    for (const auto& [child, index] : running_) waitpid(child, nullptr, 0);
  }

  /// Standard input and output are the user's program's, so a tool gets neither.
  void start(const Words& command, std::size_t index, int output, const Words& settings = {}) {
    running_.emplace(spawn(command, {.output = {output}, .settings = settings}), index);
  }
  std::size_t count() const { return running_.size(); }

  /// Returns the index of the next to end, and whether it succeeded.
  std::pair<std::size_t, bool> wait() {
    // The language server has children of its own, which it must be left to reap.
    const pid_t awaited = running_.size() == 1 ? running_.begin()->first : -1;
    while (received_signal == 0) {
      int status = 0;
      const pid_t child = waitpid(awaited, &status, 0);
      if (child < 0 && errno != EINTR) fail("lost a child process: {}", std::generic_category().message(errno));
      const auto ended = running_.extract(child);
      if (ended && received_signal == 0) return {ended.mapped(), WIFEXITED(status) && WEXITSTATUS(status) == 0};
    }
    throw Interrupted{received_signal};
  }

 private:
  std::map<pid_t, std::size_t> running_;
};

}  // namespace

Words split_command(const std::string& text) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

std::vector<char*> c_arguments(const Words& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (const std::string& word : words) list.push_back(const_cast<char*>(word.c_str()));
  list.push_back(nullptr);
  return list;
}

pid_t spawn(const Words& command, const SpawnOptions& options) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  redirect(actions, STDIN_FILENO, options.input);
  redirect(actions, STDOUT_FILENO, options.output);
  redirect(actions, STDERR_FILENO, options.errors.value_or(Redirection{STDOUT_FILENO}));
  if (!options.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, options.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t nothing;
  sigemptyset(&nothing);
  posix_spawnattr_setsigmask(&attributes, &nothing);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | (options.leads_group ? POSIX_SPAWN_SETPGROUP : 0));

  const std::string& program = options.program.empty() ? command[0] : options.program;
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &actions, &attributes, c_arguments(command).data(),
                                 c_arguments(environment_with(options.settings)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot run '{}': {}", program, std::generic_category().message(error));
  return child;
}

SignalGuard::SignalGuard() {
  struct sigaction action = {};
  action.sa_handler = [](int signal) { received_signal = signal; };
  for (std::size_t i = 0; i < ending_signals.size(); ++i) {
    sigaction(ending_signals[i], nullptr, &previous_actions[i]);
    if (previous_actions[i].sa_handler != SIG_IGN) sigaction(ending_signals[i], &action, nullptr);
  }
}

SignalGuard::~SignalGuard() {
  for (std::size_t i = 0; i < ending_signals.size(); ++i) sigaction(ending_signals[i], &previous_actions[i], nullptr);
  if (received_signal != 0) (void)std::raise(received_signal);
}

void throw_if_interrupted() {
  if (received_signal != 0) throw Interrupted{received_signal};
}

std::optional<std::size_t> run_all(const std::vector<Words>& commands) {
  const std::size_t cores = llvm::hardware_concurrency().compute_thread_count();
  Children children;
  std::optional<std::size_t> failed;
  for (std::size_t next = 0; (next < commands.size() && !failed) || children.count() > 0;) {
    if (next < commands.size() && !failed && children.count() < cores) {
      children.start(commands[next], next, STDERR_FILENO);
      ++next;
    } else if (const auto [index, succeeded] = children.wait(); !succeeded && !failed) {
      failed = index;
    }
  }
  return failed;
}

Output capture(const Words& command, const Words& settings) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe: {}", std::generic_category().message(errno));
  Children children;
  children.start(command, 0, ends[1], settings);
  close(ends[1]);
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
  close(ends[0]);
  return {children.wait().second, std::move(text)};
}

void replace_process(const std::string& program, const Words& arguments) {
  execvp(program.c_str(), c_arguments(arguments).data());
  fail("cannot run '{}': {}", program, std::generic_category().message(errno));
}

}  // namespace sluice::tools
