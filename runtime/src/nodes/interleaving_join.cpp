#include "interleaving_join.hpp"

#include <algorithm>

#include "element_mover.hpp"
#include "exact_split.hpp"

namespace sluice::detail {

Node::Cost InterleavingJoin::cost() const {
  return lanes_.size() > ExactSplit::few_lanes ? Cost::finite : Cost::trivial;
}

void InterleavingJoin::restore() {
  prologues_seen_ = lanes_.size();
  Join::restore();
}

/// With one result for each element, the prologues have none. But one of them may fail, and that comes first.
bool InterleavingJoin::await_prologues() {
  for (; prologues_seen_ < lanes_.size() && region_->deals.available() > 0; ++prologues_seen_) {
    Channel& lane = *lanes_[prologues_seen_];
    await_lane(lane);
    if (lane.marks_written() == 0 && !has_left(lane)) return true;
    stop_waiting();
    if (lane.marks_written() == 0) take_end(lane);
    if (open_lanes() == 0) return true;
    region_->deals.release(1);
  }
  return false;
}

bool InterleavingJoin::has_left(const Channel& lane) const noexcept { return region_->is_routed && lane.closed; }

/// With no element under way, passes on the rest of the routed branches that have left between two, as `until` does.
void InterleavingJoin::merge_leavers() {
  const bool has_passed_prologues = region_->deals.released() >= lanes_.size();
  if (!has_passed_prologues || region_->has_batches() || region_->is_closing()) return;
  for (Channel* lane : lanes_) {
    if (!has_left(*lane) || is_retired(lane->consumer_lane)) continue;
    lane->look();
    if (transfer(*lane, *output_, output_->room()) > 0) graph.note_taken(*lane);
    if (lane->available() == 0) take_end(*lane);
  }
}

bool InterleavingJoin::merge(Lock& lock) {
  if (open_lanes() == 0) return false;
  if (cursors_.empty()) {
    touched_.reserve(lanes_.size());
    is_touched_.resize(lanes_.size());
    cursors_.resize(lanes_.size());
    moves_elements_ = !stays_in_place(output_->type()) && (chaos() == nullptr || chaos()->below(4) != 0);
  }
  NumberQueue& deals = region_->deals;
  deals.look();
  if (region_->is_one_to_one && await_prologues()) return false;
  const Position before = deals.released();
  const std::size_t most = std::min(deals.available(), largest_batch + (64 * lanes_.size()));
  empty_lane_ = nullptr;
  {
    const Moving moving(graph, lock, output_->type(), most);
    const auto commit_all = [this](void* /*self*/) {
      for (const std::uint32_t lane : touched_) commit(lane);
    };
    const std::unique_ptr<void, decltype(commit_all)> guard(this, commit_all);
    take_elements(most);
  }
  for (const std::uint32_t lane : touched_) {
    is_touched_[lane] = false;
    graph.note_taken(*lanes_[lane]);
  }
  touched_.clear();
  fence();
  region_->note_progress();
  if (empty_lane_ != nullptr) {
    if (await_lane(*empty_lane_)) return true;
    if (!has_left(*empty_lane_)) return false;
    stop_waiting();
    take_end(*empty_lane_);
    return true;
  }
  if (region_->is_routed) merge_leavers();
  if (deals.available() == 0) return open_lanes() > 0 && merge_epilogues();
  return deals.released() - before == most;
}

/// Needs no lock.
void InterleavingJoin::take_elements(std::size_t most) {
  NumberQueue& deals = region_->deals;
  while (most > 0) {
    const std::span<const std::uint32_t> lanes = deals.peek(most);
    std::size_t count = 0;
    if (moves_elements_) {
      const Span slots = output_->type() != nullptr ? output_->writable(most) : Span();
      count = with_mover(output_->type(), [&](auto move) {
        return region_->is_one_to_one ? gather_one_each(move, lanes, slots) : gather(move, lanes, slots);
      });
    }
    if (count == 0 && !take_one(lanes[0])) return;
    count = std::max<std::size_t>(count, 1);
    deals.release(count);
    most -= count;
  }
}

/// Returns for how many of the elements that were dealt it has passed on all the results.
template <class Move>
std::size_t InterleavingJoin::gather(Move move, std::span<const std::uint32_t> lanes, Span slots) noexcept {
  Cursor* const cursors = cursors_.data();
  std::size_t filled = 0;
  std::size_t done = 0;
  for (; done < lanes.size() && lanes[done] != Region::outer_mark; ++done) {
    Cursor& cursor = cursors[lanes[done]];
    const auto results = [&] { return static_cast<Mark>(*cursor.mark - cursor.position); };
    const auto is_spent = [&] {
      return cursor.mark == cursor.last_mark ||
             results() * move.size > static_cast<std::size_t>(cursor.end - cursor.next);
    };
    if (is_spent() && (!open(lanes[done]) || is_spent())) [[unlikely]] {
      break;
    }
    const std::size_t count = results();
    if (count > slots.count - filled) break;
    char* const first = std::exchange(cursor.next, cursor.next + (count * move.size));
    cursor.position = *cursor.mark++;
    for (std::size_t i = 0; i < count; ++i) move(slots.data + (filled++ * move.size), first + (i * move.size));
  }
  if (filled > 0) {
    output_->stamp_as(*lanes_[lanes[0]]);
    output_->copy_weight(*lanes_[lanes[0]]);
    output_->publish(filled);
  }
  return done;
}

template <class Move>
std::size_t InterleavingJoin::gather_one_each(Move move, std::span<const std::uint32_t> lanes, Span slots) noexcept {
  Cursor* const cursors = cursors_.data();
  const std::size_t most = std::min(lanes.size(), slots.count);
  std::size_t done = 0;
  for (; done < most && lanes[done] != Region::outer_mark; ++done) {
    Cursor& cursor = cursors[lanes[done]];
    if (cursor.next == cursor.end && (!open(lanes[done]) || cursor.next == cursor.end)) [[unlikely]] {
      break;
    }
    move(slots.data + (done * move.size), std::exchange(cursor.next, cursor.next + move.size));
  }
  if (done > 0) {
    output_->stamp_as(*lanes_[lanes[0]]);
    output_->copy_weight(*lanes_[lanes[0]]);
    output_->publish(done);
  }
  return done;
}

/// The slow way, which also passes on the results of an action that is not over. Returns whether it is.
bool InterleavingJoin::take_one(std::uint32_t lane) {
  if (lane == Region::outer_mark) return output_->push_mark(), true;
  if (is_retired(lane)) return true;
  commit(lane);
  touch(lane);
  Channel& channel = *lanes_[lane];
  channel.look();
  const std::size_t results = std::min(channel.before_mark(), region_->is_one_to_one ? 1 : SIZE_MAX);
  const std::size_t taken = transfer(channel, *output_, std::min(results, output_->room()));
  if (region_->is_one_to_one ? taken == 1 : channel.take_mark()) return true;
  if (channel.before_mark() == 0) empty_lane_ = &channel;
  return false;
}

void InterleavingJoin::touch(std::uint32_t lane) noexcept {
  if (is_touched_[lane]) return;
  is_touched_[lane] = true;
  touched_.push_back(lane);
}

bool InterleavingJoin::open(std::uint32_t lane) noexcept {
  commit(lane);
  Channel& channel = *lanes_[lane];
  channel.look();
  if (channel.followed != nowhere) return false;
  touch(lane);
  const std::span<const Mark> marks = channel.marks != nullptr ? channel.marks->peek() : std::span<Mark>();
  const Span results = channel.front();
  char* const end = results.count > 0 ? results.data + (results.count * channel.type()->size) : nullptr;
  cursors_[lane] = {results.data,
                    end,
                    results.data,
                    marks.data(),
                    marks.data() + marks.size(),
                    static_cast<Mark>(channel.released())};
  return true;
}

void InterleavingJoin::commit(std::uint32_t lane) noexcept {
  const Cursor cursor = std::exchange(cursors_[lane], {});
  Channel& channel = *lanes_[lane];
  if (cursor.next != cursor.first) {
    const std::size_t count = static_cast<std::size_t>(cursor.next - cursor.first) / channel.type()->size;
    channel.discard({cursor.first, count});
    channel.release(count);
  }
  if (cursor.mark != nullptr)
    channel.marks->release(static_cast<std::size_t>(cursor.mark - channel.marks->peek().data()));
}

}  // namespace sluice::detail
