// The machine's use of energy, from the kernel's powercap counters (RAPL).
#pragma once

#include "tools/tune/options.hpp"

namespace sluice::tune {

class EnergyMeter {
 public:
  /// It looks in $SLUICE_POWERCAP, or else in /sys/class/powercap.
  EnergyMeter();

  /// Why it cannot measure, if so.
  const std::string& obstacle() const { return obstacle_; }

  void start();
  /// Since start(), for all packages and their memory.
  double joules() const;

 private:
  struct Zone {
    Path counter;
    std::uint64_t range;  // at which it wraps
    std::uint64_t start = 0;
  };

  std::vector<Zone> zones_;
  std::string obstacle_;
};

}  // namespace sluice::tune
