// Takes the messages of one link from the thread that polls to the one that reads them.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "transport.hpp"

namespace sluice::detail {

class Mailbox {
 public:
  void put(std::unique_ptr<Message> message) {
    const std::lock_guard lock(mutex_);  // also for the notification, since the reader may destroy the mailbox
    messages_.push_back(std::move(message));
    filled_.notify_one();
  }

  /// Null if none has come by the deadline.
  std::unique_ptr<Message> take(Time deadline = never) {
    std::unique_lock lock(mutex_);
    const auto has_some = [this] { return !messages_.empty(); };
    if (deadline == never) filled_.wait(lock, has_some);
    if (!filled_.wait_until(lock, deadline, has_some)) return nullptr;
    std::unique_ptr<Message> message = std::move(messages_.front());
    messages_.pop_front();
    return message;
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<std::unique_ptr<Message>> messages_;
};

}  // namespace sluice::detail
