#include "tuner.hpp"

#include <utility>

namespace sluice::detail {

bool Tuner::step(const Moment& moment) {
  const std::optional<Moment> last = std::exchange(last_, moment);
  reading_.time = moment.time;
  reading_.events = count_sunk(catalogue_) + moment.statements;
  reading_.is_drained = moment.is_drained;
  if (strategy_ == Strategy::chaos) scramble();
  if (strategy_ == Strategy::chaos || strategy_ == Strategy::off || !last) return false;
  if (strategy_ == Strategy::automatic) {
    reading_.starved += model_.update(moment.time - last->time, moment.cpu - last->cpu);
    sharing_.step(moment.time, moment.cpu, moment.read_cores);
  }
  if (!search()) return false;
  pulse_.restart(reading_);
  return true;
}

std::uint64_t count_sunk(const Catalogue& catalogue) noexcept {
  std::uint64_t elements = 0;
  for (const StatementRecord& statement : catalogue.statements()) {
    for (const StageRecord& stage : statement.stages) {
      if (stage.is_call() && !stage.has_output) elements += stage.meter.read().elements;
    }
  }
  return elements;
}

/// Returns whether it has changed any value.
bool Tuner::search() {
  const bool is_automatic = strategy_ == Strategy::automatic;
  std::vector<Knob*> knobs;
  for (Knob& knob : catalogue_.knobs()) {
    if (knob.is_worth_searching() && (!is_automatic || knob.kind() == Knob::Kind::user)) knobs.push_back(&knob);
  }
  if (knobs.empty()) return false;
  if (cycle_ == nullptr || knobs != cycle_->knobs()) {
    cycle_ = is_automatic ? make_careful_cycle(std::move(knobs)) : make_plain_cycle(std::move(knobs), strategy_);
    return true;
  }
  const std::optional<double> pulse = pulse_.poll(reading_);
  return pulse && cycle_->advance(*pulse);
}

void Tuner::scramble() {
  for (Knob& knob : catalogue_.knobs())
    knob.try_out(knob.value_at(static_cast<int>(random_.below(knob.dimension().count))));
}

}  // namespace sluice::detail
