#include "tools/tune/evolution.hpp"

#include "tools/search/settings.hpp"
#include "tools/tune/winner.hpp"

namespace sluice::tune {
namespace {

constexpr std::size_t least_runs = 3;
constexpr std::size_t most_runs = 15;
constexpr double least_seconds = 0.25;  // a short program gets more runs

/// Gives each trial the medians of a few runs, on the board of its number.
void measure(llvm::ArrayRef<Trial*> trials, Lab& lab, const Options& options) {
  const bool is_timed = options.wants(Objective::time) || options.wants(Objective::energy);
  const std::size_t wanted = options.objectives == std::vector{Objective::size} ? 1 : least_runs;
  std::vector<Measurements> measured(trials.size());
  const Stopwatch watch;
  for (std::size_t round = 0; round < wanted || (is_timed && round < most_runs && watch.seconds() < least_seconds);
       ++round) {
    std::vector<const Candidate*> running;
    for (const Trial* trial : trials) running.push_back(trial->fault.empty() ? &trial->candidate : nullptr);
    for (const auto& [board, run] : llvm::enumerate(lab.run_all(running))) {
      if (running[board] != nullptr) measured[board].add(run, *trials[board]);
    }
  }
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

  /// Builds a batch of those that come next, unless it has, and measures as many of them as there are boards.
  void try_out(const Candidate& candidate) {
    if (!llvm::is_contained(built_, candidate)) build_upcoming();
    std::deque<Trial> trials;
    std::vector<Trial*> unknown;
    for (const Candidate& each : built_) {
      if (journal_.find(each) != nullptr || unknown.size() == lab_.project().boards.size()) continue;
      Trial trial{each, "", lab_.build(each).binary.digest};
      const auto is_twin = [&](const Trial* other) {
        return other->digest == trial.digest && other->candidate.settings == each.settings;
      };
      if (!trial.digest.empty() && llvm::any_of(unknown, is_twin)) continue;  // the journal will have that next time
      const Trial* const twin = trial.digest.empty() ? nullptr : journal_.find_twin(trial);
      trials.push_back(twin != nullptr ? *twin : trial);
      trials.back().candidate = each;
      if (twin == nullptr) unknown.push_back(&trials.back());
    }
    if (!unknown.empty()) measure(unknown, lab_, options_);
    for (Trial& trial : trials) {
      if (journal_.trials().empty() && !trial.fault.empty())
        throw tools::Failure(tools::Status::program_error, "with -O2, a further run of the program " + trial.fault);
      trial.generation = search_.generation();
      trial.spent = spent();
      journal_.add(std::move(trial));
    }
  }

  void build_upcoming() {
    const std::size_t batch = std::max(lab_.project().builds_at_once, lab_.project().boards.size());
    built_.clear();
    for (const search::Point& point : search_.upcoming()) {
      const Candidate next = candidate_at(space_.choices, point);
      if (built_.size() < batch && journal_.find(next) == nullptr && !llvm::is_contained(built_, next))
        built_.push_back(next);
    }
    lab_.build_all(built_);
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
                      (std::max(least_runs * lab.seconds_for_a_run(), least_seconds) /
                       static_cast<double>(lab.project().boards.size()));
  const double trials = options.budget / each;
  search::Breeding breeding{trials < 1000 ? 2U : 4U,
                            static_cast<std::size_t>(std::clamp(std::sqrt(trials) / 2, 4.0, 24.0)), options.seed};
  if (options.search) search::read_breeding(*options.search, breeding);
  return breeding;
}

void evolve(const Options& options, const Space& space, Lab& lab, Journal& journal, Progress& progress,
            const Stopwatch& watch) {
  Evolution(options, space, lab, journal, watch).run(progress);
}

}  // namespace sluice::tune
