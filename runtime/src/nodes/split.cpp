#include "split.hpp"

#include <utility>

#include "region.hpp"

namespace sluice::detail {

void Split::add_lane(Channel& lane) {
  lane.producer = this;
  lane.producer_lane = static_cast<std::uint32_t>(lanes_.size());
  lanes_.push_back(&lane);
}

bool Split::is_ordered() const noexcept { return region_ != nullptr && region_->is_ordered(); }

bool Split::is_halting() const noexcept { return region_ != nullptr && region_->is_halting(); }

void Split::stop() {
  stopped_ = true;
  failure_ = nullptr;
  graph.abandon(*input_);
}

void Split::restore() {
  has_marked_prologues_ = true;
  full_lane_ = nullptr;
  notify();
}

void Split::on_input(Channel& /*input*/) {
  if (full_lane_ == nullptr) notify();
}

void Split::on_room(Channel& lane) {
  if (full_lane_ == &lane) notify();
}

void Split::on_abandoned(Channel& /*lane*/) {
  if (++abandoned_lanes_ == lanes_.size()) return cancel();
  notify();
}

bool Split::await_room_in(Channel& lane) noexcept {
  full_lane_ = &lane;
  fence();
  return !lane.is_full();
}

void Split::list_awaited(std::vector<Node*>& awaited) const {
  if (const Channel* const lane = full_lane_) return awaited.push_back(lane->consumer);
  if (input_->size() == 0 && !has_undealt() && !has_ended()) return awaited.push_back(input_->producer);
  if (region_ != nullptr) awaited.push_back(&region_->join());
  for (const Channel* lane : lanes_) awaited.push_back(lane->consumer);
}

bool Split::has_ended() const noexcept { return stopped_ || ((input_->is_exhausted() || failure_) && !has_undealt()); }

void Split::end_batch(Channel& lane) {
  if (region_ != nullptr) lane.push_mark();
  Graph::announce(lane);
}

Router::Outcome Split::advance(Lock& lock) {
  if (region_ != nullptr && !std::exchange(has_marked_prologues_, true)) {
    // An empty batch for each lane holds what its prologue pushes, which may be there already.
    for (Channel* lane : lanes_) {
      if (is_ordered()) log_batch(lane->producer_lane);
      end_batch(*lane);
    }
    region_->join().notify();
  }
  if (full_lane_ != nullptr) full_lane_.exchange(nullptr);
  if (!has_ended()) {
    fence();
    if (input_->has_announced()) input_->look();
    const Position before = input_->released();
    const std::uint64_t marks_before = input_->marks != nullptr ? input_->marks->released() : 0;
    const bool has_more = deal(lock);
    if (input_->released() != before || (input_->marks != nullptr && input_->marks->released() != marks_before))
      graph.note_taken(*input_);
    if (has_more) return notify(), Outcome::done;
  }
  if (holder != nullptr || cancelled_) return Outcome::done;

  if (!has_ended()) {
    if (input_->halt && input_->is_drained()) region_->join().notify();
    return Outcome::done;
  }
  if (!lock.is_whole()) return Outcome::needs_whole_lock;
  if (!stopped_ && !failure_) failure_ = input_->failure;
  if (region_ != nullptr) {
    if (input_->abandoned && !region_->is_nested()) graph.discard(lock, *input_);
    if (holder != nullptr || !region_->close_lanes(failure_)) return Outcome::done;
  }
  close_down(lock, failure_);
  return Outcome::done;
}

void Split::fail(Lock& lock, const std::exception_ptr& failure) {
  lock.upgrade();
  if (stopped_) return;  // an earlier element has ended the region
  failure_ = failure;
  statement.has_failed = true;
  graph.abandon(*input_);
}

}  // namespace sluice::detail
