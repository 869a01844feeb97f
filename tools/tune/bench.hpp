// Runs binaries on one board, and checks their results against the baseline's.
#pragma once

#include <map>

#include "tools/search/statistics.hpp"
#include "tools/tune/energy.hpp"
#include "tools/tune/jobs.hpp"
#include "tools/tune/outputs.hpp"
#include "tools/tune/project.hpp"
#include "tools/tune/trial.hpp"

namespace sluice::tune {

struct Run {
  std::string fault;
  Figures figures{};

  double& figure(Objective objective) { return figures[static_cast<std::size_t>(objective)]; }
};

/// The figures of one candidate's runs.
struct Measurements {
  std::array<search::Samples, all_objectives.size()> samples{};

  /// Also gives the trial the medians so far, or the run's fault.
  void add(const Run& run, Trial& trial) {
    trial.fault = run.fault;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      samples[i].push_back(run.figures[i]);
      trial.figures[i] = run.fault.empty() ? search::median(samples[i]) : 0;
    }
  }
};

/// Ends the search, since there is nothing to compare candidates with.
[[noreturn]] void refuse_baseline(const Candidate& baseline, const std::string& what);

class Bench {
 public:
  Bench(const Project& project, const Project::Board& board, const Options& options, const Path& workspace);

  /// Gives the board what is in the project's `binary`, which has this digest.
  void deploy(const std::string& digest);
  bool has(const std::string& digest) const { return deployed_ == digest; }

  /// Runs what is deployed a few times. All later runs must agree with it. Fails if it does not work, or differs from
  /// itself.
  void take_baseline(const Candidate& baseline);
  /// From now on its figures are given as if measured on that one.
  void calibrate_to(const Bench& other);

  /// A run is a job, so that several boards can run at once. One that is slower than the baseline's by far is ended,
  /// unless it has more `patience`.
  Job begin_run(const Candidate& candidate, double patience);
  Run end_run(const std::string& fault);

  const std::set<Path>& written_files() const { return written_; }
  /// Of all that the baseline has printed and written.
  std::string digest() const;
  double seconds_for_a_run() const { return run_seconds_; }

 private:
  Run run_baseline(const Candidate& baseline);
  std::set<Path> find_written_files(const Candidate& baseline);
  void expect_files(const Candidate& baseline);

  const Project& project_;
  const Project::Board& board_;
  const Options& options_;
  Path workspace_;
  Path own_folder_;
  std::string deployed_;
  std::optional<EnergyMeter> meter_;
  std::map<Path, std::string> expected_;  // the hash of each stream that must not change
  std::set<Objective> own_figures_;       // which the command has printed, and so must in each run
  std::set<Path> written_;
  std::optional<OutputFiles> files_;
  Trial baseline_;
  Figures scales_{1, 1, 1, 1};
  double run_seconds_ = no_limit;
};

}  // namespace sluice::tune
