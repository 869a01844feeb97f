#include "join.hpp"

#include <algorithm>
#include <utility>

#include "split.hpp"

namespace sluice::detail {
namespace {

constexpr std::chrono::milliseconds patience{30};
constexpr std::chrono::milliseconds time_between_loans{5};
constexpr std::size_t unweighed_elements = 512;

bool holds_up_writer(const Channel* lane) { return lane->is_full() && !lane->closed && !lane->abandoned; }

}  // namespace

Join::Join(Statement& owner, Mode mode, Channel& output, const Split* split, std::unique_ptr<Region> region)
    : Mover(owner), mode_(mode), output_(&output), split_(split), region_(std::move(region)) {}

void Join::add_lane(Channel& lane, NodeRange nodes) {
  lane.consumer = this;
  lane.consumer_lane = static_cast<std::uint32_t>(lanes_.size());
  lanes_.push_back(&lane);
  nodes_.push_back(nodes);
  is_retired_.push_back(false);
  has_news_.push_back(false);
  with_news_.reserve(2 * lanes_.capacity());  // so that no event has to allocate
  ++open_lanes_;
  if (!next_open_.empty()) next_open_.back() = lane.consumer_lane;
  next_open_.push_back(0);
  previous_ = lane.consumer_lane;
}

void Join::launch() {
  if (mode_ == Mode::in_turn) graph.watch(*this);
  Mover::launch();
}

void Join::on_input(Channel& lane) {
  if (state == State::finished) return;
  if (region_ != nullptr) {
    if (mode_ != Mode::ordered) lane.marks.clear();
    region_->note_progress();
  } else if (lane.failure && !lane.abandoned) {
    note_failure(lane);
  }
  if (mode_ == Mode::first_come) note_news(lane.consumer_lane);
  const bool waits_for_another = awaited_ != nullptr && awaited_ != &lane;
  if (!waits_for_another || (region_ != nullptr && (region_->is_halting() || region_->is_interrupting()))) nudge();
}

void Join::on_room(Channel& /*output*/) {
  if (awaited_ == nullptr) nudge();
}

void Join::note_news(std::size_t lane) {
  if (has_news_[lane]) return;
  has_news_[lane] = true;
  with_news_.push_back(static_cast<std::uint32_t>(lane));
}

void Join::note_failure(const Channel& lane) {
  if (failed_here_) return;
  failure_ = lane.failure;
  // A failure from before the split comes down every lane, behind elements that are still to be processed.
  failed_here_ = split_ == nullptr || lane.failure != split_->failure();
  if (!failed_here_) return;
  for (Channel* other : lanes_) {
    if (other->closed || carries(other->consumer_lane, failure_)) continue;
    graph.abandon(*other);
    if (mode_ == Mode::first_come) note_news(other->consumer_lane);
  }
  nudge();
}

/// Whether the same failure is on its way down this lane too, through a teleport.
bool Join::carries(std::size_t lane, const std::exception_ptr& failure) const {
  return graph.topology.carries(statement, nodes_[lane].begin, nodes_[lane].end, failure);
}

void Join::restore() {
  awaited_ = halted_ = nullptr;
  if (region_ != nullptr) region_->forget_batches();
  if (mode_ == Mode::first_come) {
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) note_news(lane);
  }
  nudge();
}

void Join::list_awaited(std::vector<Node*>& awaited) const {
  if (awaited_ != nullptr) return awaited.push_back(awaited_->producer);
  Mover::list_awaited(awaited);
}

bool Join::waits_elsewhere(const Channel& lane) const {
  return mode_ == Mode::ordered && awaited_ != nullptr && awaited_ != &lane;
}

bool Join::is_starved() const { return (mode_ == Mode::in_turn && awaited_ != nullptr) || Mover::is_starved(); }

/// If the awaited lane cannot move until a full one does, the full ones have to grow. If it is busy or blocked
/// in the program's own code, it may be waiting for them or just slow, so they grow only with time.
bool Join::unstick() {
  if (awaited_ == nullptr || holder != nullptr || mode_ != Mode::in_turn) return false;
  if (std::ranges::none_of(lanes_, holds_up_writer)) return false;
  if (graph.topology.can_progress(*awaited_->producer)) {
    lend_to_full_lanes();
    return true;
  }
  for (Channel* lane : lanes_) {
    if (!holds_up_writer(lane)) continue;
    lane->stretch();
    graph.note_taken(*lane);
  }
  return true;
}

void Join::lend_to_full_lanes() {
  const Time time = graph.update_time();
  if (!standstill_) standstill_ = {time, time + patience};
  if (time < standstill_->next_loan) return;
  standstill_->next_loan = time + time_between_loans;

  // What elements own shows only in the memory of the process. That may have grown for other reasons, so a
  // few elements are always let in.
  const std::size_t resident = resident_bytes();
  least_resident_ = std::min(least_resident_.value_or(resident), resident);
  const std::size_t growth = resident - *least_resident_;
  const double allowance = backlog_allowance(time - standstill_->since);
  for (Channel* lane : lanes_) {
    if (!holds_up_writer(lane)) continue;
    const std::size_t own_bytes = lane->lent_room() * lane->type()->size;
    const bool is_weighed = lane->type()->destroy != nullptr && lane->lent_room() >= unweighed_elements;
    if (2 * static_cast<double>(is_weighed ? std::max(own_bytes, growth) : own_bytes) > allowance) continue;
    lane->lend_room();
    graph.note_taken(*lane);
  }
}

void Join::join_first_come() {
  if (mode_ != Mode::in_turn) return;
  mode_ = Mode::first_come;
  awaited_ = nullptr;
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) note_news(lane);
  nudge();
}

