#include "join.hpp"

#include <utility>

#include "split.hpp"

namespace sluice::detail {

void Join::add_lane(Channel& lane, NodeRange nodes) {
  lane.consumer = this;
  lane.consumer_lane = static_cast<std::uint32_t>(lanes_.size());
  lanes_.push_back(&lane);
  nodes_.push_back(nodes);
  is_retired_.push_back(false);
  ++open_lanes_;
  for (std::size_t number = nodes.begin; split_ == nullptr && !has_waiting_source_ && number < nodes.end; ++number)
    has_waiting_source_ = statement.nodes[number]->awaits_other_threads();
}

void Join::on_input(Channel& lane) {
  if (state == State::finished) return;
  if (region_ != nullptr) region_->note_progress();
  const bool is_urgent =
      note_news(lane) || (region_ != nullptr && (region_->is_halting() || region_->is_interrupting()));
  const Channel* const turn = awaited_;
  if (is_urgent || turn == nullptr || turn == &lane) notify();
}

void Join::on_end(Channel& lane) {
  if (state != State::finished && region_ == nullptr && lane.failure && !lane.abandoned && !takes_failures_in_turn())
    note_failure(lane);
  on_input(lane);
}

void Join::on_room(Channel& /*output*/) {
  if (awaited_ == nullptr) notify();
}

void Join::note_failure(const Channel& lane) {
  if (failed_here_) return;
  failure_ = lane.failure;
  // A failure from before the split comes down every lane, behind elements that are still to be processed.
  failed_here_ = split_ == nullptr || lane.failure != split_->failure();
  if (!failed_here_) return;
  for (Channel* other : lanes_) {
    // The same failure may be on its way down another lane too, through a teleport.
    const NodeRange& nodes = nodes_of(*other);
    if (other->closed || graph.topology.carries(statement, nodes.begin, nodes.end, failure_)) continue;
    graph.abandon(*other);
    note_news(*other);
  }
  notify();
}

void Join::restore() {
  awaited_ = nullptr;
  if (region_ != nullptr) region_->forget_batches();
  for (Channel* lane : lanes_) note_news(*lane);
  notify();
}

void Join::list_awaited(std::vector<Node*>& awaited) const {
  if (const Channel* const lane = awaited_) return awaited.push_back(lane->producer);
  Router::list_awaited(awaited);
}

Node::Leaving Join::leaving() const noexcept { return split_ != nullptr ? split_->leaving() : Leaving::in_parallel; }

Node::Merging Join::merging() const noexcept {
  if (split_ != nullptr) return Merging::no_sources;
  return is_first_come() || has_waiting_source_ ? Merging::at_once : Merging::in_turn;
}

bool Join::await_lane(Channel& lane) noexcept {
  awaited_ = &lane;
  fence();
  lane.look();
  return lane.available() > 0 || (lane.marks != nullptr && lane.marks->available() > 0);
}

void Join::retire(const Channel& lane) noexcept {
  if (is_retired_[lane.consumer_lane]) return;
  is_retired_[lane.consumer_lane] = true;
  --open_lanes_;
}

void Join::end_with(const std::exception_ptr& failure) noexcept {
  failure_ = failure;
  for (const Channel* lane : lanes_) retire(*lane);
}

void Join::take_end(const Channel& lane) noexcept {
  region_->is_routed&& lane.failure ? end_with(lane.failure) : retire(lane);
}

std::vector<Channel*> Join::full_lanes() const {
  std::vector<Channel*> full;
  if (awaited_ == nullptr || state != State::idle || holder != nullptr) return full;
  for (Channel* lane : lanes_) {
    if (lane->is_full() && !lane->closed && !lane->abandoned) full.push_back(lane);
  }
  return full;
}

Time Join::earliest_birth(Channels lanes, std::size_t count) noexcept {
  Time birth = never;
  for (Channel* lane : lanes) birth = std::min(birth, lane->birth(count));
  return birth;
}

std::string Join::describe(const Channel& lane) const {
  const NodeRange& nodes = nodes_of(lane);
  for (std::size_t number = nodes.end; number > nodes.begin; --number) {
    const Node& node = *statement.nodes[number - 1];
    if (!node.is_router() && node.name() != nullptr) return std::string("'") + node.name() + "'";
  }
  return "a branch";
}

bool Join::merge_epilogues() {
  for (; region_->is_closing() && !region_->has_batches() && epilogue_lane_ < lanes_.size(); ++epilogue_lane_) {
    Channel& lane = *lanes_[epilogue_lane_];
    lane.look();
    if (transfer(lane, *output_, output_->room()) > 0) graph.note_taken(lane);
    if (lane.available() > 0) return false;
    if (!lane.closed) return await_lane(lane);
    take_end(lane);
    if (open_lanes_ == 0) break;
  }
  return false;
}

Router::Outcome Join::advance(Lock& lock) {
  if (output_->halt) return Outcome::done;  // until the outer region restores this node
  if (awaited_ != nullptr) awaited_.exchange(nullptr);
  fence();
  const bool is_interrupting = region_ != nullptr && region_->is_interrupting();
  const bool has_more = (!is_interrupting || is_first_come()) && merge(lock);
  Graph::announce(*output_);
  if (has_more) return notify(), Outcome::done;
  if (holder != nullptr || cancelled_ || output_->halt) return Outcome::done;

  const bool may_halt = region_ != nullptr && (is_interrupting || region_->is_halting() || split_->input().halt);
  if (!may_halt && open_lanes_ > 0) return Outcome::done;
  if (!lock.is_whole()) return Outcome::needs_whole_lock;
  if (is_interrupting) {
    if (!has_unmerged() && region_->finish_interrupting(lock)) restore();
  } else if (const Halt* const halt = find_halt(); halt != nullptr && region_->is_nested()) {
    region_->outer().note_halt();  // early exits are left to the outermost region
    Graph::halt(*output_, *halt);
  } else if (halt != nullptr) {
    region_->interrupt(*halt);
    awaited_ = nullptr;
    notify();
  } else if (open_lanes_ == 0) {
    close_down(lock, region_ != nullptr && !region_->is_routed ? region_->failure() : failure_);
  }
  return Outcome::done;
}

void Join::wind_up(Lock& lock) {
  if (region_ != nullptr) region_->dissolve();
  close_down(lock, nullptr);
}

/// The early exit that has come to its turn, if any.
const Halt* Join::find_halt() const {
  if (region_ == nullptr) return nullptr;
  if (is_first_come()) return region_->find_unordered_halt(lanes_);
  if (const Channel* const lane = awaited_; lane != nullptr && lane->halt && lane->is_drained()) return &*lane->halt;
  // With no batch left, a filter can only have left between two elements, as `until` does.
  for (const Channel* lane : lanes_) {
    if (!region_->has_batches() && lane->halt && lane->is_drained()) return &*lane->halt;
  }
  const Channel& before = split_->input();  // a filter before a nested region has halted
  const bool is_next = region_->is_ordered() && !region_->has_batches() && before.halt && before.is_drained();
  return is_next ? &*before.halt : nullptr;
}

}  // namespace sluice::detail
