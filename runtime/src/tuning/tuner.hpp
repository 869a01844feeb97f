// Turns the knobs as SLUICE_TUNE says. It is told the time, so tests can drive it with a clock of their own.
#pragma once

#include <memory>
#include <optional>

#include <sluice/tuning/random_source.hpp>
#include "catalogue.hpp"
#include "cycle.hpp"
#include "model.hpp"
#include "pulse.hpp"
#include "sharing.hpp"

namespace sluice::detail {

/// What the tuner cannot read from the catalogue.
struct Moment {
  Time time;
  Nanoseconds cpu{};             // that the process has used
  std::uint64_t statements = 0;  // the outermost ones that have ended
  bool is_drained = true;
  CoreTimes (*read_cores)() noexcept = []() noexcept { return CoreTimes(); };
};

/// The elements that all sinks have finished.
std::uint64_t count_sunk(const Catalogue& catalogue) noexcept;

class Tuner {
 public:
  static constexpr Nanoseconds period = std::chrono::milliseconds(4);

  Tuner(Catalogue& catalogue, const Settings& settings)
      : catalogue_(catalogue),
        strategy_(settings.strategy),
        model_(catalogue),
        sharing_(catalogue.threads(), settings.parallelism()),
        random_(settings.chaos_seed) {}

  /// Called about once in a period, while anything runs. Returns true if a search has set values that are to be
  /// measured once the elements now buffered have drained.
  bool step(const Moment& moment);

  std::uint64_t events() const noexcept { return reading_.events; }
  bool is_searching() const noexcept { return cycle_ != nullptr && !cycle_->is_resting(); }

 private:
  bool search();
  void scramble();

  Catalogue& catalogue_;
  Strategy strategy_;
  Model model_;
  Sharing sharing_;
  RandomSource random_;
  std::optional<Moment> last_;
  Reading reading_;
  Pulse pulse_;
  std::unique_ptr<Cycle> cycle_;
};

}  // namespace sluice::detail
