#include "tools/profile/sampling.hpp"

#include "tools/profile/statistics.hpp"
#include "tools/support/stopwatch.hpp"

namespace sluice::profile {
namespace {

using Status = BlockResult::Status;

constexpr double usual_timeout = 2;
// No variance tells of a way through the code that no sample has taken. While samples are cheap, more are drawn.
constexpr std::uint64_t samples_for_rare_ways = 1000;
constexpr double share_for_rare_ways = 0.2;  // of the budget
constexpr std::size_t most_failures_shown = 5;
constexpr std::uint64_t most_endless_samples = 3;

void mark_hot_core(Results& results) {
  std::vector<BlockResult*> blocks;
  double total = 0;
  for (FunctionResult& function : results.functions) {
    for_each_block(function, [&](const analysis::SourceBlock& /*block*/, BlockResult& each) {
      blocks.push_back(&each);
      total += each.mean;
    });
  }
  std::ranges::sort(blocks, std::greater(), &BlockResult::mean);
  double covered = 0;
  double coolest = 0;
  for (BlockResult* block : blocks) {
    if (block->mean == 0 || (covered >= core_share * total && block->mean < coolest)) break;  // equals stay together
    block->is_hot = true;
    covered += coolest = block->mean;
  }
}

class Sampler {
 public:
  Sampler(const Subject& subject, const Instrumented& program, const Options& options)
      : subject_(subject), program_(program), options_(options), quantile_(normal_quantile(options.confidence)) {
    for (const Function& function : subject.functions) tallies_.emplace_back(function.blocks.size());
    results_.counters = program.counters;
    results_.has_converged = false;
  }

  std::optional<Results> run() {
    Runner runner(program_.executable, program_.counters, options_);
    const double timeout = options_.timeout.value_or(options_.runs_program ? options_.budget : usual_timeout);
    const tools::Stopwatch watch;
    for (std::uint64_t number = 1; number <= options_.most_samples && goes_on(watch.seconds()); ++number) {
      const Outcome outcome = runner.run(number, timeout);
      if (outcome.fault.empty() && !outcome.has_ended_alone && !options_.counts_all && !options_.always_derives)
        return std::nullopt;
      outcome.fault.empty() ? count(runner.counters()) : note_failure({number, outcome});
      if (outcome.exit_status != 0 && !results_.first_with_status) results_.first_with_status = {number, outcome};
    }
    for (const auto& [function, tallies] : llvm::zip(subject_.functions, tallies_)) {
      const bool has_run = tallies[0].mean() > 0;
      if (function.calls || (has_run && !options_.runs_program))
        results_.functions.push_back(sum_up(function, tallies));
    }
    mark_hot_core(results_);
    return results_;
  }

 private:
  bool goes_on(double seconds) const {
    const bool seeks_rare_ways = !options_.runs_program && results_.samples < samples_for_rare_ways &&
                                 seconds < share_for_rare_ways * options_.budget;
    return (!results_.has_converged || seeks_rare_ways) && seconds < options_.budget &&
           endless_samples_ < most_endless_samples && (results_.samples > 0 || results_.failures < least_samples);
  }

  void note_failure(FailedSample failure) {
    ++results_.failures;
    endless_samples_ += failure.outcome.is_endless ? 1 : 0;
    if (results_.first_failures.size() < most_failures_shown) results_.first_failures.push_back(std::move(failure));
  }

  void count(llvm::ArrayRef<std::uint64_t> counters) {
    ++results_.samples;
    results_.has_converged = true;
    for (auto&& [function, plan, tallies] : llvm::zip(subject_.functions, program_.plans, tallies_)) {
      const std::vector<std::int64_t> runs = plan.derive(counters.take_front(plan.counted().size()));
      counters = counters.drop_front(plan.counted().size());
      for (auto&& [block, tally, count] : llvm::zip(function.blocks, tallies, runs)) {
        tally.add(static_cast<double>(count));
        const bool is_shown = !block.pieces.empty() && (function.calls || !options_.runs_program);
        if (is_shown && !tally.has_converged(quantile_, options_.accuracy)) results_.has_converged = false;
      }
    }
  }

  FunctionResult sum_up(const Function& function, const std::vector<Tally>& tallies) const {
    FunctionResult result{&function, {}};
    for (const Tally& tally : tallies) {
      Status status = tally.has_converged(quantile_, options_.accuracy) ? Status::converged : Status::not_converged;
      if (tally.mean() == 0) status = Status::never_reached;
      result.blocks.push_back({tally.mean(), tally.interval(quantile_), tally.has_varied(),
                               tally.samples_needed(quantile_, options_.accuracy), status});
    }
    return result;
  }

  const Subject& subject_;
  const Instrumented& program_;
  const Options& options_;
  double quantile_;
  std::vector<std::vector<Tally>> tallies_;
  std::uint64_t endless_samples_ = 0;
  Results results_;
};

}  // namespace

std::optional<Results> sample(const Subject& subject, const Instrumented& program, const Options& options) {
  return Sampler(subject, program, options).run();
}

Results estimate(const Subject& subject) {
  Results results;
  for (const Function& function : subject.functions) {
    if (!function.calls || !function.has_estimates) continue;
    FunctionResult& result = results.functions.emplace_back(FunctionResult{&function, {}});
    for (const double runs : function.estimates) result.blocks.push_back({runs * *function.calls});
  }
  mark_hot_core(results);
  return results;
}

}  // namespace sluice::profile
