#include "tools/tune/evolution.hpp"

#include "tools/search/statistics.hpp"
#include "tools/tune/winner.hpp"

namespace sluice::tune {
namespace {

constexpr std::size_t least_runs = 3;
constexpr std::size_t most_runs = 15;
constexpr double least_seconds = 0.25;  // a short program gets more runs

/// The medians of a few runs.
Trial measure(const Candidate& candidate, Lab& lab, const Options& options) {
  const Binary binary = lab.build(candidate).binary;
  const bool is_timed = llvm::is_contained(options.objectives, Objective::time);
  const std::size_t wanted = options.objectives == std::vector{Objective::size} ? 1 : least_runs;
  search::Samples seconds;
  search::Samples kibibytes;
  for (const Stopwatch watch;
       seconds.size() < wanted || (is_timed && seconds.size() < most_runs && watch.seconds() < least_seconds);) {
    const Run run = lab.run(candidate);
    if (!run.fault.empty()) return {candidate, run.fault, binary.digest};
    seconds.push_back(run.seconds);
    kibibytes.push_back(run.kibibytes);
  }
  return {candidate,
          "",
          binary.digest,
          {search::median(seconds), static_cast<double>(binary.size), search::median(kibibytes)}};
}

class Evolution {
 public:
  Evolution(const Options& options, const Space& space, Lab& lab, Journal& journal, const Stopwatch& watch)
      : options_(options),
        space_(space),
        lab_(lab),
        journal_(journal),
        watch_(watch),
        search_(space.genes(), journal.breeding(), space.founders),
        spent_before_(journal.trials().empty() ? 0 : journal.trials().back().spent) {}

  void run(Progress& progress) {
    while (!search_.is_over()) {
      const Candidate candidate = candidate_at(space_.choices, search_.ask());
      if (journal_.find(candidate) == nullptr) {
        if (!has_time_for(candidate)) return;
        try_out(candidate);
        progress.show(spent() / options_.budget, status());
      }
      search_.tell_costs(journal_.find(candidate)->costs(options_.objectives));
    }
  }

 private:
  double spent() const { return spent_before_ + watch_.seconds(); }
  Trial best() const { return front_of(journal_.trials(), options_.objectives).at(0); }

  /// Whatever the budget, the founders get their turn, and no build is wasted.
  bool has_time_for(const Candidate& candidate) const {
    if (journal_.trials().size() <= space_.founders.size() || llvm::is_contained(built_, candidate)) return true;
    return spent() + std::min(seconds_to_confirm(best().candidate, lab_), options_.budget / 2) < options_.budget;
  }

  void try_out(const Candidate& candidate) {
    if (!llvm::is_contained(built_, candidate)) {
      built_.clear();
      for (const search::Point& point : search_.upcoming()) {
        const Candidate next = candidate_at(space_.choices, point);
        if (built_.size() < lab_.project().builds_at_once && journal_.find(next) == nullptr) built_.push_back(next);
      }
      lab_.build_all(built_);
    }
    Trial trial{candidate, "", lab_.build(candidate).binary.digest};
    const Trial* const twin = trial.digest.empty() ? nullptr : journal_.find_twin(trial);
    trial = twin != nullptr ? *twin : measure(candidate, lab_, options_);
    if (journal_.trials().empty() && !trial.fault.empty())
      throw tools::Failure(tools::Status::program_error, "with -O2, a further run of the program " + trial.fault);
    trial.candidate = candidate;
    trial.generation = search_.generation();
    trial.spent = spent();
    journal_.add(std::move(trial));
  }

  std::string status() const {
    const Objective objective = options_.objectives[0];
    const double least = best().cost(objective);
    return fmt::format("{:.0f}/{:.0f} s, {} trials, best {} ({:+.1f}%)", spent(), options_.budget,
                       journal_.trials().size(), spell(objective, least),
                       100 * ((least / journal_.trials()[0].cost(objective)) - 1));
  }

  const Options& options_;
  const Space& space_;
  Lab& lab_;
  Journal& journal_;
  const Stopwatch& watch_;
  search::Spea2 search_;
  double spent_before_;
  std::vector<Candidate> built_;  // the latest batch
};

}  // namespace

search::Breeding breeding_for(const Options& options, const Lab& lab) {
  const double each = (lab.seconds_for_a_build() / static_cast<double>(lab.project().builds_at_once)) +
                      std::max(least_runs * lab.seconds_for_a_run(), least_seconds);
  const double trials = options.budget / each;
  return {trials < 1000 ? 2U : 4U, static_cast<std::size_t>(std::clamp(std::sqrt(trials) / 2, 4.0, 24.0)),
          options.seed};
}

void evolve(const Options& options, const Space& space, Lab& lab, Journal& journal, Progress& progress,
            const Stopwatch& watch) {
  Evolution(options, space, lab, journal, watch).run(progress);
}

}  // namespace sluice::tune
