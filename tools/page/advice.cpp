#include "tools/page/advice.hpp"

#include "tools/page/quantities.hpp"

namespace sluice::page {
namespace {

using tools::RunReport;

constexpr double shortest_telling_run = 0.05;  // in seconds
constexpr double least_limiting_load = 0.5;
constexpr double least_full_use = 0.85;  // of the cores

/// A `+` is named after the first filter inside it.
const RunReport::Parameter* replicas_of(const RunReport& report, const RunReport::Stage& stage) {
  const std::string name = stage.inlined_into.value_or(stage.name) + ".replicas";
  const auto found = std::ranges::find(report.parameters, name, &RunReport::Parameter::name);
  return found != report.parameters.end() ? &*found : nullptr;
}

std::string advise_on_replicas(const RunReport& report, const RunReport::Stage& stage) {
  const RunReport::Parameter* const replicas = replicas_of(report, stage);
  if (replicas != nullptr && replicas->is_pinned)
    return fmt::format("'{}' is pinned to {}. Leave it to the tuner, or pin more.", replicas->name, replicas->value);
  if (!stage.ranks.empty())
    return "It runs on several ranks already. More will help while those are busy, and rank 0 keeps up with them.";
  if (replicas != nullptr && stage.load.replicas > 1) {
    return fmt::format(
        "It is replicated already. If it mostly waits for a disk or a network, pin more instances: "
        "SLUICE_SET='{}={}'.",
        replicas->name, 8 * report.cores);
  }
  if (stage.load.replicas > 1)
    return "It has several instances already. If a ':[n]' fixes their number, try '+' instead.";
  if (replicas != nullptr)
    return "It has a '+' but ran as one instance. 'sluice check' warns if it keeps state, and 'sluice params' says "
           "why.";
  if (!stage.before && !stage.after)
    return "It has no neighbour, so see whether its work can be cut into more tasks or stages.";
  if (!stage.before) {
    return "It comes first in its graph. If it is a source, have it push raw input, and move the parsing into a stage "
           "with '+'.";
  }
  return "It runs as one instance. If it keeps no state, add '+'; if its state is per key, split by that with '=>%'; "
         "else move the work that needs no state into a stage of its own. 'sluice graph FILES --report' tells which.";
}

}  // namespace

std::vector<std::string> advise(const RunReport& report, const RunReport::Stage& bottleneck) {
  std::vector<std::string> advice;
  if (report.seconds < shortest_telling_run)
    advice.push_back(fmt::format("The run took {}, which says little. Try a larger input.", duration(report.seconds)));
  if (bottleneck.load.share < least_limiting_load) {
    advice.emplace_back(
        "No stage is busy even half of the time, so the run waits for something else: input, a lock, or "
        "other programs on these cores. SLUICE_TRACE=trace.json shows when.");
  }
  const auto shares_its_loop = [&](const RunReport::Stage& each) { return each.inlined_into == bottleneck.name; };
  if (bottleneck.inlined_into || llvm::any_of(report.stages, shares_its_loop)) {
    advice.emplace_back(
        "It shares one loop with its neighbours, so its part of the time is an estimate. To time each "
        "stage by itself, run with SLUICE_SET='*.mode=parallel'.");
  }
  double busy = 0;
  for (const RunReport::Stage& stage : report.stages) busy += stage.load.busy_seconds;
  int cores = report.ranks.empty() ? report.cores : 0;
  for (const RunReport::Rank& rank : report.ranks) cores += rank.threads;
  if (busy >= least_full_use * cores * report.seconds) {
    advice.emplace_back(
        "Busy time adds up to that of all the cores. Unless the stages mostly wait for a disk or a network, only "
        "less work or more cores will help.");
  }
  advice.push_back(advise_on_replicas(report, bottleneck));
  advice.emplace_back("To make it cheaper, 'sluice profile FILES --function NAME --' counts how often its blocks run.");
  return advice;
}

}  // namespace sluice::page
