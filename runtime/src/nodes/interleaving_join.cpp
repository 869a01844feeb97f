#include "interleaving_join.hpp"

#include <algorithm>

#include "element_mover.hpp"
#include "exact_split.hpp"

namespace sluice::detail {

Node::Cost InterleavingJoin::cost() const {
  return lanes_.size() > ExactSplit::few_lanes ? Cost::finite : Cost::trivial;
}

bool InterleavingJoin::merge(Lock& lock) {
  if (cursors_.empty()) {
    touched_.reserve(lanes_.size());
    is_touched_.resize(lanes_.size());
    cursors_.resize(lanes_.size());
    moves_elements_ = !stays_in_place(output_->type()) && (chaos() == nullptr || chaos()->below(4) != 0);
  }
  NumberQueue& deals = region_->deals;
  deals.look();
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
  if (empty_lane_ != nullptr) return await_lane(*empty_lane_);
  if (deals.available() == 0) return merge_epilogues();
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
      count = with_mover(output_->type(), [&](auto move) { return gather(move, lanes, slots); });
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
    const auto is_spent = [&] {
      return cursor.mark == cursor.last_mark || static_cast<Mark>(*cursor.mark - cursor.first) > cursor.count;
    };
    if (is_spent() && (!open(lanes[done]) || is_spent())) [[unlikely]] {
      break;
    }
    const Mark begin = cursor.taken;
    const Mark end = *cursor.mark - cursor.first;
    if (end - begin > slots.count - filled) break;
    ++cursor.mark;
    cursor.taken = end;
    char* const origin = cursor.origin;
    for (Mark i = begin; i != end; ++i) move(slots.data + (filled++ * move.size), origin + (i * move.size));
  }
  if (filled > 0) {
    output_->copy_weight(*lanes_[lanes[0]]);
    output_->publish(filled);
  }
  return done;
}

/// The slow way, which also passes on the results of an action that is not over. Returns whether it is.
bool InterleavingJoin::take_one(std::uint32_t lane) {
  if (lane == Region::outer_mark) return output_->push_mark(), true;
  commit(lane);
  touch(lane);
  Channel& channel = *lanes_[lane];
  channel.look();
  transfer(channel, *output_, std::min(channel.before_mark(), output_->room()));
  if (channel.take_mark()) return true;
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
  if (channel.followed != nowhere) return false;
  touch(lane);
  channel.look();
  const std::span<const Mark> marks = channel.marks->peek();
  const Span results = channel.front(largest_batch * largest_batch);
  cursors_[lane] = {marks.data(),
                    marks.data() + marks.size(),
                    results.data,
                    static_cast<Mark>(channel.released()),
                    0,
                    static_cast<Mark>(results.count)};
  return true;
}

void InterleavingJoin::commit(std::uint32_t lane) noexcept {
  const Cursor cursor = std::exchange(cursors_[lane], {});
  if (cursor.mark == nullptr) return;
  Channel& channel = *lanes_[lane];
  channel.destroy({cursor.origin, cursor.taken});
  channel.release(cursor.taken);
  channel.marks->release(static_cast<std::size_t>(cursor.mark - channel.marks->peek().data()));
}

}  // namespace sluice::detail
