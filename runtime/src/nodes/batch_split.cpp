#include "batch_split.hpp"

#include <algorithm>
#include <utility>

#include "region.hpp"

namespace sluice::detail {
namespace {

constexpr Nanoseconds overdue_batch = 2 * longest_batch_time;

}  // namespace

void BatchSplit::launch() {
  if (!manner_.may_wait && region_ != nullptr)
    narrowest_ = width_ = 2 * static_cast<std::size_t>(settings().parallelism());
  graph.watch(*this);
  Router::launch();
}

void BatchSplit::on_room(Channel& lane) {
  if (!lane.is_drained() || (region_ != nullptr && lane.marks_written() == 0)) return;
  freed_.add(lane);
  notify();
}

void BatchSplit::restore() {
  for (Channel* lane : lanes_) freed_.add(*lane);
  Split::restore();
}

void BatchSplit::discard_held(Lock& lock) {
  if (rests_.empty()) return;
  std::map<Position, Rest> rests = std::exchange(rests_, {});
  const Graph::Unlocked unlocked(graph, lock);
  rests.clear();
}

void BatchSplit::log_batch(std::uint32_t lane) { region_->batches().note_dealt(lane); }

void BatchSplit::follow_replicas() {
  if (!manner_.varies) return;
  if (RandomSource* const random = chaos_over(manner_.group != nullptr ? manner_.group->replicas : nullptr)) {
    if (random->below(8) == 0) tuned_lanes_ = 1 + random->below(lanes_.size());
  } else if (manner_.group != nullptr) {
    tuned_lanes_ = manner_.group->replicas->value();
  }
}

void BatchSplit::collect_free_lanes() {
  states_.resize(lanes_.size());
  for (freed_.collect(); const Channel* const lane = freed_.pop();) {
    // The news may be older than the last batch that the lane got.
    if (lane->size() > 0) continue;
    LaneState& own = states_[lane->producer_lane];
    own.is_free = true;
    if (!std::exchange(own.is_listed, true)) free_lanes_.push_back(lane->producer_lane);
  }
}

std::optional<std::uint32_t> BatchSplit::choose_lane() {
  const std::size_t working = working_lanes();
  if (std::exchange(sorted_for_, working) < working) {
    free_lanes_.insert(free_lanes_.end(), spare_lanes_.begin(), spare_lanes_.end());
    spare_lanes_.clear();
  }
  for (; !free_lanes_.empty(); free_lanes_.pop_front()) {
    const std::uint32_t lane = free_lanes_.front();
    states_[lane].is_listed = is_free(lane) && !lanes_[lane]->abandoned;
    if (!states_[lane].is_listed) continue;
    if (lane < working) return lane;
    spare_lanes_.push_back(lane);
  }
  return std::nullopt;
}

bool BatchSplit::has_room_in_log() {
  if (!is_ordered() || region_->batches().has_room(working_lanes())) return true;
  region_->await_progress();
  return region_->batches().has_room(working_lanes());
}

/// The last elements of a stream or of a round are shared out, since nothing follows them until all are done.
std::size_t BatchSplit::batch_for(const Channel& lane, std::size_t available) const {
  if (manner_.deals_singly) return 1;
  const std::size_t shares = 2 * working_lanes();
  const std::size_t wanted = std::clamp<std::size_t>(
      input_->capacity() / shares, 1, std::min(lane.consumer->batch_size.load(), lane.largest_capacity()));
  const bool is_running_dry = input_->closed || (input_->producer->is_router() && !input_->is_full());
  if (!is_running_dry || working_lanes() == 1)
    return std::min(lane.largest_capacity(), without_small_rest(wanted, available));
  constexpr std::size_t few = 64;  // dear elements, which are worth a hand-over even in small numbers
  return std::clamp(available / shares, 1 + ((wanted - 1) / (input_->closed || wanted <= few ? 8 : 2)), wanted);
}

/// Before a batch that starts at `first` in the input goes into a lane.
void BatchSplit::occupy(Channel& lane, Position first, Time birth) {
  LaneState& own = states_[lane.producer_lane];
  const bool is_first_in_list = !free_lanes_.empty() && free_lanes_.front() == lane.producer_lane;
  if (is_first_in_list) free_lanes_.pop_front();
  own = {false, own.is_listed && !is_first_in_list, recent_time, first - lane.total(), birth};
  const std::size_t wanted = std::min(largest_batch, lane.consumer->batch_size * working_lanes());
  batch_size.refresh(wanted);
}

bool BatchSplit::deal(Lock& /*lock*/) {
  follow_replicas();
  collect_free_lanes();
  while (!rests_.empty() && deal_piece_of_rest()) {
  }
  while (rests_.empty() && !is_halting() && (input_->available() > 0 || input_->has_marks()) && has_room_in_log()) {
    if (input_->take_mark()) {
      region_->batches().note_outer_mark();
      region_->join().notify();
      continue;
    }
    const std::size_t available = input_->before_mark();
    const std::optional<std::uint32_t> number = available > 0 ? choose_lane() : std::nullopt;
    if (!number) break;
    Channel& lane = *lanes_[*number];
    if (is_ordered()) log_batch(*number);
    const std::size_t count = std::min(available, batch_for(lane, available));
    occupy(lane, input_->released(), input_->birth(count));
    transfer(*input_, lane, count);
    end_batch(lane);
  }
  return false;
}

/// The join finds each lane's batches in the order of the input. So in an ordered region a piece goes only to a lane
/// whose results it has all taken. The lane that the earliest rest came from has none but earlier ones, so there will
/// be one.
bool BatchSplit::deal_piece_of_rest() {
  if (is_ordered()) region_->await_progress();
  const auto can_take = [&](const Channel* lane) {
    const std::uint32_t number = lane->producer_lane;
    return is_free(number) && !lane->abandoned &&
           (!is_ordered() || region_->join().inputs()[number]->marks->released() == lane->marks_written());
  };
  const auto found = std::ranges::find_if(lanes_, can_take);
  if (found == lanes_.end()) return false;
  Channel& lane = **found;
  auto earliest = rests_.extract(rests_.begin());
  auto& [rest, birth] = earliest.mapped();
  const std::size_t most =
      std::clamp<std::size_t>(rest.front().size() / (2 * working_lanes()), 1, lane.consumer->batch_size);
  const bool is_last = rest.size() == 1 && most == rest.front().size();
  occupy(lane, earliest.key(), birth);
  lane.stamp(birth);
  Slice piece = rest.front().take(most);
  if (rest.front().size() == 0) rest.pop_front();
  earliest.key() += most;
  if (!is_last) rests_.insert(std::move(earliest));
  if (is_ordered()) region_->batches().note_piece_dealt(lane.producer_lane, is_last);
  lane.append(std::move(piece));
  end_batch(lane);
  return true;
}

void BatchSplit::cut(Channel& lane) {
  const std::optional<Position> first = lane.consumer->cut_batch();
  if (!first || *first >= lane.total()) return;
  const LaneState& own = states_[lane.producer_lane];
  Rest& rest = rests_[*first + own.offset];
  rest.birth = own.birth;
  for (Slice& slice : lane.take_back(*first)) rest.slices.push_back(std::move(slice));
  if (region_ != nullptr) {
    lane.marks->back() = static_cast<Mark>(*first);
    if (is_ordered()) region_->batches().reserve_rest(lane.producer_lane);
    region_->reopen();
  }
  notify();
}

bool BatchSplit::on_tick() {
  if (state != State::idle || states_.empty() || holder != nullptr || cancelled_ ||
      (region_ != nullptr && region_->was_emptied()))
    return false;
  const Nanoseconds overdue = chaos() != nullptr ? Nanoseconds(0) : overdue_batch;
  bool is_at_work = false;
  bool may_cut_later = false;
  for (Channel* lane : lanes_) {
    if (lane->consumer->state != State::running || !lane->consumer->is_executing()) continue;
    is_at_work = true;
    if (lane->size() < 2 || lane->abandoned) continue;
    may_cut_later = true;
    if (recent_time - states_[lane->producer_lane].dealt_at >= overdue) cut(*lane);
  }
  if (input_->size() == 0 && rests_.empty()) return may_cut_later;

  const std::size_t working = working_lanes();
  if (std::exchange(dealt_at_last_tick_, input_->released()) == input_->released()) {
    if (is_at_work && width_ < lanes_.size()) width_ *= 2;
  } else if (width_ > narrowest_ && !Runtime::get().pool.has_lent_tokens()) {
    width_ /= 2;  // lanes beyond the cores' need only cut the batches short, and crowd the caches
  }
  follow_replicas();
  if (working_lanes() > working) notify();
  const bool may_widen = width_ < lanes_.size() || (manner_.varies && settings().strategy != Strategy::off);
  return may_cut_later || (is_at_work && may_widen && working < lanes_.size());
}

/// If not, the split is notified when that may have changed.
bool AlternativeSplit::has_caught_up(std::size_t lane) {
  region_->await_progress();
  return region_->has_caught_up(lane);
}

std::optional<std::uint32_t> AlternativeSplit::choose_lane() {
  if (!has_chosen_) {
    for (; chosen_ < lanes_.size(); ++chosen_) {
      if (!has_caught_up(chosen_)) return std::nullopt;
    }
    selection_.start_afresh();
    chosen_ = selection_.choose(chaos());
    has_chosen_ = true;
  } else if (!challenger_) {
    // A trial is timed to the end of its lane.
    if (!is_free(chosen_) || (selection_.is_on_trial(chosen_) && !has_caught_up(chosen_))) return std::nullopt;
    selection_.settle(chosen_, lanes_[chosen_]->released());
    if (const std::size_t choice = selection_.choose(chaos()); choice != chosen_) challenger_ = choice;
  }
  if (challenger_) {
    if (!has_caught_up(chosen_)) return std::nullopt;
    selection_.settle(chosen_, lanes_[chosen_]->released());
    chosen_ = *challenger_;
    challenger_.reset();
  }
  return static_cast<std::uint32_t>(chosen_);
}

}  // namespace sluice::detail
