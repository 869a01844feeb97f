// Builds candidates and runs them. It does one or the other, so no build disturbs a measurement.
#pragma once

#include <deque>

#include "tools/tune/binary.hpp"
#include "tools/tune/jobs.hpp"
#include "tools/tune/project.hpp"

namespace sluice::tune {

struct Build {
  std::string fault;  // empty if all went well
  Binary binary;
};

struct Run {
  std::string fault;
  double seconds = 0;
  double kibibytes = 0;
};

class Lab {
 public:
  Lab(const Project& project, Path workspace);
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;
  /// Unless a winner was left there, the project gets back the binary that it had.
  ~Lab();

  /// Builds and runs the candidate that all others must agree with. Fails if it does not work, or differs from itself.
  void take_baseline(const Candidate& baseline, bool compares_output);

  /// Builds those that are not at hand, side by side if the project allows.
  void build_all(const std::vector<Candidate>& candidates);
  const Build& build(const Candidate& candidate);
  /// A slower run than the baseline's by far is ended, unless it has more `patience`.
  Run run(const Candidate& candidate, double patience = 1);
  void leave_in_place(const Candidate& winner);

  const Project& project() const { return project_; }
  const Path& workspace() const { return workspace_; }
  /// Tells one program, with its arguments and its output, from another.
  const std::string& identity() const { return identity_; }
  double seconds_for_a_build() const { return build_seconds_; }
  double seconds_for_a_run() const { return run_seconds_; }

 private:
  /// Puts its binary where the project runs it.
  void install(const Candidate& candidate);
  bool is_at_hand(const Words& flags) const;
  Build keep(const Path& product);
  Path stored(const Binary& binary) const { return workspace_ / ("binary " + binary.digest); }

  const Project& project_;
  Path workspace_;
  std::map<Words, Build> builds_;
  std::deque<Path> stored_;
  std::string installed_;
  std::map<Path, std::string> expected_;  // the hash of each output that must not change
  std::string identity_;
  bool has_winner_ = false;
  double build_seconds_ = no_limit;
  double run_seconds_ = no_limit;
};

}  // namespace sluice::tune
