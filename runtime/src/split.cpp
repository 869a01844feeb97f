#include "split.hpp"

#include <algorithm>
#include <utility>

#include "region.hpp"

namespace sluice::detail {

void Split::add_lane(Channel& lane) {
  lane.producer = this;
  lane.producer_lane = static_cast<std::uint32_t>(lanes_.size());
  lanes_.push_back(&lane);
  if (deals_to_free_lanes()) {
    is_free_.push_back(false);
    free_lanes_.reserve(lanes_.capacity());
  }
}

void Split::vary_replicas(StageRecord* group) noexcept {
  varies_ = true;
  group_ = group;
}

void Split::launch() {
  if (group_ != nullptr && !group_->replicas->is_pinned()) graph.watch_knobs(*this);
  Mover::launch();
}

bool Split::retune() {
  if (state != State::idle || input_->size() == 0) return false;
  if (std::cmp_greater(group_->replicas->value(), working_lanes_)) nudge();
  const auto is_at_work = [](const Channel* lane) {
    return lane->consumer->state == State::running && lane->consumer->is_executing();
  };
  return settings().strategy != Strategy::off && working_lanes_ < lanes_.size() &&
         std::ranges::any_of(lanes_, is_at_work);
}

/// A writer is never held beneath one of several lanes that may wait for each other.
Node* Split::follower(bool is_above_writer) const {
  if (last_dealt_ == nullptr || (is_above_writer && mode_ < Mode::any_replica)) return nullptr;
  Node* const first = last_dealt_->consumer;
  return first->weight() == Weight::cheap ? first : nullptr;
}

std::size_t Split::appetite() const {
  if (contest_ != nullptr) return lanes_[has_chosen_ ? next_lane_ : 0]->consumer->appetite();
  return std::min(largest_batch, lanes_[0]->consumer->appetite() * working_lanes());
}

void Split::stop() {
  stopped_ = true;
  failure_ = nullptr;
  graph.abandon(*input_);
}

void Split::restore() {
  has_marked_prologues_ = true;
  full_lane_ = nullptr;
  nudge();
}

void Split::on_input(Channel& /*input*/) {
  if (full_lane_ == nullptr) nudge();
}

void Split::on_room(Channel& lane) {
  if (deals_to_free_lanes()) {
    if (!lane.is_drained() || (region_ != nullptr && lane.marks.total() == 0)) return;
    note_free(lane.producer_lane);
    if (input_->size() > 0) nudge();
  } else if (&lane == full_lane_) {
    nudge();
  }
}

void Split::on_abandoned(Channel& /*lane*/) {
  if (++abandoned_lanes_ == lanes_.size()) return cancel();
  nudge();
}

void Split::note_free(std::size_t lane) {
  if (is_free_[lane]) return;
  is_free_[lane] = true;
  free_lanes_.push_back(static_cast<std::uint32_t>(lane));
}

Node* Split::obstacle() const {
  if (full_lane_ != nullptr) return full_lane_->consumer;
  // Under `?` the writer is never risked on a lane: the others must go on if that one blocks.
  if (region_ == nullptr || mode_ == Mode::first_come || !region_->is_ordered()) return nullptr;
  if (region_->join().state == State::ready) return &region_->join();
  const auto is_ready = [](const Channel* lane) { return lane->consumer->state == State::ready; };
  const auto lane = std::ranges::find_if(lanes_, is_ready);
  return lane != lanes_.end() ? (*lane)->consumer : &region_->join();
}

void Split::list_awaited(std::vector<Node*>& awaited) const {
  if (full_lane_ != nullptr) return awaited.push_back(full_lane_->consumer);
  if (input_->size() == 0 && !has_ended()) return awaited.push_back(input_->producer);
  if (region_ != nullptr) awaited.push_back(&region_->join());
  for (const Channel* lane : lanes_) awaited.push_back(lane->consumer);
}

bool Split::has_ended() const noexcept {
  return stopped_ || input_->is_exhausted() || (failure_ && keys_used_ == keys_.size());
}

void Split::advance(Lock& lock) {
  if (region_ != nullptr && !std::exchange(has_marked_prologues_, true)) {
    // An empty batch for each lane holds what its prologue pushes, which may be there already.
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) end_batch(lane);
    region_->join().nudge();
  }
  full_lane_ = nullptr;
  if (!stopped_ && !has_ended() && (region_ == nullptr || !region_->is_halting())) {
    input_->look();
    if (mode_ == Mode::keyed) compute_keys(lock);
    while (!plan_is_full() && deal()) {
    }
  }
  const bool has_dealt = mode_ == Mode::broadcast ? carry_out_copies(lock) : carry_out(lock);
  // What was dealt may have ended at a segment's end, or made a lane full.
  if (has_dealt && !input_->is_drained()) return nudge();
  if (holder != nullptr || cancelled_) return;

