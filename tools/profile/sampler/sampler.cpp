// Is linked into a program that is profiled, and runs its samples.
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "protocol.hpp"

unsigned long long* sluice_counters = nullptr;

/// The harness of one function defines this.
extern "C" [[gnu::weak]] void sluice_sample(unsigned long long seed, unsigned long long sample);

namespace sluice_probe {
namespace {

int profiler = -1;
Shared* shared = nullptr;
std::size_t counter_bytes = 0;

int await(pid_t child, double seconds, const sigset_t& child_signal) {
  const auto whole = static_cast<time_t>(seconds);
  const timespec limit{whole, static_cast<long>((seconds - static_cast<double>(whole)) * 1e9)};
  int status = 0;
  bool is_late = false;
  while (!is_late && waitpid(child, &status, WNOHANG) == 0)
    is_late = sigtimedwait(&child_signal, nullptr, &limit) < 0 && errno == EAGAIN;
  kill(-child, SIGKILL);  // and what it has started
  if (is_late) kill(child, SIGKILL), waitpid(child, nullptr, 0);
  return is_late ? timed_out : status;
}

/// Returns only in the children.
Request serve() {
  sigset_t child_signal;
  sigset_t before;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &child_signal, &before);
  const auto handler = std::signal(SIGCHLD, SIG_DFL);
  const off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
  for (Request request{}; read(profiler, &request, sizeof request) == sizeof request;) {
    lseek(STDIN_FILENO, start, SEEK_SET);
    const pid_t child = fork();
    if (child < 0) std::perror("cannot start a sample"), _exit(1);
    if (child == 0) {
      setpgid(0, 0);
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      close(profiler);
      (void)std::signal(SIGCHLD, handler);
      pthread_sigmask(SIG_SETMASK, &before, nullptr);
      return request;
    }
    const int status = await(child, request.seconds, child_signal);
    if (write(profiler, &status, sizeof status) != sizeof status) break;
  }
  _exit(0);
}

// Before the program's own initialisers, which are part of a whole run.
[[gnu::constructor(101)]] void connect() {
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread
  char* rest = std::getenv(variable);
  if (rest == nullptr) _exit(1);
  profiler = static_cast<int>(std::strtol(rest, &rest, 10));
  const auto file = static_cast<int>(std::strtol(rest, nullptr, 10));
  unsetenv(variable);
  // NOLINTEND(concurrency-mt-unsafe)
  struct stat status{};
  fstat(file, &status);
  void* const memory = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) std::perror("cannot map the counters"), _exit(1);
  close(file);
  shared = static_cast<Shared*>(memory);
  sluice_counters = reinterpret_cast<unsigned long long*>(shared + 1);
  counter_bytes = status.st_size - sizeof(Shared);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (sluice_sample == nullptr) serve();
}

// After the program's own destructors.
[[gnu::destructor(101)]] void note_end() {
  struct stat threads{};
  constexpr nlink_t links_with_one_thread = 3;
  bool is_alone = stat("/proc/self/task", &threads) == 0 && threads.st_nlink == links_with_one_thread;
  for (int signal = 1; signal < NSIG && is_alone; ++signal) {
    struct sigaction action{};
    is_alone = sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN;
  }
  shared->has_ended_alone = is_alone;
}

}  // namespace

void describe(const char* text) {
  const std::size_t length = std::strlen(shared->text);
  (void)std::snprintf(shared->text + length, sizeof shared->text - length, "%s", text);
}

void refuse(const char* name, const char* reason) {
  (void)std::snprintf(shared->text, sizeof shared->text, "'%s': %s", name, reason);
  shared->progress = Progress::refused;
  _exit(0);
}

void start_counting() {
  std::memset(sluice_counters, 0, counter_bytes);
  shared->progress = Progress::calling;
}

void stop_counting() {
  note_end();
  shared->progress = Progress::finished;
  _exit(0);
}

}  // namespace sluice_probe

// The linker puts this in the place of `main` if one function is sampled.
extern "C" int
__wrap_main() {  // NOLINT(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming)
  const sluice_probe::Request request = sluice_probe::serve();
  sluice_sample(request.seed, request.sample);
  return 0;
}
