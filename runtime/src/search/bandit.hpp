// Chooses the cheapest of several alternatives, and keeps checking the others at a small share of the time.
//
// A loser is checked in a duel: it and the leader take turns until one is ahead beyond the noise. So what is
// compared is close in time, and a drifting load misleads little. The bandit's only clock is the leader's own
// work, so time in which there is no input does not count.
//
// Duels see only the usual elements. A leader whose time goes to rare ones is deposed, and its successor stays for
// as long as it is cheaper on average.
#pragma once

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "../support/threads.hpp"

namespace sluice::detail {

class Bandit {
 public:
  explicit Bandit(int leader) noexcept : leader_(leader) {}

  int leader() const noexcept { return leader_; }

  /// The alternative, of `count`, that should get the next batch or run.
  int choose(int count);

  /// An alternative has taken `busy` for so many elements.
  void observe(int arm, double elements, Nanoseconds busy);

 private:
  /// Times are in nanoseconds of the leader's work. A cost is the logarithm of an element's time.
  struct Arm {
    double busy = 0;  // these two have yet to make a sample
    double elements = 0;
    double due = 0;
    double last_duel = 0;
    double earned_wait = 0;  // by that duel
  };

  struct Duel {
    int challenger = 0;
    bool is_leaders_turn = false;
    int rounds = 0;
    double gains = 0;  // the sum of the leader's costs less the challenger's, and of their squares
    double squares = 0;
    double busy = 0;
  };

  struct Reign {
    double busy = 0;
    double elements = 0;
    double spikes = 0;                                  // the time of samples far above the usual
    std::optional<std::pair<int, double>> predecessor;  // and its cost on average, if it was deposed for those
  };

  bool ends_reign(double cost, double busy);
  void note_leader(double cost, double busy);
  void note_challenger(Duel& duel, double cost, double busy);
  void dismiss(Arm& loser, double gain, double busy);
  void crown(int winner, double cost, double busy);

  int leader_;
  std::vector<Arm> arms_;
  std::optional<Duel> duel_;
  Reign reign_;
  double patience_ = 100e6;  // with spikes
  double clock_ = 0;
  double last_busy_ = 0;            // of the leader's latest sample; 0 if it has none
  std::array<double, 3> recent_{};  // its last costs, the newest first
  double level_ = 0;                // its cost when the others were last compared with it
  double noise_ = 0.25;             // how much its cost varies from sample to sample
};

}  // namespace sluice::detail