  if (!has_ended()) {
    if (input_->halt && input_->is_drained()) region_->join().nudge();
    return;
  }
  if (!stopped_ && !failure_) failure_ = input_->failure;
  if (region_ != nullptr) {
    if (input_->abandoned && !region_->is_nested()) graph.discard(lock, *input_);
    if (holder != nullptr || !region_->close_lanes(failure_)) return;
  }
  close_down(lock, failure_);
}

/// In an ordered region the element's batch now lacks its mark, so the join meets the halt in that batch's turn.
void Split::on_throw(Channel& lane, const std::exception_ptr& failure) {
  keys_used_ = keys_.size();
  if (region_ == nullptr || !region_->is_ordered()) return fail(failure);
  region_->note_halt();
  graph.halt(lane, {{}, Exit::by_exception, failure});
}

/// Makes `failure` the end of the input.
void Split::fail(const std::exception_ptr& failure) {
  if (stopped_) return;  // an earlier element has ended the region
  failure_ = failure;
  statement.has_failed = true;
  graph.abandon(*input_);
}

/// A copy that throws fails the stream at its element, so the marks are added afterwards, behind what got in.
bool Split::carry_out_copies(Lock& lock) {
  if (!carry_out(lock)) return false;
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) end_batch(lane);
  carry_out(lock);
  return true;
}

void Split::compute_keys(Lock& lock) {
  if (keys_used_ < keys_.size() || failure_) return;
  keys_.clear();
  keys_used_ = 0;
  keys_.reserve(input_->unclaimed());
  const Span span = input_->claim(input_->unclaimed());
  input_->drop_claims();
  if (span.count == 0) return;
  graph.recruit();
  try {
    const Graph::Unlocked unlocked(graph, lock);
    for (std::size_t i = 0; i < span.count; ++i) {
      void* const element = span.data + (i * input_->type()->size);
      keys_.push_back(static_cast<std::uint32_t>(plan_.select_lane(plan_.key, element, lanes_.size())));
    }
  } catch (...) {  // the stream fails at this element
    fail(std::current_exception());
  }
}

/// Plans one batch. Returns false if it cannot.
bool Split::deal() {
  if (take_mark(*input_)) {
    region_->note_outer_mark();
    return true;
  }
  const std::size_t most = before_mark(*input_);
  if (most == 0 || (region_ != nullptr && region_->has_many_in_flight())) return false;
  switch (mode_) {
    case Mode::in_turn:
      if (!deal_to(next_lane_, 1)) return false;
      if (++next_lane_ == lanes_.size()) next_lane_ = 0;
      return true;
    case Mode::keyed:
      if (keys_used_ == keys_.size() || !deal_to(keys_[keys_used_], 1)) return false;
      ++keys_used_;
      return true;
    case Mode::broadcast: return deal_copies(most);
    default: return deal_to_free_lane(most);
  }
}

bool Split::deal_to(std::size_t lane, std::size_t most) {
  Channel& target = *lanes_[lane];
  if (target.abandoned) {
    const Span span = input_->claim(most);
    plan_drop(*input_, span);
    return span.count > 0;
  }
  if (plan_move(*input_, target, most) == 0) {
    if (target.is_full()) full_lane_ = &target;
    return false;
  }
  last_dealt_ = &target;
  end_batch(lane);
  return true;
}

