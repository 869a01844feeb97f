#include "zip_join.hpp"

#include <algorithm>

namespace sluice::detail {

void ZipJoin::launch() {
  firsts_.resize(lanes_.size());
  graph.watch(*this);
  Router::launch();
}

bool ZipJoin::merge(Lock& lock) {
  if (open_lanes() == 0) return false;
  std::size_t count = largest_batch;
  Channel* empty = nullptr;
  for (Channel* lane : lanes_) {
    lane->look();
    if (lane->available() == 0 && lane->closed) return end_with(lane->failure), false;
    if (lane->available() == 0 && empty == nullptr) empty = lane;
    count = lane->front(count).count;
  }
  if (empty != nullptr) return await_lane(*empty);
  count = std::min(count, output_->room());
  if (count == 0) return false;
  zip(lock, std::min(count, output_->writable(count).count));
  for (Channel* lane : lanes_) graph.note_taken(*lane);
  return open_lanes() > 0;
}

void ZipJoin::zip(Lock& lock, std::size_t count) {
  std::size_t done = 0;
  std::exception_ptr failure;
  {
    const Moving moving(graph, lock, output_->type(), count);
    for (Channel* lane : lanes_) firsts_[lane->consumer_lane] = lane->front(count).data;
    try {
      plan_.zip(output_->free_slots().data, firsts_.data(), count, done);
    } catch (...) {
      failure = std::current_exception();
    }
    output_->stamp(earliest_birth(lanes_, done));
    for (Channel* lane : lanes_) {
      lane->discard(lane->front(done));
      lane->release(done);
    }
    output_->copy_weight(
        **std::ranges::max_element(lanes_, {}, [](const Channel* lane) { return lane->weight().most(); }));
    output_->publish(done);
  }
  if (failure) end_with(failure);
}

/// Lanes with an input of their own never hold each other up, unless through a teleport.
bool ZipJoin::resolve_stall() {
  const std::vector<Channel*> full = full_lanes();
  if (full.empty()) return false;
  const Channel& turn = *awaited();
  const Topology::Prospect prospect = graph.topology.prospect_of(*turn.producer);
  if (!shares_input_ && prospect != Topology::Prospect::stuck) return false;
  if (const Channel* const lane = backlog_.relieve(graph, full, prospect, output_->total())) {
    if (graph.topology.overrule_suspects(*turn.producer)) return true;
    const std::string place = "the zip behind " + describe(*lane) + ", which pushes more than " + describe(turn) + ",";
    graph.abort(statement, std::make_exception_ptr(backlog_error(*lane, place, "let them push at the same rate")));
  }
  return true;
}

}  // namespace sluice::detail
