#include "branch_join.hpp"

#include <algorithm>

#include "element_mover.hpp"

namespace sluice::detail {

void BranchJoin::add_lane(Channel& lane, NodeRange nodes) {
  Join::add_lane(lane, nodes);
  if (!next_open_.empty()) next_open_.back() = lane.consumer_lane;
  next_open_.push_back(0);
  previous_ = lane.consumer_lane;
}

void BranchJoin::launch() {
  if (!is_first_come_) graph.watch(*this);
  Router::launch();
}

bool BranchJoin::note_news(Channel& lane) {
  if (is_first_come_) news_.add(lane);
  return is_first_come_;
}

void BranchJoin::join_first_come() {
  if (std::exchange(is_first_come_, true)) return;
  stop_waiting();
  for (Channel* lane : lanes_) note_news(*lane);
  notify();
}

/// Lanes that are not emptied go to the back, so each gets its turn at a full output.
bool BranchJoin::take_first_come() {
  bool has_more = false;
  for (news_.collect(); Channel* const lane = news_.front();) {
    const bool is_dropped = lane->abandoned && region_ == nullptr;
    if (!is_dropped && lane->size() > 0 && output_->is_full()) return false;
    news_.pop();
    lane->look();
    if (!is_dropped && transfer(*lane, *output_, output_->room()) > 0) graph.note_taken(*lane);
    if (!is_dropped && lane->available() > 0) {
      news_.add(*lane);
      has_more = true;
    } else if (is_dropped || lane->closed) {
      retire(*lane);
    }
  }
  return has_more || !news_.empty();
}

bool BranchJoin::take_in_turn(Lock& lock) {
  constexpr std::size_t most_singles = 512;
  const auto has_halted = [](const Channel* lane) { return lane->halt.has_value(); };
  const bool is_halting = region_ != nullptr && region_->is_halting() && std::ranges::any_of(lanes_, has_halted);
  if (const std::size_t rounds = open_lanes() > 1 ? count_full_rounds() : 0; rounds > 1) {
    take_rounds(lock, rounds);
    return true;
  }
  for (std::size_t singles = 0; open_lanes() > 0; ++singles) {
    if (singles == std::max(most_singles, 2 * open_lanes())) return true;
    Channel& lane = *lanes_[next_open_[previous_]];
    // Once a lane has halted nothing more is dealt, so there is no waiting for one that has done its share.
    const bool is_done = is_halting && !lane.halt && region_->has_caught_up(lane.consumer_lane);
    lane.look();
    if (lane.abandoned || (lane.closed && lane.available() == 0)) {
      retire(lane);
      next_open_[previous_] = next_open_[lane.consumer_lane];
      continue;
    }
    if (lane.available() == 0 && !is_done) return await_lane(lane);
    if (lane.available() > 0) {
      const std::size_t room = output_->room();
      if (room == 0) return false;
      transfer(lane, *output_, open_lanes() == 1 ? room : 1);
      graph.note_taken(lane);
    }
    previous_ = lane.consumer_lane;
    if (singles == open_lanes() && count_full_rounds() > 1) return true;
  }
  return false;
}

/// How many times it can go round the lanes in one loop. It gives up at the first lane that has too little.
std::size_t BranchJoin::count_full_rounds() {
  if (open_lanes() < 2 || stays_in_place(output_->type())) return 0;
  std::size_t rounds = std::min(largest_batch, output_->room() / open_lanes());
  round_.clear();
  for (std::size_t lane = next_open_[previous_]; rounds > 1 && round_.size() < open_lanes(); lane = next_open_[lane]) {
    Channel& channel = *round_.emplace_back(lanes_[lane]);
    channel.look();
    rounds = channel.abandoned || channel.followed != nowhere ? 0 : channel.front(rounds).count;
  }
  return rounds > 1 ? std::min(rounds, output_->writable(rounds * open_lanes()).count / open_lanes()) : 0;
}

void BranchJoin::take_rounds(Lock& lock, std::size_t rounds) {
  {
    output_->stamp(earliest_birth(round_, rounds));
    const Moving moving(graph, lock, output_->type(), rounds * round_.size());
    with_mover(output_->type(), [&](auto move) {
      char* first_slot = output_->free_slots().data;
      const std::size_t stride = round_.size() * move.size;
      for (Channel* lane : round_) {
        const Span span = lane->front(rounds);
#pragma GCC unroll 4
        for (std::size_t i = 0; i < span.count; ++i) move(first_slot + (i * stride), span.data + (i * move.size));
        lane->discard(span);
        lane->release(rounds);
        first_slot += move.size;
      }
    });
    output_->copy_weight(*round_[0]);
    output_->publish(rounds * round_.size());
  }
  for (Channel* lane : round_) graph.note_taken(*lane);
}

/// If the awaited lane cannot move until a full one does, the full ones have to grow.
bool BranchJoin::resolve_stall() {
  const std::vector<Channel*> full = full_lanes();
  if (full.empty()) return false;
  const Channel* const turn = awaited();
  if (const Channel* const lane =
          backlog_.relieve(graph, full, graph.topology.prospect_of(*turn->producer), output_->total())) {
    // The awaited lane may be held open by suspects alone, which have had all the time to send that memory allows.
    if (graph.topology.overrule_suspects(*turn->producer)) return true;
    const std::string place =
        "the round-robin join behind " + describe(*lane) + ", which pushes more than " + describe(*turn) + ",";
    graph.abort(statement, std::make_exception_ptr(backlog_error(*lane, place, "join first-come with '?=>'")));
  }
  return true;
}

}  // namespace sluice::detail
