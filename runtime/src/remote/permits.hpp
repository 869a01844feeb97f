// A counting semaphore that can be overdrawn.
#pragma once

#include <condition_variable>
#include <mutex>

#include "../support/threads.hpp"

namespace sluice::detail {

class Permits {
 public:
  explicit Permits(int count) noexcept : count_(count) {}

  bool try_take() {
    const std::lock_guard lock(mutex_);
    if (count_ <= 0) return false;
    --count_;
    return true;
  }

  /// At the deadline it takes one in any case.
  void take(Time deadline = never) {
    std::unique_lock lock(mutex_);
    const auto has_some = [this] { return count_ > 0; };
    ++waiting_;
    if (deadline == never) given_.wait(lock, has_some);
    given_.wait_until(lock, deadline, has_some);
    --waiting_;
    --count_;
  }

  /// Returns whether somebody was waiting for it.
  bool give() {
    const std::lock_guard lock(mutex_);
    ++count_;
    given_.notify_one();
    return waiting_ > 0;
  }

 private:
  std::mutex mutex_;
  std::condition_variable given_;
  int count_;
  int waiting_ = 0;
};

}  // namespace sluice::detail
