#include "tools/tune/winner.hpp"

#include <set>

namespace sluice::tune {
namespace {

constexpr std::size_t most_finalists = 3;
constexpr std::size_t rounds_among_finalists = 5;
constexpr std::size_t rounds_against_rivals = 11;

/// On a noisy machine each race goes on for up to this share of the budget, until its intervals are that narrow.
constexpr double share_for_more_rounds = 0.08;
constexpr double narrow = 0.01;

struct Entrant {
  Trial trial;
  Measurements measured = {};
};

/// The first entrant's gain over another.
search::Gain gain_of_first(const std::vector<Entrant>& entrants, const Entrant& other, Objective objective) {
  const auto index = static_cast<std::size_t>(objective);
  const bool is_measured =
      entrants[0].trial.fault.empty() && other.trial.fault.empty() && other.trial.figures[index] > 0;
  return is_measured ? search::gain_over(entrants[0].measured.samples[index], other.measured.samples[index])
                     : search::Gain();
}

/// They take turns, each round starting with another, so that a drift in the machine's speed meets them alike.
std::vector<Entrant> race(const std::vector<Candidate>& candidates, std::size_t rounds, Lab& lab,
                          const Options& options) {
  lab.build_all(candidates);
  std::vector<Entrant> entrants;
  entrants.reserve(candidates.size());
  for (const Candidate& each : candidates) entrants.push_back({{each, "", lab.build(each).binary.digest}});
  const Stopwatch watch;
  const auto is_unsettled = [&](const Entrant& other) {
    return watch.seconds() < share_for_more_rounds * options.budget &&
           gain_of_first(entrants, other, options.objectives[0]).noise > narrow;
  };
  for (std::size_t round = 0; round < rounds || llvm::any_of(entrants, is_unsettled); ++round) {
    for (std::size_t turn = 0; turn < entrants.size(); ++turn) {
      Entrant& entrant = entrants[(turn + round) % entrants.size()];
      if (entrant.trial.fault.empty()) entrant.measured.add(lab.run(entrant.trial.candidate), entrant.trial);
    }
  }
  return entrants;
}

/// The best few that differ, the best first.
std::vector<Candidate> finalists(std::vector<Trial> trials, Lab& lab, const Options& options) {
  const std::vector<Objective>& objectives = options.objectives;
  const auto by_costs = [&](const Trial& trial) { return std::pair(!trial.fault.empty(), trial.costs(objectives)); };
  std::ranges::stable_sort(trials, {}, by_costs);
  std::vector<Candidate> best;
  std::set<std::pair<std::string, std::string>> seen;
  for (const Trial& trial : trials) {
    const bool is_new = seen.emplace(trial.digest, trial.candidate.config_file()).second;
    if (is_new && trial.fault.empty() && best.size() < most_finalists) best.push_back(trial.candidate);
  }
  if (objectives[0] == Objective::size || best.size() < 2) return best;
  trials.clear();
  // Pairs of runs tell more than medians do, where the machine has fast and slow spells.
  const std::vector<Entrant> entrants = race(best, rounds_among_finalists, lab, options);
  for (const Entrant& entrant : entrants) {
    Trial& trial = trials.emplace_back(entrant.trial);
    if (!entrants[0].trial.fault.empty()) continue;
    trial.figures[static_cast<std::size_t>(objectives[0])] = gain_of_first(entrants, entrant, objectives[0]).share;
  }
  std::ranges::stable_sort(trials, {}, by_costs);
  for (const auto& [candidate, trial] : llvm::zip(best, trials)) candidate = trial.candidate;
  return best;
}

/// Flags can stand in for each other. So if those that do nothing alone cannot go together, they go one by one.
Candidate without_idle_flags(const Candidate& whole, Lab& lab) {
  const std::string digest = lab.build(whole).binary.digest;
  const auto is_same = [&](const Candidate& other) { return lab.build(other).binary.digest == digest; };
  std::vector<Candidate> lacking_one;
  for (std::size_t index = 1; index < whole.options.size(); ++index) lacking_one.push_back(whole.without(index));
  lab.build_all(lacking_one);
  search::Indices idle;
  for (std::size_t index = lacking_one.size(); index > 0; --index) {
    if (is_same(lacking_one[index - 1])) idle.push_back(index);
  }
  Candidate rest = whole;
  for (const std::size_t index : idle) rest = rest.without(index);
  if (is_same(rest)) return rest;
  rest = whole;
  for (const std::size_t index : idle) {
    if (is_same(rest.without(index))) rest = rest.without(index);
  }
  return rest;
}

/// 1 if the winner is ahead in the first objective that tells the two apart, -1 if it is behind, else 0.
int standing(const Rival& rival, const std::vector<Objective>& objectives) {
  for (const Objective objective : objectives) {
    if (rival.gain(objective).is_real()) return 1;
    if (rival.gain(objective).is_loss()) return -1;
  }
  return 0;
}

std::string describe_gain(const Rival& rival, Objective objective) {
  if (rival.is_same) return "the same binary as " + rival.trial.candidate.options[0][0];
  const search::Gain& gain = rival.gain(objective);
  const std::string theirs =
      fmt::format("{} ({})", rival.trial.candidate.options[0][0], spell(objective, rival.trial.cost(objective)));
  const std::string noise = gain.is_exact ? "" : fmt::format(" ± {:.1f}", 100 * gain.noise);
  const std::string amount = fmt::format("{:.1f}{}%", 100 * std::abs(gain.share), noise);
  if (gain.is_real()) return fmt::format("{} less than {}", amount, theirs);
  if (gain.is_loss()) return fmt::format("{} more than {}", amount, theirs);
  if (gain.is_exact) return "the same as " + theirs;
  return fmt::format("within the noise of {}: {} {}", theirs, amount, gain.share >= 0 ? "less" : "more");
}

}  // namespace

Verdict confirm(const std::vector<Trial>& trials, Lab& lab, const Options& options) {
  const std::vector<Objective>& objectives = options.objectives;
  const std::size_t rounds = objectives == std::vector{Objective::size} ? 2 : rounds_against_rivals;
  std::vector<Candidate> candidates = finalists(trials, lab, options);
  candidates.insert(candidates.end(), {at_level("-O3"), at_level("-O2")});
  for (bool prefers_o3 = false; const Candidate& candidate : candidates) {
    if (prefers_o3 && &candidate < &candidates.end()[-2]) continue;
    const std::vector<Entrant> entrants =
        race({candidate, at_level("-O2"), at_level("-O3"), at_level("-Os")}, rounds, lab, options);
    if (!entrants[0].trial.fault.empty() || !entrants[1].trial.fault.empty()) continue;
    Verdict verdict{entrants[0].trial, {}};
    for (const Entrant& other : llvm::drop_begin(entrants)) {
      if (!other.trial.fault.empty()) continue;
      Rival& rival = verdict.rivals.emplace_back(Rival{other.trial});
      rival.is_same = other.trial.digest == verdict.winner.digest && candidate.settings.empty();
      for (std::size_t i = 0; i < rival.gains.size() && !rival.is_same; ++i)
        rival.gains[i] = gain_of_first(entrants, other, all_objectives[i]);
      rival.gains[static_cast<std::size_t>(Objective::size)].is_exact = true;
    }
    // Where -O3 proves better than the one that the search liked, it is the next to be checked.
    if (!prefers_o3 && entrants[2].trial.fault.empty() && standing(verdict.rivals[1], objectives) < 0 &&
        &candidate != &candidates.back()) {
      prefers_o3 = true;
      continue;
    }
    verdict.has_gain = standing(verdict.rivals[0], objectives) > 0;
    if (verdict.has_gain) verdict.winner.candidate = without_idle_flags(candidate, lab);
    verdict.removed_flags = candidate.options.size() - verdict.winner.candidate.options.size();
    return verdict;
  }
  throw tools::Failure(tools::Status::program_error,
                       "even with -O2 the program now fails, or gives another result; it is not repeatable");
}

double seconds_to_confirm(const Candidate& winner, const Lab& lab) {
  const std::size_t batches = 1 + (winner.options.size() / lab.project().builds_at_once);
  constexpr std::size_t runs = (most_finalists * rounds_among_finalists) + (4 * rounds_against_rivals);
  return (static_cast<double>(batches) * lab.seconds_for_a_build()) + (runs * lab.seconds_for_a_run());
}

Words describe(const Verdict& verdict, const std::vector<Objective>& objectives) {
  Words lines;
  for (const Objective objective : objectives) {
    std::string& line =
        lines.emplace_back(fmt::format("{}: {}", name_of(objective), spell(objective, verdict.winner.cost(objective))));
    for (const Rival& rival : verdict.rivals) line += ", " + describe_gain(rival, objective);
  }
  for (const char* level : {"-O3", "-Os"}) {
    if (llvm::none_of(verdict.rivals, [&](const Rival& each) { return each.trial.candidate == at_level(level); }))
      lines.push_back(fmt::format("With {} the program fails, or gives another result.", level));
  }
  if (!verdict.has_gain) lines.emplace_back("The winner gains nothing beyond noise, so best.flags keeps -O2.");
  if (verdict.removed_flags > 0)
    lines.push_back(fmt::format("Flags that did not change the binary were removed: {}.", verdict.removed_flags));
  return lines;
}

}  // namespace sluice::tune
