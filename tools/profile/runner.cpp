#include "tools/profile/runner.hpp"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "tools/support/failure.hpp"
#include "tools/support/stopwatch.hpp"

namespace sluice::profile {
namespace {

using tools::fail;
using tools::operator+;
using sluice_probe::Progress;

/// How long the program may take to get to a sample, as through its initialisers.
constexpr double patience = 60;

int checked(int result, const char* what) {
  if (result < 0) fail("cannot {}: {}", what, std::generic_category().message(errno));
  return result;
}

/// Standard input as a file that each run can read from its start. It is empty for a terminal, or a pipe with no text.
int repeatable_input() {
  struct stat status{};
  if (fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode))
    return checked(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "keep the input");
  const int copy = checked(memfd_create("input", MFD_CLOEXEC), "keep the input");
  pollfd input{STDIN_FILENO, POLLIN, 0};
  if (!S_ISFIFO(status.st_mode) || poll(&input, 1, 0) <= 0) return copy;
  std::vector<char> buffer(std::size_t{1} << 16U);
  for (ssize_t count = 0; (count = read(STDIN_FILENO, buffer.data(), buffer.size())) > 0;) {
    tools::throw_if_interrupted();
    checked(write(copy, buffer.data(), count) == count ? 0 : -1, "keep the input");
  }
  lseek(copy, 0, SEEK_SET);
  return copy;
}

/// The same from its start, for each program that is sampled. A pipe can be read only once.
int rewound_input() {
  static const int input = repeatable_input();
  static const off_t start = lseek(input, 0, SEEK_CUR);
  lseek(input, start, SEEK_SET);
  return input;
}

}  // namespace

Runner::Runner(const Path& executable, std::size_t counters, const Options& options)
    : options_(options), counters_(counters), errors_(checked(memfd_create("errors", MFD_CLOEXEC), "keep the errors")) {
  fcntl(errors_, F_SETFL, O_APPEND);
  const int memory = checked(memfd_create("counters", 0), "make the counters");
  checked(ftruncate(memory, static_cast<off_t>(shared_size())), "make the counters");
  void* const mapped = mmap(nullptr, shared_size(), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
  checked(mapped == MAP_FAILED ? -1 : 0, "map the counters");
  shared_ = static_cast<sluice_probe::Shared*>(mapped);
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()), "make a socket");
  socket_ = ends[0];
  fcntl(socket_, F_SETFD, FD_CLOEXEC);
  start(executable, ends[1], memory);
  close(ends[1]);
  close(memory);
}

void Runner::start(const Path& executable, int socket, int memory) {
  const int input = options_.runs_program ? rewound_input() : -1;
  server_ = tools::spawn(Words{options_.build.sources[0].stem()} + options_.build.program_arguments,
                         {.program = executable,
                          .input = {input},
                          .errors = tools::Redirection{errors_},
                          .settings = {fmt::format("{}={} {}", sluice_probe::variable, socket, memory)}});
}

Runner::~Runner() {
  kill(server_, SIGKILL);
  waitpid(server_, nullptr, 0);
  munmap(shared_, shared_size());
  close(socket_);
  close(errors_);
}

int Runner::exchange(const sluice_probe::Request& request) {
  (void)send(socket_, &request, sizeof request, MSG_NOSIGNAL);
  pollfd reply{socket_, POLLIN, 0};
  constexpr int tick = 100;  // milliseconds, so that no signal goes unnoticed for long
  const tools::Stopwatch watch;
  while (watch.seconds() < request.seconds + patience && poll(&reply, 1, tick) <= 0) tools::throw_if_interrupted();
  tools::throw_if_interrupted();
  int status = 0;
  if (recv(socket_, &status, sizeof status, MSG_DONTWAIT) == sizeof status) return status;
  const std::string errors = last_errors();
  throw tools::Failure(tools::Status::program_error,
                       fmt::format("the program {} before it ran a sample, as in the initialiser of a global{}{}",
                                   reply.revents == 0 ? "hung" : "ended", errors.empty() ? "" : ": ", errors));
}

std::string Runner::last_errors() const {
  std::array<char, 400> end{};
  const off_t start = std::max<off_t>(0, lseek(errors_, 0, SEEK_END) - std::ssize(end));
  const llvm::StringRef text(end.data(), std::max<ssize_t>(0, pread(errors_, end.data(), end.size(), start)));
  return (start > 0 && text.rtrim().contains('\n') ? text.split('\n').second : text).trim().str();
}

Outcome Runner::run(std::uint64_t sample, double seconds) {
  std::memset(shared_, 0, shared_size());
  checked(ftruncate(errors_, 0), "keep the errors");
  const int status = exchange({options_.seed, sample, seconds});
  const std::string text(shared_->text, strnlen(shared_->text, sizeof shared_->text));
  if (shared_->progress == Progress::refused) fail("cannot draw the input {}", text);

  Outcome outcome;
  outcome.has_ended_alone = shared_->has_ended_alone;
  outcome.input = options_.runs_program ? llvm::join(options_.build.program_arguments, " ") : text;
  if (text.size() + 1 >= sizeof shared_->text) outcome.input += "...";
  if (status == sluice_probe::timed_out) {
    outcome.fault = fmt::format("did not end within {:g} s", seconds);
    outcome.is_endless = true;
  } else if (WIFSIGNALED(status)) {
    outcome.fault =
        fmt::format("crashed ({})", strsignal(WTERMSIG(status)));  // NOLINT(concurrency-mt-unsafe): one thread
  } else if (!options_.runs_program && shared_->progress != Progress::finished) {
    outcome.fault = fmt::format("ended the program with status {}", WEXITSTATUS(status));
  } else {
    outcome.exit_status = WEXITSTATUS(status);
  }
  if (!outcome.fault.empty() && !options_.runs_program && shared_->progress == Progress::drawing)
    outcome.fault += " while its inputs were drawn";
  if (!outcome.fault.empty() || outcome.exit_status != 0) outcome.errors = last_errors();
  return outcome;
}

}  // namespace sluice::profile
