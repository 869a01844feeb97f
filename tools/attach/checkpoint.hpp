// One place in the program: it times the threads that pass, and gives them their values.
#pragma once

#include "tools/attach/loans.hpp"
#include "tools/attach/optimiser.hpp"

namespace sluice::attach {

/// A global must not change in the middle of a pass, which may read it twice. So before it does, the threads gather
/// here. Only those that have passed lately are waited for.
class Checkpoint {
 public:
  /// Plants the breakpoints.
  Checkpoint(const Place& place, std::vector<Site> sites, Tracee& tracee, Loans& loans);

  /// Returns false if the thread has stopped elsewhere.
  bool take_hit(pid_t thread);
  void note_end(pid_t thread);
  /// Does what depends on time alone.
  void poll();
  /// For as long as the program was stopped.
  void skip_time(std::chrono::steady_clock::duration stopped);

  void cut_short();
  /// Whether the breakpoints have nothing more to do.
  bool is_done() const { return is_done_; }
  bool is_gathering() const;
  /// Says what has not been said yet. `can_go_on` tells whether the program still runs.
  void report(bool can_go_on);

 private:
  using Clock = std::chrono::steady_clock;

  struct Search {
    Optimiser optimiser;
    bool is_reported = false;
  };

  struct Passer {
    Search* search = nullptr;
    const Site* held_at = nullptr;
    Clock::time_point left;
    unsigned round = 0;  // of the values that it left with
    std::size_t passes = 0;
    Clock::duration longest_pass{};
    bool is_given_up = false;  // in this pass, which may then have waited for the others
  };

  Search& search_for(pid_t thread, const Site& site);
  void time_pass(Passer& passer);
  bool is_expected(pid_t thread, const Passer& passer) const;
  void send_on(pid_t thread, Passer& passer);
  void announce(pid_t thread, Search& search);
  void say(const std::string& text) const;

  const Place& place_;
  std::vector<Site> sites_;
  Tracee& tracee_;
  Loans& loans_;
  bool has_globals_ = false;
  bool has_locals_ = false;
  bool is_separate_;
  std::map<pid_t, Search> searches_;  // by thread, or one for all under 0
  std::map<pid_t, Passer> passers_;
  std::set<std::pair<pid_t, Address>> seen_outside_;  // or sure to be, before they stop there again
  std::size_t hits_ = 0;
  unsigned written_round_ = 0;
  Clock::duration longest_pass_{};  // of those that were measured
  bool has_given_up_ = false;
  bool is_cut_short_ = false;
  bool is_done_ = false;
};

}  // namespace sluice::attach
