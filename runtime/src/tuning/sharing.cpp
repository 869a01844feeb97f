#include "sharing.hpp"

#include <algorithm>
#include <utility>

namespace sluice::detail {
namespace {

// In cores. One of the system's ticks in a window is 0.2.
constexpr double none_spare = 0.15;
constexpr double some_spare = 0.3;
constexpr double missed_by_a_thread = 0.4;
constexpr double noise = 0.25;
constexpr double whole = 0.85;
/// A process that uses less mostly waits, and needs its threads to be quick when it does not.
constexpr double hungry = 0.5;

/// A neighbour gets so long to give up its threads too.
constexpr int most_poor_windows = 3;

/// With priorities or weights, a full machine may come to offer more though no core is ever idle.
constexpr std::chrono::seconds longest_sharing{10};
constexpr std::chrono::seconds longest_pause{16};

}  // namespace

void Sharing::step(Time time, Nanoseconds cpu, CoreTimes (*read_cores)() noexcept) noexcept {
  const Nanoseconds elapsed = time - window_start_;
  if (elapsed < window || threads_.is_pinned()) return;
  window_start_ = time;
  const double own =
      static_cast<double>((cpu - std::exchange(cpu_, cpu)).count()) / static_cast<double>(elapsed.count());
  const bool may_be_crowded = time >= next_attempt_ && own >= hungry && own < cores_ - missed_by_a_thread;
  const CoreTimes before = std::exchange(times_, sharing_since_ || may_be_crowded ? read_cores() : CoreTimes());
  if (before.cores == times_.cores && times_.all > before.all && times_.spare >= before.spare) {
    decide(
        time, own,
        times_.cores * static_cast<double>(times_.spare - before.spare) / static_cast<double>(times_.all - before.all));
  } else if (sharing_since_) {
    take_back(time, /*was_in_vain=*/true);
  }
}

void Sharing::decide(Time time, double own, double spare) noexcept {
  if (!sharing_since_) {
    const int fitting = std::max(1, static_cast<int>(own + noise));
    if (spare >= 1) next_attempt_ = time + (4 * window);
    if (spare > none_spare || fitting >= std::min(threads_.value(), cores_)) return;
    threads_.try_out(fitting);
    sharing_since_ = time;
    poor_windows_ = 0;
    return;
  }
  poor_windows_ = own < whole * threads_.value() || spare > none_spare ? poor_windows_ + 1 : 0;
  const Nanoseconds lasted = time - *sharing_since_;
  if (spare >= some_spare || poor_windows_ >= most_poor_windows || lasted >= longest_sharing)
    take_back(time, /*was_in_vain=*/lasted < shortest_pause);
}

void Sharing::take_back(Time time, bool was_in_vain) noexcept {
  threads_.try_out(threads_.best());
  sharing_since_.reset();
  // Programs share the clock, so their next attempts meet at a multiple of the longer pause.
  next_attempt_ = was_in_vain ? Time(((time.time_since_epoch() / pause_) + 1) * pause_) : time;
  pause_ = was_in_vain ? std::min<Nanoseconds>(2 * pause_, longest_pause) : shortest_pause;
}

}  // namespace sluice::detail
