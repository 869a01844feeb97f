#include "stripes.hpp"

#include <algorithm>
#include <new>

#include "../support/invariant.hpp"

namespace sluice::detail {

void Stripe::enqueue(Node& node) noexcept {
  node.stripe = this;
  node.ready_since = recent_time;
  if (node.is_router() && !ready.empty()) node.ready_since = ready.front()->ready_since;
  node.is_router() ? ready.push_front(node) : ready.push_back(node);
  oldest.refresh(ready.front()->ready_since);
}

void Stripe::dequeue(Node& node) noexcept {
  SLUICE_ASSERT(node.stripe == this && node.state == Node::State::ready);
  ready.remove(node);
  oldest.refresh(ready.empty() ? never : ready.front()->ready_since);
}

// A thread that is blocked or parked in a step keeps its stripe, so there are some to spare. Beyond that they are
// shared.
Stripes::Seat::Seat(Stripes& stripes) noexcept {
  int count = 0;
  for (Stripe& stripe : stripes) {
    if (stripe.users == 0 && stripe.users.compare_exchange(0, 1)) {
      stripe_ = &stripe;
      return;
    }
    if (++count == 1 || stripe.users < stripe_->users) stripe_ = &stripe;
  }
  if (Stripe* const fresh = count <= 2 * settings().parallelism() ? new (std::nothrow) Stripe : nullptr) {
    const Lock lock(stripes, stripes.first(), Lock::whole);
    fresh->mutex.lock();  // as the others are
    fresh->users = 1;
    fresh->next = stripes.first().next.load();
    stripes.first().next = stripe_ = fresh;
    return;
  }
  stripe_->users.fetch_add(1);
}

Time Stripes::oldest() const noexcept {
  Time time = never;
  for (const Stripe& stripe : *this) time = std::min(time, stripe.oldest.load());
  return time;
}

unsigned Stripes::offers() const noexcept {
  unsigned sum = 0;
  for (const Stripe& stripe : *this) sum += stripe.offers;
  return sum;
}

void Lock::lock() noexcept {
  SLUICE_ASSERT(held == nullptr);
  held = this;
  if (extent_ == own_stripe) {
    own_.mutex.lock();
    if (!stripes_.is_serial) return;
    own_.mutex.unlock();
  }
  take_all();
}

void Lock::take_all() noexcept {
  for (Stripe& stripe : stripes_) stripe.mutex.lock();
  is_whole_ = true;
  stopwatch_.start();
}

void Lock::unlock() noexcept {
  SLUICE_ASSERT(held == this);
  held = nullptr;
  if (!std::exchange(is_whole_, false)) return own_.mutex.unlock();
  stopwatch_.stop(Statistic::locked_nanoseconds);
  // The first goes last: until then, no stripe can be added.
  for (Stripe* stripe = stripes_.first().next; stripe != nullptr; stripe = stripe->next) stripe->mutex.unlock();
  stripes_.first().mutex.unlock();
}

void Lock::upgrade() noexcept {
  extent_ = whole;
  if (is_whole_) return;
  if (&own_ != &stripes_.first()) {
    own_.mutex.unlock();
    return take_all();
  }
  for (Stripe* stripe = own_.next; stripe != nullptr; stripe = stripe->next) stripe->mutex.lock();
  is_whole_ = true;
  stopwatch_.start();
}

void Lock::downgrade() noexcept {
  extent_ = own_stripe;
  if (!is_whole_ || stripes_.is_serial) return;
  is_whole_ = false;
  stopwatch_.stop(Statistic::locked_nanoseconds);
  for (Stripe* stripe = stripes_.first().next; stripe != nullptr; stripe = stripe->next) {
    if (stripe != &own_) stripe->mutex.unlock();
  }
  if (&own_ != &stripes_.first()) stripes_.first().mutex.unlock();
}

}  // namespace sluice::detail
