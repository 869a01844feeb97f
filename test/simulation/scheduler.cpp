#include "scheduler.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "runtime/src/support/environment.hpp"

namespace simulation {
namespace {

using namespace std::chrono_literals;

/// The runtime takes a time of 0 to be long ago.
constexpr Time start_of_time{1h};

// A run that goes beyond either is taken not to end.
constexpr std::uint64_t most_steps = 50'000'000;
constexpr Nanoseconds most_time = 60s;

constexpr Nanoseconds longest_stall = 8ms;
constexpr std::size_t stack_size = std::size_t{8} << 20U;

Scheduler* the_scheduler = nullptr;

}  // namespace

Scheduler::Scheduler(Seed seed)
    : seed_(seed),
      random_(RandomSource(seed).below(UINT64_MAX)),
      machine_(random_),
      policy_(Policy::make(random_)),
      time_(start_of_time),
      booked_until_(start_of_time) {
  running_ = &add_thread();
  note_progress();
  pthread_key_create(&exit_key_, thread_exit);
}

Schedule Scheduler::run(const Scenario& scenario, Seed seed) {
  Scheduler& self = *(the_scheduler = new Scheduler(seed));
  self.machine_.export_settings();
  scenario.run();
  // The list can grow meanwhile.
  for (ThreadId id = 1; id < self.threads_.size(); ++id) self.join(self.threads_[id].handle);
  return self.schedule_;
}

Scheduler& Scheduler::get() noexcept {
  if (the_scheduler != nullptr) return *the_scheduler;
  (void)std::fputs("the runtime has started before the scenario; unset SLUICE_SET and the like\n", stderr);
  std::abort();
}

std::string Scheduler::describe() const { return machine_.describe() + "; " + policy_->describe(); }

void Scheduler::fail(const std::string& reason) const noexcept {
  constexpr std::array names{"ready", "computing", "stalled", "sleeping", "waiting on a futex", "joining"};
  std::string text = reason + "\n  at step " + std::to_string(schedule_.steps) + ", after " +
                     std::to_string((time_ - start_of_time) / 1us) + " us\n  " + describe() + '\n';
  for (const Strand& strand : threads_) {
    if (strand.state == State::ended) continue;
    const bool is_running = &strand == running_ && strand.state == State::ready;
    text += "  thread " + std::to_string(strand.id) + " is ";
    text += is_running ? "running" : names.at(static_cast<std::size_t>(strand.state));
    if (strand.deadline != never) text += " for " + std::to_string((strand.deadline - time_) / 1us) + " us more";
    text += '\n';
  }
  (void)std::fputs(text.c_str(), stderr);
  std::abort();
}

void Scheduler::note_progress() noexcept {
  step_limit_ = schedule_.steps + most_steps;
  time_limit_ = time_ + most_time;
}

void Scheduler::step() noexcept {
  if (++schedule_.steps > step_limit_) fail("livelock: too many steps");
  advance(machine_.step_time);
  if (machine_.steps_between_stalls != 0 && random_.below(machine_.steps_between_stalls) == 0)
    return block(State::stalled, time_ + longest_stall / (1 << random_.below(10)));
  if (policy_->interrupts(running_->id, std::exchange(has_news_, false))) pass_baton();
}

// Polling tells little, so it is made to use up its time in few steps.
void Scheduler::relax() noexcept {
  constexpr int polls_in_a_turn = 32;
  advance(200ns);
  ++running_->polls % polls_in_a_turn == 0 ? yield() : step();
}

void Scheduler::yield() noexcept {
  step();
  policy_->note_yield(running_->id);
  pass_baton();
}

void Scheduler::compute(Nanoseconds time) noexcept {
  step();
  time < 2us ? advance(time) : block(State::computing, time_ + time);
}

void Scheduler::sleep(Nanoseconds time) noexcept {
  step();
  block(State::sleeping, time_ + time);
}

void Scheduler::sleep_until_a_timeout() noexcept {
  std::vector<Time> timeouts;
  for (const Strand& strand : threads_) {
    if (strand.state == State::waiting && strand.deadline != never) timeouts.push_back(strand.deadline);
  }
  if (timeouts.empty()) return;
  const Time timeout = timeouts[random_.below(timeouts.size())];
  sleep(timeout - time_ - machine_.step_time * static_cast<int>(random_.size(512)));
}

void Scheduler::wait(const Word& word, std::uint32_t expected, Time deadline) noexcept {
  step();
  if (word != expected) return;
  if (machine_.wakes_spuriously && random_.below(4) == 0)
    deadline = std::min(deadline, time_ + Nanoseconds(random_.size(1'000'000)));
  running_->word = &word;
  running_->expected = expected;
  block(State::waiting, deadline);
}

bool Scheduler::wake(const Word* word) noexcept {
  Strand* chosen = nullptr;
  std::uint64_t seen = 0;
  for (Strand& strand : threads_) {
    if (strand.state == State::waiting && strand.word == word && random_.below(++seen) == 0) chosen = &strand;
  }
  if (chosen != nullptr) set_state(*chosen, State::ready);
  return chosen != nullptr;
}

Scheduler::Strand& Scheduler::add_thread() {
  book_cpu_time();
  Strand& strand = threads_.emplace_back();
  strand.id = threads_.size() - 1;
  sem_init(&strand.baton, 0, 0);
  ready_.push_back(strand.id);
  has_news_ = true;
  return strand;
}

void Scheduler::start(pthread_t& handle, void* (*body)(void*), void* argument) noexcept {
  Strand& strand = add_thread();
  strand.body = body;
  strand.argument = argument;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  if (pthread_create(&strand.handle, &attributes, thread_main, &strand) != 0) fail("the system has no more threads");
  pthread_attr_destroy(&attributes);
  handle = strand.handle;
}

void* Scheduler::thread_main(void* strand) {
  auto& self = *static_cast<Strand*>(strand);
  await_baton(self);
  sluice::detail::SignalMask::of_idle_thread().apply();
  pthread_setspecific(get().exit_key_, strand);
  return self.body(self.argument);
}

// This runs after the destructors of the thread's thread_local variables. It never returns, because the C library would
// go on to free the thread's memory at a moment that no seed decides.
void Scheduler::thread_exit(void* /*strand*/) {
  Scheduler& self = get();
  for (Strand& other : self.threads_) {
    if (other.state == State::joining) self.set_state(other, State::ready);
  }
  self.block(State::ended);
}

void Scheduler::join(pthread_t handle) noexcept {
  step();
  const Strand& other = *std::ranges::find(threads_, handle, &Strand::handle);
  while (other.state != State::ended) block(State::joining);
}

Nanoseconds Scheduler::cpu_time(ThreadId id) noexcept {
  book_cpu_time();
  return threads_[id].cpu_time;
}

Nanoseconds Scheduler::total_cpu_time() noexcept {
  book_cpu_time();
  return total_cpu_time_;
}

/// The threads that want a core share those that there are.
void Scheduler::book_cpu_time() noexcept {
  const Nanoseconds elapsed = time_ - std::exchange(booked_until_, time_);
  const auto wants_core = [](const Strand& strand) { return strand.state <= State::computing; };
  const std::int64_t count = std::ranges::count_if(threads_, wants_core);
  const Nanoseconds used = elapsed * std::min<std::int64_t>(count, machine_.cores);
  total_cpu_time_ += used;
  for (Strand& strand : threads_) {
    if (wants_core(strand)) strand.cpu_time += used / count;
  }
}

void Scheduler::advance(Nanoseconds time) noexcept {
  time_ += time;
  if (time_ > time_limit_) fail("livelock: too much virtual time");
  if (time_ < next_deadline_) return;
  next_deadline_ = never;
  for (Strand& strand : threads_) {
    if (strand.deadline <= time_) set_state(strand, State::ready);
    next_deadline_ = std::min(next_deadline_, strand.deadline);
  }
}

void Scheduler::set_state(Strand& strand, State state, Time deadline) noexcept {
  book_cpu_time();
  strand.state = state;
  strand.deadline = deadline;
  next_deadline_ = std::min(next_deadline_, deadline);
  if (state == State::ready) {
    ready_.push_back(strand.id);
    has_news_ = true;
  } else {
    std::erase(ready_, strand.id);
  }
}

void Scheduler::block(State state, Time deadline) noexcept {
  set_state(*running_, state, deadline);
  while (ready_.empty()) skip_to_next_deadline();
  pass_baton();
}

void Scheduler::skip_to_next_deadline() noexcept {
  // With all asleep, none is between its store and its futex_wake(). A time-out would only hide that one is missing.
  if (std::ranges::all_of(threads_, [this](const Strand& strand) { return is_asleep(strand.id); })) {
    for (const Strand& strand : threads_) {
      if (strand.state == State::waiting && *strand.word != strand.expected)
        fail("lost wake-up: the word of thread " + std::to_string(strand.id) + " has changed");
    }
  }
  const Time next = std::ranges::min_element(threads_, {}, &Strand::deadline)->deadline;
  if (next == never) fail("deadlock: all threads are asleep for good");
  advance(std::max(next, time_) - time_);
}

void Scheduler::pass_baton() noexcept {
  Strand& self = *running_;
  Strand& next = threads_[policy_->choose(ready_)];
  has_news_ = false;
  if (&next == &self) return;
  ++schedule_.switches;
  schedule_.mix(schedule_.steps);
  schedule_.mix(time_.time_since_epoch().count());
  schedule_.mix(next.id);
  running_ = &next;
  sem_post(&next.baton);
  await_baton(self);
}

void Scheduler::await_baton(Strand& strand) noexcept {
  const int own_errno = errno;
  while (sem_wait(&strand.baton) != 0) {
  }
  errno = own_errno;
}

}  // namespace simulation
