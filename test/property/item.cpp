#include "item.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace property {
namespace {

// Relaxed, so that counting hides no race from ThreadSanitizer.
std::atomic<long> alive_items;
std::atomic<long> misused_items;

void count(std::atomic<long>& counter, long change) { counter.fetch_add(change, std::memory_order_relaxed); }

// The comparison with the model sees only rank 0's counts. The other ranks end by quick_exit.
void check_counts_of_this_rank() {
  if (alive_items == 0 && misused_items == 0) return;
  (void)std::fputs("FAILED: an element was leaked or misused on some rank\n", stderr);
  std::_Exit(EXIT_FAILURE);
}
[[maybe_unused]] const int is_check_registered = std::at_quick_exit(check_counts_of_this_rank);

}  // namespace

Item::Item(Value value) noexcept : value_(value) { count(alive_items, 1); }
Item::Item(const Item& other) noexcept : Item(other.value()) {}
Item::Item(Item&& other) noexcept : Item(other.value()) { other.is_moved_ = true; }

Item::~Item() {
  if (self_ != this) count(misused_items, 1);
  *static_cast<const Item* volatile*>(&self_) = nullptr;  // a plain store here would be dropped as dead
  count(alive_items, -1);
}

Value Item::value() const noexcept {
  if (self_ != this || is_moved_) count(misused_items, 1);
  return value_;
}

long Item::alive() noexcept { return alive_items.load(std::memory_order_relaxed); }
long Item::misuses() noexcept { return misused_items.load(std::memory_order_relaxed); }

/// Each id has its own lock, so that recording orders no two filters.
struct Log::Records {
  struct Record {
    std::mutex mutex;
    std::vector<Value> values;
  };
  std::array<Record, 128> by_id;
};

Log::Log() : records_(std::make_unique<Records>()) {}
Log::~Log() = default;

void Log::record(Value id, Value value) {
  Records::Record& record = records_->by_id.at(id);
  const std::lock_guard lock(record.mutex);
  record.values.push_back(value);
}

const std::vector<Value>& Log::recorded(Value id) const { return records_->by_id.at(id).values; }

void pause_at(const Behaviour& does, Value element) {
  if (does.pauses(element)) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

}  // namespace property
