#include "reorder_join.hpp"

namespace sluice::detail {

using EntryState = ReorderBuffer::Entry::State;

bool ReorderJoin::note_news(Channel& lane) {
  news_.add(lane);
  return true;
}

void ReorderJoin::discard_held(Lock& lock) {
  std::list<ReorderBuffer::Entry> entries = buffer().clear();
  if (entries.empty()) return;
  const Graph::Unlocked unlocked(graph, lock);
  entries.clear();
}

bool ReorderJoin::merge(Lock& /*lock*/) {
  news_.collect();
  buffer().read_log();
  while (buffer().oldest() != nullptr && pass_on(*buffer().oldest())) buffer().pop_oldest();

  const ReorderBuffer::Entry* const oldest = buffer().oldest();
  const bool is_stalled = oldest != nullptr && !output_->is_full() && !output_->is_capped();
  buffer().set_stalled(is_stalled);
  while (is_stalled && !output_->budget().is_exceeded() && news_.front() != nullptr) hold_results(*news_.pop());
  fence();
  region_->note_progress();
  if (oldest == nullptr) return merge_epilogues();
  // It hears of each lane's news anyway, so it waits for one only to say what holds it up.
  const bool is_passed_on = oldest->passed_on == oldest->held.size();
  if (oldest->state == EntryState::in_lane && is_passed_on && lanes_[oldest->lane]->is_drained())
    return await_lane(*lanes_[oldest->lane]);
  return false;
}

/// Returns whether the whole batch has gone on.
bool ReorderJoin::pass_on(ReorderBuffer::Entry& entry) {
  if (entry.state == EntryState::outer_mark) return output_->push_mark(), true;
  if (entry.state == EntryState::undealt) return false;
  Channel& lane = *lanes_[entry.lane];
  if (!entry.held.empty()) output_->copy_weight(lane);
  if (!buffer().pass_on(entry, *output_)) return false;
  if (entry.state == EntryState::complete) return true;
  lane.look();
  const bool has_moved = transfer(lane, *output_, std::min(lane.before_mark(), output_->room())) > 0;
  const bool is_complete = lane.take_mark();
  if (is_complete) buffer().complete(entry);
  if (has_moved || is_complete) graph.note_taken(lane);
  return is_complete;
}

void ReorderJoin::hold_results(Channel& lane) {
  lane.look();
  buffer().read_log();  // which then has all the batches whose results are visible
  // The oldest batch's results go straight on.
  for (ReorderBuffer::Entry* entry = nullptr;
       (entry = buffer().next_of(lane.consumer_lane)) != nullptr && entry != buffer().oldest();) {
    buffer().hold(*entry, lane, lane.before_mark());
    if (!lane.take_mark()) break;
    buffer().complete(*entry);
  }
  graph.note_taken(lane);
}

}  // namespace sluice::detail
