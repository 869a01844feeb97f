// `sluice attach`.
#include <llvm/ADT/STLExtras.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "tools/attach/checkpoint.hpp"
#include "tools/attach/sites.hpp"
#include "tools/support/command.hpp"

namespace sluice::attach {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// After an interrupt, for the next pass, at which the best values can be set.
constexpr std::chrono::seconds last_wait{3};

void supervise(Tracee& tracee, std::deque<Checkpoint>& checkpoints, Loans& loans, const Signals& signals) {
  std::optional<Clock::time_point> deadline;
  while (!tracee.is_gone() && !(loans.empty() && llvm::all_of(checkpoints, std::mem_fn(&Checkpoint::is_done)))) {
    const std::optional<Clock::time_point> stopped = tracee.is_stopped() ? std::optional(Clock::now()) : std::nullopt;
    const Event event =
        tracee.next_event(llvm::any_of(checkpoints, std::mem_fn(&Checkpoint::is_gathering)) ? 5ms : 100ms);
    for (Checkpoint& each : checkpoints) each.skip_time(stopped ? Clock::now() - *stopped : 0s);
    if (signals.interrupt() != 0 && !deadline) {
      deadline = Clock::now() + last_wait;
      for (Checkpoint& each : checkpoints) each.cut_short();
    }
    if (tracee.is_gone() || (deadline && Clock::now() > *deadline)) return;
    if (event.kind == Event::Kind::hit) {
      loans.repay(event.thread);
      if (llvm::none_of(checkpoints, [&](Checkpoint& each) { return !each.is_done() && each.take_hit(event.thread); }))
        tracee.resume(event.thread);
    } else if (event.kind == Event::Kind::thread_ended) {
      loans.forget(event.thread);
      for (Checkpoint& each : checkpoints) each.note_end(event.thread);
    }
    for (Checkpoint& each : checkpoints) each.poll();
  }
}

int end_as(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const rlimit no_core{0, 0};  // it would replace the program's
  setrlimit(RLIMIT_CORE, &no_core);
  (void)std::signal(WTERMSIG(status), SIG_DFL);
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, WTERMSIG(status));
  pthread_sigmask(SIG_UNBLOCK, &fatal, nullptr);
  (void)std::raise(WTERMSIG(status));
  return tools::status_after(WTERMSIG(status));
}

int attach(const Words& words, tools::Reporter& /*reporter*/) {
  const Options options = parse_options(words);
  if (options.wants_help) return llvm::outs() << help_text, 0;
  Signals signals;
  Tracee tracee(signals);
  options.program.empty() ? tracee.seize(options.process) : tracee.start(options.program);
  const std::vector<std::vector<Site>> sites = find_sites(tracee.live_thread(), options.places);
  Loans loans(tracee);
  std::deque<Checkpoint> checkpoints;
  for (const auto& [place, its_sites] : llvm::zip(options.places, sites))
    checkpoints.emplace_back(place, its_sites, tracee, loans);
  tracee.let_go();
  supervise(tracee, checkpoints, loans, signals);
  tracee.release();
  for (Checkpoint& each : checkpoints) each.report(/*can_go_on=*/!tracee.is_gone());

  if (!options.program.empty()) tracee.await_end();
  if (const std::optional<int>& status = tracee.status()) return options.program.empty() ? 0 : end_as(*status);
  if (signals.interrupt() == 0) return 0;
  llvm::errs() << fmt::format("sluice attach: interrupted; process {} is left to itself\n", tracee.process());
  return tools::status_after(signals.interrupt());
}

}  // namespace
}  // namespace sluice::attach

int main(int argc, char** argv) { return sluice::tools::run_command({argv + 1, argv + argc}, sluice::attach::attach); }
