#include "tools/attach/witness.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "tools/support/failure.hpp"

namespace sluice::attach {
namespace {

[[noreturn]] void answer_until_closed(int socket) {
  prctl(PR_SET_NAME, "signal-witness");  // so that `pkill sluice` does not pass for a signal to the group
  dup2(socket, 0);
  closefrom(1);
  for (siginfo_t theirs{}; recv(0, &theirs, sizeof(theirs), 0) > 0;) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, theirs.si_signo);
    const timespec patience{0, 20'000'000};  // the members of a group get a signal one after another
    siginfo_t own{};
    const bool is_same = sigtimedwait(&wanted, &own, &patience) > 0 && own.si_pid == theirs.si_pid;
    send(0, &is_same, sizeof(is_same), MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

Witness::Witness() {
  std::array<int, 2> ends{};
  const pid_t child = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
  if (child < 0) tools::fail("cannot start a process: {}", std::generic_category().message(errno));
  if (child == 0) answer_until_closed(ends[1]);
  close(ends[1]);
  socket_ = ends[0];
}

Witness::~Witness() { close(socket_); }

bool Witness::has_got(const siginfo_t& ours) const {
  bool is_same = false;
  if (send(socket_, &ours, sizeof(ours), MSG_NOSIGNAL) > 0) recv(socket_, &is_same, sizeof(is_same), 0);
  return is_same;
}

}  // namespace sluice::attach
