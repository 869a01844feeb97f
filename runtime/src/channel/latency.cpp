#include "latency.hpp"

#include <algorithm>
#include <new>
#include <utility>

namespace sluice::detail {
namespace {

/// One late element in so many is half of what the goal allows.
constexpr std::size_t elements_for_each_late_one = 200;

/// Whenever the system holds a thread up, all elements on their way are late. Over this time they are few.
constexpr std::chrono::milliseconds usual_window{50};

/// Where the work allows no better, smaller shares would only cost throughput.
constexpr int most_shrinking = 16;

}  // namespace

LatencyGoal::LatencyGoal(Nanoseconds goal, std::size_t buffers, Time time, LatencyRecord* record) noexcept
    : goal_(goal),
      largest_share_(goal / static_cast<Nanoseconds::rep>(buffers + 1)),
      record_(record),
      share_(largest_share_ / 2),
      window_{time} {
  if (record_ != nullptr) record_->goal = goal.count();
}

void LatencyGoal::note(Nanoseconds latency, std::size_t count, Time time) noexcept {
  const std::size_t late = latency > goal_ ? count : 0;
  if (record_ != nullptr) {
    record_->times.add(latency, count);
    record_->late += late;
  }
  const std::lock_guard lock(mutex_);
  window_.elements += count;
  window_.late += late;
  window_.slow += 2 * latency > goal_ ? count : 0;
  // What was buffered under the old shares has to leave before the new ones can be judged.
  const Nanoseconds elapsed = time - window_.start;
  if (elapsed < 8 * goal_ || (elapsed < usual_window && 4 * window_.late < window_.elements)) return;
  const auto are_many = [&](std::size_t some) {
    return some > 1 && some * elements_for_each_late_one > window_.elements;
  };
  if (are_many(window_.late)) {
    share_ = std::max(share() / 2, largest_share_ / most_shrinking);
  } else if (window_.elements < elements_for_each_late_one) {
    return;
  } else if (!are_many(window_.slow)) {
    share_ = std::min(share() * 5 / 4, largest_share_);
  }
  window_ = {time};
}

void Stamps::stamp(Position first, Time birth) noexcept {
  const std::lock_guard lock(mutex_);
  while (stamps_.size() > oldest_ && stamps_.back().first >= first) stamps_.pop_back();
  if (2 * oldest_ > stamps_.size())
    stamps_.erase(stamps_.begin(), stamps_.begin() + static_cast<std::ptrdiff_t>(std::exchange(oldest_, 0)));
  try {
    stamps_.push_back({first, birth});
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the elements then seem older
  }
}

Time Stamps::earliest(Position first, std::size_t count) noexcept {
  const std::lock_guard lock(mutex_);
  while (oldest_ + 1 < stamps_.size() && stamps_[oldest_ + 1].first <= first) ++oldest_;
  Time birth = unborn;
  for (std::size_t i = oldest_; i < stamps_.size() && stamps_[i].first < first + count; ++i)
    birth = std::min(birth, stamps_[i].birth);
  return birth;
}

}  // namespace sluice::detail