bool Split::deal_copies(std::size_t most) {
  if (plan_.construct != nullptr) most = 1;  // all lanes get an element before any gets the next
  for (Channel* lane : lanes_) {
    if (lane->abandoned) continue;
    if (lane->is_full()) full_lane_ = lane;
    most = std::min(most, lane->writable());
  }
  const Span span = input_->claim(most);
  if (span.count == 0) return false;
  for (Channel* lane : lanes_) {
    if (!lane->abandoned) plan_copy(*input_, span, *lane, plan_.construct);
  }
  plan_drop(*input_, span);
  return true;
}

bool Split::deal_to_free_lane(std::size_t most) {
  std::erase_if(free_lanes_, [&](std::uint32_t lane) { return lanes_[lane]->abandoned; });

  if (varies_) follow_replicas();
  if (contest_ != nullptr && !choose_alternative()) return false;
  const auto is_wanted = [&](std::uint32_t lane) {
    return contest_ != nullptr ? lane == next_lane_ : lane < working_lanes_;
  };
  // The lane that has been free for longest, so that lanes whose first filter is cheap take turns.
  const auto found = std::ranges::find_if(free_lanes_, is_wanted);
  if (found == free_lanes_.end()) return false;

  Channel& target = *lanes_[*found];
  // Instances that the program has counted may wait for each other, so none gets what another could take.
  const bool deals_singly = mode_ == Mode::first_come && plan_.count > 0;
  const std::size_t batch = deals_singly ? 1 : batch_for(target, most);
  target.make_room_for(batch);
  if (plan_move(*input_, target, std::min(most, batch)) == 0) return false;
  last_dealt_ = &target;
  is_free_[*found] = false;
  free_lanes_.erase(found);
  end_batch(target.producer_lane);
  return true;
}

/// The last elements of a round are shared out, since nothing follows them until all are done.
std::size_t Split::batch_for(const Channel& lane, std::size_t available) const {
  const std::size_t appetite = lane.consumer->appetite();
  const bool is_running_dry = contest_ == nullptr && input_->producer->is_mover() && !input_->is_full();
  if (!is_running_dry) return without_small_rest(appetite, available);
  return std::clamp(available / (2 * working_lanes()), (appetite + 7) / 8, appetite);
}

void Split::follow_replicas() {
  if (Dice* const chaos = graph.chaos_over(group_ != nullptr ? group_->replicas : nullptr)) {
    if (chaos->roll(8) == 0) working_lanes_ = 1 + chaos->roll(lanes_.size());
  } else if (group_ != nullptr) {
    working_lanes_ = group_->replicas->value();
  }
}

/// Sets `next_lane_`, or returns false to wait. Alternatives may share data, so no two ever run at one time.
bool Split::choose_alternative() {
  if (!has_chosen_) {
    for (; next_lane_ < lanes_.size(); ++next_lane_) {
      if (!has_caught_up(next_lane_)) return false;
    }
    contest_->start_afresh();
    next_lane_ = contest_->choose(graph.chaos());
    return has_chosen_ = true;
  }
  if (!challenger_) {
    // A trial is timed to the end of its lane.
    if (!is_free_[next_lane_] || (contest_->is_on_trial(next_lane_) && !has_caught_up(next_lane_))) return false;
    contest_->settle(next_lane_, lanes_[next_lane_]->released());
    const std::size_t choice = contest_->choose(graph.chaos());
    if (choice == next_lane_) return true;
    challenger_ = choice;
  }
  if (!has_caught_up(next_lane_)) return false;
  contest_->settle(next_lane_, lanes_[next_lane_]->released());
  next_lane_ = *challenger_;
  challenger_.reset();
  return true;
}

/// If not, the split is nudged when that may have changed.
bool Split::has_caught_up(std::size_t lane) {
  if (region_->has_caught_up(lane)) return true;
  region_->await_progress();
  return false;
}

void Split::end_batch(std::size_t lane) {
  if (region_ == nullptr) return;
  region_->note_dealt(lane);
  plan_mark(*lanes_[lane]);
}

}  // namespace sluice::detail
