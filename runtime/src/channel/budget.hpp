// The bytes that a statement may hold between its filters: in channels, at joins and in teleports.
//
// For most types that is counted (detail/weight.hpp). What the others own is bounded from two sides: making
// it took time, and it has made the process grow. The smaller of those two bounds counts.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "../support/sync.hpp"

namespace sluice::detail {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;
inline constexpr std::size_t default_budget = 64 * mebibyte;

/// No thread fills memory faster.
inline constexpr std::size_t most_bytes_in_a_nanosecond = 16;

struct Bytes {
  std::size_t known = 0;
  std::size_t suspected = 0;  // by the time that the elements took to make

  std::size_t most() const noexcept { return known + suspected; }
  friend Bytes operator*(Bytes each, std::size_t count) noexcept {
    return {each.known * count, each.suspected * count};
  }
};

/// Any thread may use it, but only the monitor calls inspect().
class Budget {
 public:
  /// `stated` is 0 unless the program has given the limit.
  explicit Budget(std::size_t stated) noexcept
      : limit_(stated != 0 ? stated : default_budget), is_stated_(stated != 0) {}

  std::size_t limit() const noexcept { return limit_; }
  bool is_stated() const noexcept { return is_stated_; }
  std::size_t likely(Bytes bytes) const noexcept { return bytes.known + std::min(bytes.suspected, growth_.load()); }
  std::size_t used() const noexcept { return likely({known_, suspected_}); }
  bool is_exceeded() const noexcept { return used() >= limit_; }
  /// While it is exceeded, a buffer that holds less than this is not the cause.
  std::size_t small_share() const noexcept { return limit_ / 16; }

  /// Whether a buffer that would have to grow further to avoid a deadlock must fail instead. A stated limit is final
  /// for what can be weighed. Otherwise that is when it has taken a good part of the memory that the process could get.
  bool is_exhausted_by(Bytes buffer) const;

  /// Says that it has made a channel smaller. From then on, channels can gain room though nothing is taken from them.
  void note_squeeze() noexcept { has_squeezed_.refresh(true); }
  bool has_squeezed() const noexcept { return has_squeezed_; }

  /// Says that some elements are of a type that cannot be weighed.
  void expect_suspects() noexcept { has_suspects_.refresh(true); }
  /// Instances on other ranks hold elements that no channel books. Each gets an equal share of the limit for those.
  void count_remote_instances(int change) noexcept { remote_instances_.fetch_add(change); }
  std::size_t remote_share() const noexcept {
    return limit_ / static_cast<std::size_t>(std::max(remote_instances_.load(), 1));
  }

  /// Follows the growth of the process.
  void inspect() noexcept;

 private:
  friend class Charge;
  friend struct Layout;

  std::size_t limit_;
  bool is_stated_;
  Atomic<bool> has_suspects_ = false;
  Atomic<bool> has_squeezed_ = false;
  Atomic<int> remote_instances_ = 0;
  Atomic<std::size_t> known_ = 0;
  Atomic<std::size_t> suspected_ = 0;
  Atomic<std::size_t> growth_ = 0;
  std::optional<std::size_t> least_resident_;
};

/// What one buffer has booked. It books in whole units, so that the budget's counters rest while the buffers are small.
class Charge {
 public:
  /// `buffers` is how many there are beside it.
  Charge(Budget& budget, std::size_t buffers) noexcept;
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { set({}); }

  Budget& budget() const noexcept { return budget_; }
  /// Returns whether that has changed anything.
  bool set(Bytes bytes) noexcept;

 private:
  bool set(Atomic<std::size_t>& own, Atomic<std::size_t>& total, std::size_t bytes) const noexcept;

  Budget& budget_;
  std::size_t unit_;
  Atomic<std::size_t> known_ = 0;
  Atomic<std::size_t> suspected_ = 0;
};

}  // namespace sluice::detail
