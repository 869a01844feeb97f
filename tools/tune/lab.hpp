// Builds candidates and runs them. It does one or the other, so no build disturbs a measurement.
#pragma once

#include <deque>

#include "tools/tune/bench.hpp"
#include "tools/tune/binary.hpp"

namespace sluice::tune {

struct Build {
  std::string fault;  // empty if all went well
  Binary binary;
};

class Lab {
 public:
  Lab(const Project& project, const Options& options, Path workspace);
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;
  /// Unless a winner was left there, the project gets back the binary that it had.
  ~Lab();

  /// Builds and runs the candidate that all others must agree with. Fails if it does not work, or differs from itself.
  void take_baseline(const Candidate& baseline);

  /// Builds those that are not at hand, side by side if the project allows.
  void build_all(const std::vector<Candidate>& candidates);
  const Build& build(const Candidate& candidate);
  /// Runs each on the board of its number, all at once. A board with a null pointer rests.
  std::vector<Run> run_all(const std::vector<const Candidate*>& candidates, double patience = 1);
  /// On the first board.
  Run run(const Candidate& candidate, double patience = 1) { return run_all({&candidate}, patience)[0]; }
  void leave_in_place(const Candidate& winner);

  const Project& project() const { return project_; }
  const Path& workspace() const { return workspace_; }
  /// Tells one program, with its arguments and its output, from another.
  const std::string& identity() const { return identity_; }
  double seconds_for_a_build() const { return build_seconds_; }
  double seconds_for_a_run() const { return benches_[0].seconds_for_a_run(); }

 private:
  /// Puts its binary where the project runs it.
  void install(const Candidate& candidate);
  void deploy(const Candidate& candidate, Bench& bench);
  void require_same_sources(const Candidate& baseline);
  /// Each by the builder of its number.
  std::vector<Build> build_batch(llvm::ArrayRef<Words> batch);
  bool is_at_hand(const Words& flags) const;
  Build keep(const Path& product);
  Path stored(const Binary& binary) const { return workspace_ / ("binary " + binary.digest); }

  const Project& project_;
  Path workspace_;
  std::map<Words, Build> builds_;
  std::deque<Path> stored_;
  std::string installed_;
  std::deque<Bench> benches_;
  std::string identity_;
  bool has_winner_ = false;
  double build_seconds_ = no_limit;
};

}  // namespace sluice::tune
