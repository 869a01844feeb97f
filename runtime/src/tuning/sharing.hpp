// Gives up threads while other programs fill the cores, so that each thread that is left has a core to itself.
//
//                the cores are full, and the process gets fewer than it has threads
//    using all  ------------------------------------------------------------------->  sharing
//        ^  <--- a core has time to spare; or the others have taken what was given up; or after 10 s
//
// Two programs that both do this end up with a fixed split. Beside one that does not, the attempt fails, and the
// pause before the next doubles.
#pragma once

#include <optional>

#include "../support/platform.hpp"
#include "../support/threads.hpp"
#include "knob.hpp"

namespace sluice::detail {

class Sharing {
 public:
  /// The system counts the cores' times in hundredths of a second.
  static constexpr Nanoseconds window = std::chrono::milliseconds(50);

  /// It leaves the knob's best value alone, since the neighbours will not be there in the next run.
  Sharing(Knob& threads, int cores) noexcept : threads_(threads), cores_(cores) {}

  /// `cpu` is what the process has used so far. `read_cores` is slow, and is called only if the answer can matter.
  void step(Time time, Nanoseconds cpu, CoreTimes (*read_cores)() noexcept) noexcept;

 private:
  static constexpr Nanoseconds shortest_pause = std::chrono::seconds(1);

  /// `own` and `spare` are numbers of cores, on average over the last window.
  void decide(Time time, double own, double spare) noexcept;
  void take_back(Time time, bool was_in_vain) noexcept;

  Knob& threads_;
  int cores_;
  Time window_start_;
  Nanoseconds cpu_{};
  CoreTimes times_;  // at the start of the window, if they were read
  std::optional<Time> sharing_since_;
  int poor_windows_ = 0;  // in a row in which sharing has not worked
  Time next_attempt_;
  Nanoseconds pause_ = shortest_pause;
};

}  // namespace sluice::detail