void Join::advance(Lock& lock) {
  if (output_->halt) return;  // until the outer region restores this node
  standstill_.reset();
  awaited_ = halted_ = nullptr;
  const bool interrupting = region_ != nullptr && region_->is_interrupting();
  if (mode_ == Mode::first_come) {
    take_first_come();
  } else if (!interrupting) {
    mode_ == Mode::ordered ? take_in_order() : take_in_turn();
  }
  const bool ran_dry = awaited_ != nullptr && awaited_->size() == awaited_->claimed() - awaited_->released();
  // While the lock is given up, news from the awaited lane nudges this node again.
  if (carry_out(lock) && !ran_dry) return nudge();
  if (holder != nullptr || cancelled_ || output_->halt) return;

  if (interrupting) {
    if (with_news_.empty() && region_->finish_interrupting(lock)) restore();
  } else if (const Halt* const halt = find_halt()) {
    if (region_->is_nested()) return pass_on(*halt);
    region_->interrupt(*halt);
    awaited_ = nullptr;
    nudge();
  } else if (open_lanes_ == 0) {
    close_down(lock, region_ != nullptr ? region_->failure() : failure_);
  }
}

void Join::wind_up(Lock& lock) {
  if (region_ != nullptr) region_->dissolve();
  close_down(lock, output_->abandoned ? nullptr : thrown_);
}

/// The join fails as a filter behind it would: the lanes are cancelled, and the failure follows its output.
void Join::on_throw(Channel& /*output*/, const std::exception_ptr& failure) {
  if (region_ != nullptr && region_->is_nested()) {
    region_->note_halt();
    return pass_on({{}, Exit::by_exception, failure});
  }
  thrown_ = failure;
  statement.has_failed = true;
  cancel();
}

/// Leaves an early exit to the outer region.
void Join::pass_on(const Halt& halt) {
  region_->outer().note_halt();
  graph.halt(*output_, halt);
}

/// The early exit that has come to its turn, if any.
const Halt* Join::find_halt() const {
  if (region_ == nullptr) return nullptr;
  if (mode_ == Mode::first_come) return region_->find_unordered_halt(lanes_);
  if (halted_ != nullptr) return &*halted_->halt;
  const Channel& before = split_->input();  // a filter before a nested region has halted
  const bool is_next = mode_ == Mode::ordered && !region_->has_batches() && before.halt && before.is_drained();
  return is_next ? &*before.halt : nullptr;
}

/// Plans to move elements. Returns false if there are none, or there is no room.
bool Join::take_from(Channel& lane, std::size_t most) {
  if (plan_move(lane, *output_, most) > 0) return true;
  if (lane.unclaimed() == 0) {
    awaited_ = &lane;
    if (lane.halt) halted_ = &lane;
  }
  return false;
}

void Join::retire(Channel& lane) {
  if (is_retired_[lane.consumer_lane]) return;
  is_retired_[lane.consumer_lane] = true;
  --open_lanes_;
}

void Join::take_in_turn() {
  const auto has_halted = [](const Channel* lane) { return lane->halt.has_value(); };
  const bool is_halting = region_ != nullptr && region_->is_halting() && std::ranges::any_of(lanes_, has_halted);
  while (open_lanes_ > 0 && !plan_is_full()) {
    Channel& lane = *lanes_[next_open_[previous_]];
    // Once a lane has halted nothing more is dealt, so there is no waiting for one that has done its share.
    const bool is_done = is_halting && !lane.halt && region_->has_caught_up(lane.consumer_lane);
    if (lane.unclaimed() == 0) lane.look();
    if (lane.abandoned || (lane.closed && lane.unclaimed() == 0)) {
      retire(lane);
      next_open_[previous_] = next_open_[lane.consumer_lane];
    } else if ((is_done && lane.unclaimed() == 0) || take_from(lane, open_lanes_ == 1 ? lane.unclaimed() : 1)) {
      previous_ = lane.consumer_lane;
    } else {
      return;
    }
  }
}

void Join::take_first_come() {
  // Lanes that are not emptied go to the back, so each gets its turn at a full output.
  const std::size_t count = with_news_.size();
  std::size_t seen = 0;
  for (; seen < count && !plan_is_full(); ++seen) {
    Channel& lane = *lanes_[with_news_[seen]];
    const bool is_dropped = lane.abandoned && region_ == nullptr;
    lane.look();
    if (!is_dropped && lane.unclaimed() > 0 && plan_move(lane, *output_, lane.unclaimed()) == 0) break;
    if (!is_dropped && lane.unclaimed() > 0) {
      with_news_.push_back(lane.consumer_lane);
      continue;
    }
    has_news_[lane.consumer_lane] = false;
    if (is_dropped || lane.closed) retire(lane);
  }
  with_news_.erase(with_news_.begin(), with_news_.begin() + static_cast<std::ptrdiff_t>(seen));
}

void Join::take_in_order() {
  while (region_->has_batches() && !plan_is_full()) {
    const std::optional<std::size_t> index = region_->oldest_batch();
    if (!index) {
      plan_mark(*output_);
      region_->note_joined();
      continue;
    }
    Channel& lane = *lanes_[*index];
    if (lane.unclaimed() == 0) lane.look();
    if (take_mark(lane)) {
      region_->note_joined();
    } else if (!take_from(lane, before_mark(lane))) {
      return;
    }
  }
  // Then come the epilogues, lane by lane.
  while (!region_->has_batches() && region_->is_closing() && last_lane_ < lanes_.size()) {
    Channel& lane = *lanes_[last_lane_];
    lane.look();
    if (lane.closed && lane.unclaimed() == 0) {
      retire(lane);
      ++last_lane_;
    } else if (!take_from(lane, lane.unclaimed())) {
      return;
    }
  }
}

}  // namespace sluice::detail
