#include "router.hpp"

#include <cstring>
#include <utility>

namespace sluice::detail {
namespace {

/// Copying fewer bytes is quicker than handing on a slice.
constexpr std::size_t bytes_worth_sharing = 256;

/// Copying fewer is quicker than giving up the lock and taking it again.
constexpr std::size_t bytes_worth_unlocking = 2048;

}  // namespace

void Router::launch() {
  // This tells a split that its lane is free. A source must not be woken yet, or it would run before the prologues.
  for (Channel* input : inputs()) {
    if (input->producer != nullptr && input->producer->is_router()) graph.note_taken(*input);
  }
  Node::launch();
}

void Router::cancel() {
  if (state == State::finished || std::exchange(cancelled_, true)) return;
  for (Channel* input : inputs()) graph.abandon(*input);
  notify();
}

void Router::step(Lock& lock) {
  Stopwatch stopwatch;
  stopwatch.start();
  has_news_.exchange(false);
  try {
    if (cancelled_ || advance(lock) == Outcome::needs_whole_lock) {
      lock.upgrade();
      if (holder != nullptr) {
        has_news_ = true;
      } else if (cancelled_) {
        wind_up(lock);
      } else {
        advance(lock);
      }
    }
  } catch (...) {
    has_news_ = true;
    throw;
  }
  stopwatch.stop(Statistic::router_nanoseconds);
}

std::size_t Router::transfer(Channel& from, Channel& to, std::size_t most) {
  if (const std::size_t count = std::min(most, from.available()); count > 0) to.stamp(from.birth(count));
  std::size_t done = 0;
  for (Span span = from.front(most); span.count > 0; span = from.front(most - done)) {
    const std::size_t bytes = span.count * from.type()->size;
    const bool is_copied = from.type()->move == nullptr && bytes < bytes_worth_sharing && from.followed == nowhere;
    if (is_copied) {
      to.ensure_slot();
      const Span slots = to.free_slots();
      span.count = std::min(span.count, slots.count);
      std::memcpy(slots.data, span.data, span.count * from.type()->size);
      to.publish(span.count);
      from.release(span.count);
    } else {
      to.append(from.take(span.count));
    }
    done += span.count;
  }
  if (done > 0) to.copy_weight(from);
  return done;
}

Router::Moving::Moving(Graph& graph, Lock& lock, const ElementType* type, std::size_t count, bool runs_code) {
  const std::size_t size = type != nullptr ? type->size : sizeof(Mark);
  if (count == 0 || (!runs_code && (type == nullptr || type->move == nullptr) && count * size < bytes_worth_unlocking))
    return;
  graph.recruit();
  unlocked_.emplace(graph, lock);
}

void Router::close_down(Lock& lock, const std::exception_ptr& failure) {
  for (Channel* output : outputs()) {
    if (!output->closed) Graph::close(*output, failure);
  }
  for (Channel* input : inputs()) graph.abandon(*input);
  for (Channel* input : inputs()) graph.discard(lock, *input);
  discard_held(lock);
  graph.finish(*this);
}

}  // namespace sluice::detail
