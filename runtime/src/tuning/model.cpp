#include "model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "grain.hpp"

namespace sluice::detail {
namespace {

constexpr double retention = 0.75;

/// In nanoseconds. An action below this costs less than passing its element to another core.
constexpr double handover_cost = static_cast<double>(fused_action_time.count());

/// Up to this much of a batch's time may have gone to the clock and to cold caches.
constexpr double batch_overhead = 1000;

/// Spare replicas absorb bursts and uneven actions.
constexpr double headroom = 2;
constexpr double least_headroom = 1.4;  // half way, so that noise changes nothing
constexpr double uneven = 0.2;
constexpr double patience_with_idle_replicas = 200e6;

double nanoseconds_in(Nanoseconds time) { return static_cast<double>(time.count()); }

/// Whether the sources take the time, and not by computing.
bool waits_for_source(double sources, double others, double cpu) { return sources > others && cpu < sources / 2; }

}  // namespace

void Model::Load::add(const Work& fresh) {
  latest = nanoseconds_in(fresh.busy);
  busy = (busy * retention) + latest;
  unfinished = {unfinished.busy + fresh.busy, fresh.elements, fresh.batches};
  if (fresh.elements == 0) return;
  samples = {std::exchange(unfinished, {}), samples[0], samples[1]};
  if (samples[1].elements == 0) return;
  const auto cost_in = [](const Work& work) {
    return (nanoseconds_in(work.busy) + 1) / static_cast<double>(work.elements);
  };
  unevenness += (std::min(std::abs(std::log(cost_in(samples[0]) / cost_in(samples[1]))), 1.0) - unevenness) / 16;
}

double Model::Load::least_cost(double overhead) const {
  double least = HUGE_VAL;
  for (const Work& sample : samples) {
    const double time = nanoseconds_in(sample.busy) - (overhead * static_cast<double>(sample.batches));
    if (sample.elements > 0) least = std::min(least, std::max(time, 1.0) / static_cast<double>(sample.elements));
  }
  return least;
}

double Model::Load::newest_cost() const {
  return std::max(nanoseconds_in(unfinished.busy),
                  nanoseconds_in(samples[0].busy) / static_cast<double>(samples[0].elements));
}

Nanoseconds Model::update(Nanoseconds elapsed, Nanoseconds cpu) {
  cpu_ = (cpu_ * retention) + nanoseconds_in(cpu);
  elapsed_ = (elapsed_ * retention) + nanoseconds_in(elapsed);
  Knob& threads = catalogue_.threads();
  double sources = 0;
  double others = 0;
  for (StatementRecord& statement : catalogue_.statements()) {
    if (!take_in(statement)) continue;
    tune(statement, nanoseconds_in(elapsed));
    const Bounds bounds = bounds_of(statement, &Load::latest);
    sources = std::max(sources, bounds.sources);
    others = std::max({others, bounds.serial, bounds.replicas});
  }
  // Blocked threads do not count against the limit, so one for each core is always right when they are all busy.
  if (threads.best() < catalogue_.cores() && cpu_ > 0.8 * threads.best() * elapsed_) threads.set(catalogue_.cores());

  if (!waits_for_source(sources, others, nanoseconds_in(cpu))) return {};
  return std::min(elapsed, Nanoseconds(std::llround(sources - others)));
}

/// Returns whether the statement has done anything.
bool Model::take_in(StatementRecord& statement) {
  const auto has_news = [&](const StageRecord& stage) {
    return stage.copies.load(std::memory_order_relaxed) > 0 && stage.meter.read().busy != loads_[&stage].seen.busy;
  };
  if (std::ranges::none_of(statement.stages, has_news)) return false;
  Work first_inside;  // a `+` takes the elements of the call that follows it in the list
  for (std::size_t i = statement.stages.size(); i > 0; --i) {
    const StageRecord& stage = statement.stages[i - 1];
    Load& load = loads_[&stage];
    const Work total = stage.meter.read();
    const Work fresh = total - std::exchange(load.seen, total);
    if (stage.is_call()) first_inside = fresh;
    load.add({fresh.busy, first_inside.elements, first_inside.batches});
  }
  return true;
}

Model::Bounds Model::bounds_of(StatementRecord& statement, double Load::* time) {
  Bounds bounds;
  for (const StageRecord& stage : statement.stages) {
    const double busy = loads_[&stage].*time;
    const double each = busy / std::max(1, stage.copies.load());
    if (stage.varies) bounds.replicas = std::max(bounds.replicas, each / stage.replicas->value());
    if (!stage.is_call()) continue;
    bounds.total += busy;
    double& busiest = stage.has_input ? bounds.serial : bounds.sources;
    if (stage.group == nullptr) busiest = std::max(busiest, each);
  }
  // A replicated filter may leave its work to a statement of its own, whose calls are not in this list.
  for (const StageRecord& stage : statement.stages) {
    if (stage.varies) bounds.total = std::max(bounds.total, loads_[&stage].*time);
  }
  return bounds;
}

/// More replicas than threads only cut the batches short, unless actions block or keep each other waiting.
int Model::most_useful_replicas(StatementRecord& statement, const StageRecord& group, double busy) {
  Load& load = loads_[&group];
  load.waiting += (std::max(0.0, 1 - (cpu_ / std::max(busy, 1.0))) - load.waiting) / 16;
  const auto is_uneven = [&](const StageRecord& stage) {
    return stage.group == &group && loads_[&stage].busy > load.busy / 4 && loads_[&stage].unevenness > uneven;
  };
  const int lanes = std::max(group.replicas->range().most, group.lanes.load());  // a configuration may give more
  const bool uses_spares = load.waiting > 0.1 || std::ranges::any_of(statement.stages, is_uneven);
  const int threads = catalogue_.threads().value();
  // While the cores are full, a further replica could only take one from a statement that another is waiting for.
  const bool are_cores_full = cpu_ > 0.9 * threads * elapsed_;
  if (uses_spares && !are_cores_full) return lanes;
  return std::min(uses_spares ? std::max(threads, group.replicas->value()) : threads, lanes);
}

/// If all stages are cheap enough to fuse, one core would run them. Returns where a second should take over, if the
/// stages on each side together cost more than the hand-over adds to them.
const StageRecord* Model::find_cut(StatementRecord& statement) {
  std::vector<std::pair<const StageRecord*, double>> costs;
  double sources = 0;
  double behind = 0;
  for (const StageRecord& stage : statement.stages) {
    const Load& load = loads_[&stage];
    if (!stage.is_call()) continue;
    if (!stage.has_input) {
      sources += load.busy;
    } else if (stage.fuse == nullptr || !load.is_measured() || load.least_cost(0) > 2 * handover_cost) {
      return nullptr;
    } else {
      behind += costs.emplace_back(&stage, load.least_cost(0)).second;
    }
  }
  if (costs.empty() || catalogue_.threads().value() < 2) return nullptr;
  double before = costs[0].second * sources / std::max(loads_[costs[0].first].busy, 1.0);
  double best = 0.8 * handover_cost;
  const StageRecord* cut = nullptr;
  for (const auto& [stage, cost] : costs) {
    const double gain = std::min(before, behind) * (stage->fuse->value() == 0 ? 1.25 : 1);  // so that it holds still
    if (gain > best) std::tie(best, cut) = std::pair(gain, stage);
    before += cost;
    behind -= cost;
  }
  return cut;
}

void Model::tune(StatementRecord& statement, double elapsed) {
  const Bounds bounds = bounds_of(statement, &Load::busy);
  const double on_all_cores = std::min(bounds.total, cpu_) / catalogue_.threads().value();
  const double shortest = std::max({bounds.sources, bounds.serial, on_all_cores, 1.0});
  const bool is_starved = waits_for_source(bounds.sources, std::max(bounds.serial, bounds.replicas), cpu_);

  const StageRecord* const cut = find_cut(statement);
  bool could_overlap = cut != nullptr;
  for (StageRecord& stage : statement.stages) {
    Load& load = loads_[&stage];
    const bool is_measured = load.is_measured();
    if (stage.batch != nullptr && is_measured) size_batch(*stage.batch, load);
    if (stage.fuse != nullptr && is_measured) &stage == cut ? stage.fuse->set(0) : decide_fusion(*stage.fuse, load);
    could_overlap = could_overlap || (is_measured && load.least_cost(batch_overhead) > 2 * handover_cost);
    if (!stage.varies) continue;
    if (is_measured && load.least_cost(0) < handover_cost && load.newest_cost() < 4 * handover_cost) {
      stage.replicas->set(1);
    } else {
      const int most = most_useful_replicas(statement, stage, bounds.total);
      // What a slow source leaves idle will be needed when it speeds up.
      count_replicas(*stage.replicas, load, load.busy / std::max(1, stage.copies.load()) / shortest, most,
                     is_starved ? 0 : elapsed);
    }
  }
  if (statement.mode != nullptr && could_overlap && shortest < 0.8 * bounds.total) statement.mode->set(Knob::parallel);
}

void Model::size_batch(Knob& batch, const Load& load) {
  const auto fitting = [](double cost) {
    const double ideal = std::clamp(nanoseconds_in(steady_batch_time) / cost, 1.0, static_cast<double>(largest_batch));
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(ideal)));
  };
  const int least = fitting(load.least_cost(0));
  const int most = fitting(load.least_cost(batch_overhead));
  if (least > batch.value()) batch.set(least);
  if (2 * most < batch.value() && load.samples.back().elements > 0) batch.set(most);
}

void Model::decide_fusion(Knob& fuse, const Load& load) {
  if (load.least_cost(0) < handover_cost) fuse.set(1);
  if (load.least_cost(batch_overhead) > 2 * handover_cost && load.samples.back().elements > 0) fuse.set(0);
}

void Model::count_replicas(Knob& replicas, Load& load, double needed, int most, double idle_time) {
  const auto with = [&](double spare) {
    return static_cast<int>(std::clamp(std::ceil(needed * spare), 1.0, static_cast<double>(most)));
  };
  if (with(least_headroom) > replicas.value()) replicas.set(with(headroom));
  load.idle_for = with(headroom * headroom) < replicas.value() ? load.idle_for + idle_time : 0;
  if (load.idle_for > patience_with_idle_replicas) replicas.set(with(headroom));
}

}  // namespace sluice::detail
