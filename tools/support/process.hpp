// Running other programs, always from a list of arguments and never through a shell.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace sluice::tools {

using Words = std::vector<std::string>;

inline Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

/// Splits at blanks and honours quotes, as GCC does in a response file. Nothing is expanded.
Words split_command(const std::string& text);

/// As exec takes them. They point into `words`.
std::vector<char*> c_arguments(const Words& words);

/// Where one of a child's standard streams leads: to a descriptor of ours, or else to a file.
struct Redirection {
  int descriptor = -1;
  std::string file = "/dev/null";
  bool appends = false;
};

struct SpawnOptions {
  std::string program = {};  // if that is not the command's first word
  Redirection input = {};
  Redirection output = {};
  std::optional<Redirection> errors = {};  // if they do not go with the output
  Words settings = {};                     // NAME=VALUE, in place of those variables of the environment
  std::string folder = {};
  bool leads_group = false;  // so that its own children can be ended with it
};

/// Starts a program, with no signal blocked. The caller has to reap it.
pid_t spawn(const Words& command, const SpawnOptions& options);

/// While one lives, a signal that would end the driver stops its children and throws Interrupted.
class SignalGuard {
 public:
  SignalGuard();
  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;
  ~SignalGuard();
};

/// For a wait of the caller's own, under a SignalGuard.
void throw_if_interrupted();

/// Runs commands side by side, one for each core. Returns the index of the first that failed, if any.
std::optional<std::size_t> run_all(const std::vector<Words>& commands);

struct Output {
  bool succeeded;
  std::string text;  // standard output and standard error
};

/// `settings` have the form NAME=VALUE, and replace those variables of the environment.
Output capture(const Words& command, const Words& settings = {});

/// Becomes another program, so that it gets the standard streams and signals, and gives the exit status.
[[noreturn]] void replace_process(const std::string& program, const Words& arguments);

}  // namespace sluice::tools
