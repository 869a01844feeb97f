#include "tools/attach/signals.hpp"

#include <unistd.h>

#include <utility>

namespace sluice::attach {

namespace {

sigset_t only_stop() {
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTSTP);
  return stop;
}

void mask_stop(int how) {
  const sigset_t stop = only_stop();
  pthread_sigmask(how, &stop, nullptr);
}

}  // namespace

Signals::Signals() {
  sigfillset(&awaited_);
  for (const int harmless : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH, SIGURG, SIGPIPE})
    sigdelset(&awaited_, harmless);
  struct sigaction action = {};
  sigaction(SIGCHLD, &action, &original_child_action_);
  sigaction(SIGHUP, nullptr, &action);
  if (action.sa_handler == SIG_IGN) sigdelset(&awaited_, SIGHUP);
  sigset_t blocked = awaited_;
  sigaddset(&blocked, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &blocked, &original_mask_);
}

void Signals::restore() const {
  sigaction(SIGCHLD, &original_child_action_, nullptr);
  pthread_sigmask(SIG_SETMASK, &original_mask_, nullptr);
}

void Signals::forward_to(pid_t program) {
  program_ = program;
  mask_stop(SIG_BLOCK);
  witness_.emplace();
}

void Signals::allow_stop() {
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, nullptr, &before);
  mask_stop(SIG_UNBLOCK);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

/// A program may ignore Ctrl-Z, and then the tuner must not stop for it later.
void Signals::drop_stale_stop() {
  constexpr double patience = 1;
  sigset_t pending;
  sigpending(&pending);
  if (sigismember(&pending, SIGTSTP) == 0) since_no_stop_ = {};
  const sigset_t stop = only_stop();
  const timespec no_time{};
  if (since_no_stop_.seconds() > patience) sigtimedwait(&stop, nullptr, &no_time);
}

void Signals::wait(std::chrono::milliseconds longest) {
  if (longest.count() > 0) drop_stale_stop();
  const timespec time{longest.count() / 1000, longest.count() % 1000 * 1'000'000};
  siginfo_t info{};
  const int signal = sigtimedwait(&awaited_, &info, &time);
  if (signal < 0 || signal == SIGCHLD) return;
  if (signal == SIGINT || !witness_) {
    if (!interrupt_) interrupt_ = info;
  } else if ((!witness_->has_got(info) || getpgid(program_) != getpgrp()) && info.si_pid != program_) {
    kill(program_, signal);
  }
}

bool Signals::claims(const siginfo_t& theirs) {
  if (theirs.si_signo != SIGINT || (program_ != 0 && theirs.si_pid == program_)) return false;
  // The members of a group get a signal one after another.
  for (int attempt = 0; attempt < 4 && !interrupt_; ++attempt) wait(std::chrono::milliseconds(2));
  const bool is_same = interrupt_ && interrupt_->si_signo == SIGINT && interrupt_->si_code == theirs.si_code &&
                       interrupt_->si_pid == theirs.si_pid;
  return is_same && !std::exchange(has_claimed_, true);
}

}  // namespace sluice::attach
