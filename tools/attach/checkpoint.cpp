#include "tools/attach/checkpoint.hpp"

#include <llvm/ADT/STLExtras.h>

#include "tools/attach/proc.hpp"

namespace sluice::attach {

using namespace std::chrono_literals;

Checkpoint::Checkpoint(const Place& place, std::vector<Site> sites, Tracee& tracee, Loans& loans)
    : place_(place), sites_(std::move(sites)), tracee_(tracee), loans_(loans) {
  for (const Site& site : sites_) {
    has_globals_ |= llvm::any_of(site.slots, std::mem_fn(&Slot::is_global));
    has_locals_ |= llvm::any_of(site.slots, std::mem_fn(&Slot::is_in_call));
    site.is_loop_head ? tracee.hardware().plant(site.address) : tracee.breakpoints().plant(site.address);
  }
  is_separate_ = place.is_separate && !has_globals_;
  if (is_separate_ != place.is_separate) say("all threads share a global, so they are tuned together");
}

bool Checkpoint::take_hit(pid_t thread) {
  const auto site = std::ranges::find(sites_, tracee_.registers(thread).rip, &Site::address);
  if (site == sites_.end()) return false;
  // A thread that ran before the tuner came may be in the middle of that loop.
  if (site->is_loop_head && tracee_.was_running(thread) && seen_outside_.emplace(thread, site->address).second)
    return loans_.take(thread, *site), false;
  Passer& passer = passers_[thread];
  passer.search = &search_for(thread, *site);
  passer.held_at = &*site;
  ++hits_;
  if (passer.passes++ > 0) time_pass(passer);
  return true;
}

Checkpoint::Search& Checkpoint::search_for(pid_t thread, const Site& site) {
  const pid_t key = is_separate_ ? thread : 0;
  if (const auto known = searches_.find(key); known != searches_.end()) return known->second;
  Values found;
  for (const Slot& slot : site.slots) found.push_back(slot.read(tracee_.memory(), tracee_.registers(thread)));
  Search& search = searches_.emplace(key, Search{{place_, std::move(found)}}).first->second;
  if (is_cut_short_) search.optimiser.cut_short();
  return search;
}

void Checkpoint::time_pass(Passer& passer) {
  Optimiser& optimiser = passer.search->optimiser;
  const Clock::duration time = Clock::now() - passer.left;
  if (!std::exchange(passer.is_given_up, false)) passer.longest_pass = std::max(passer.longest_pass, time);
  if (passer.round != optimiser.round() || optimiser.is_over()) return;
  longest_pass_ = std::max(longest_pass_, time);
  optimiser.add(std::chrono::duration<double>(time).count());
}

/// Some programs start a thread for each pass, which then lasts until that thread ends.
void Checkpoint::note_end(pid_t thread) {
  const auto passer = passers_.extract(thread);
  if (passer.empty()) return;
  if (!is_separate_ && passer.mapped().passes == 1) time_pass(passer.mapped());
  if (!is_separate_) return;
  Search& search = *passer.mapped().search;
  search.optimiser.cut_short();
  if (search.optimiser.values()) announce(thread, search);
}

/// One that sleeps may be waiting for a thread that is held here, so it gets less time than one that runs.
bool Checkpoint::is_expected(pid_t thread, const Passer& passer) const {
  const Clock::duration away = Clock::now() - passer.left;
  const Clock::duration longest = std::max(passer.longest_pass, longest_pass_);
  if (away < (3 * longest) + (passer.passes > 1 ? 20ms : 1000ms)) return true;
  return away < (30 * longest) + 1000ms && state_of(thread) == 'R';
}

bool Checkpoint::is_gathering() const {
  if (!has_globals_ || searches_.empty()) return false;
  const Optimiser& optimiser = searches_.begin()->second.optimiser;
  return optimiser.has_enough() || optimiser.round() != written_round_;
}

void Checkpoint::poll() {
  if (is_done_) return;
  const auto is_missing = [this](const auto& each) {
    return each.second.held_at == nullptr && is_expected(each.first, each.second);
  };
  if (is_gathering() && llvm::any_of(passers_, is_missing)) return;
  const auto is_held = [](const Passer& each) { return each.held_at != nullptr; };
  const bool has_gathered = is_gathering() && llvm::any_of(llvm::make_second_range(passers_), is_held);
  for (auto& [thread, passer] : passers_) {
    if (is_held(passer)) {
      send_on(thread, passer);
    } else if (has_gathered) {
      passer.is_given_up = true;
      if (!std::exchange(has_given_up_, true))
        say(fmt::format("thread {} has not come back, so globals change without it", thread));
    }
  }

  const auto has_last_values = [](const Passer& each) {
    return each.search->optimiser.is_over() && each.round == each.search->optimiser.round();
  };
  const auto is_unserved = [&](const auto& each) {
    return !has_last_values(each.second) && is_expected(each.first, each.second);
  };
  const bool is_served =
      llvm::any_of(llvm::make_second_range(passers_), has_last_values) && llvm::none_of(passers_, is_unserved);
  is_done_ = is_cut_short_ ? !is_gathering() && (passers_.empty() || is_served) : is_served && !has_locals_;
  if (!is_done_) return;
  for (const Site& site : sites_)
    site.is_loop_head ? tracee_.hardware().lift(site.address) : tracee_.breakpoints().lift(site.address);
}

void Checkpoint::send_on(pid_t thread, Passer& passer) {
  Optimiser& optimiser = passer.search->optimiser;
  if (optimiser.has_enough()) optimiser.next_round();
  const std::optional<Values> values = optimiser.values();
  const bool is_set = values && !(is_cut_short_ && passer.held_at->borrows_registers());
  if (is_set || passer.held_at->is_loop_head) loans_.take(thread, *passer.held_at);
  if (is_set) {
    for (const auto& [slot, value] : llvm::zip(passer.held_at->slots, *values))
      slot.write(value, tracee_.memory(), tracee_.registers(thread));
  }
  written_round_ = passer.round = optimiser.round();
  passer.held_at = nullptr;
  if (optimiser.is_over()) announce(thread, *passer.search);
  // The thread may take this process's core as soon as it runs, so the clock is read first.
  passer.left = Clock::now();
  tracee_.resume(thread);
}

void Checkpoint::skip_time(Clock::duration stopped) {
  for (auto& [thread, passer] : passers_) passer.left = std::min(passer.left + stopped, Clock::now());
}

void Checkpoint::cut_short() {
  is_cut_short_ = true;
  for (auto& [thread, search] : searches_) search.optimiser.cut_short();
}

void Checkpoint::announce(pid_t thread, Search& search) {
  if (!std::exchange(search.is_reported, true))
    say((is_separate_ ? fmt::format("thread {}: ", thread) : "") + search.optimiser.describe());
}

void Checkpoint::report(bool can_go_on) {
  cut_short();
  if (searches_.empty()) say("the program did not pass this place");
  for (auto& [thread, search] : searches_) announce(thread, search);
  if (hits_ == 1) say("it was passed only once; for a loop, name a line in its body");
  if (!can_go_on || searches_.empty()) return;
  if (has_locals_) say("locals and parameters are no longer set in each pass");
  if (!is_done_) say("no thread came by in time, so the values that were on trial stay in force");
}

void Checkpoint::say(const std::string& text) const {
  (void)std::fputs(fmt::format("sluice attach: {}: {}\n", place_.where, text).c_str(), stderr);
}

}  // namespace sluice::attach
