#include "mover.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "debugging.hpp"

namespace sluice::detail {
namespace {

constexpr std::size_t longest_plan = 512;

/// Copying fewer bytes is quicker than giving up the lock and taking it again.
constexpr std::size_t bytes_worth_unlocking = 8192;

}  // namespace

void Mover::launch() {
  for (Channel* input : inputs()) graph.note_taken(*input);  // tells a split that this lane is free
  Node::launch();
}

void Mover::cancel() {
  if (state == State::finished || std::exchange(cancelled_, true)) return;
  for (Channel* input : inputs()) graph.abandon(*input);
  nudge();
}

void Mover::step(Lock& lock) {
  has_news_ = false;
  try {
    if (cancelled_) return wind_up(lock);
    advance(lock);
  } catch (...) {
    commit(0, 0);
    has_news_ = true;
    throw;
  }
}

void Mover::wind_up(Lock& lock) { close_down(lock, nullptr); }

void Mover::on_throw(Channel& /*to*/, const std::exception_ptr& failure) { std::rethrow_exception(failure); }

void Mover::close_down(Lock& lock, const std::exception_ptr& failure) {
  for (Channel* output : outputs()) {
    if (!output->closed) graph.close(*output, failure);
  }
  for (Channel* input : inputs()) graph.abandon(*input);
  for (Channel* input : inputs()) graph.discard(lock, *input);
  graph.finish(*this);
}

void Mover::add(const Transfer& transfer) {
  plan_.push_back(transfer);
  if (transfer.source.count == 0) return;
  if (transfer.to != nullptr) plan_.back().target = transfer.to->reserve(transfer.source.count);
  const ElementType& type = *transfer.from->type();
  runs_program_code_ = runs_program_code_ || transfer.construct != nullptr || type.destroy != nullptr;
  planned_bytes_ += transfer.source.count * type.size;
}

std::size_t Mover::plan_move(Channel& from, Channel& to, std::size_t most, Construct convert) {
  if (most == 0 || from.unclaimed() == 0) return 0;
  const Span span = from.claim(std::min(most, to.writable()));
  if (span.count > 0) add({&from, &to, span, nullptr, convert != nullptr ? convert : from.type()->move, true});
  return span.count;
}

void Mover::plan_copy(Channel& from, Span elements, Channel& to, Construct copy) {
  add({&from, &to, elements, nullptr, copy, false});
}

void Mover::plan_drop(Channel& from, Span elements) { add({&from, nullptr, elements, nullptr, nullptr, true}); }

void Mover::plan_mark(Channel& to) {
  to.marks.reserve(1);
  to.marks.push(to.written() + to.reserved());
  if (plan_.empty() || plan_.back().to != &to) add({nullptr, &to, {}, nullptr, nullptr, false});
}

bool Mover::take_mark(Channel& from) {
  if (from.marks.empty() || from.marks[0] != from.claimed()) return false;
  from.marks.pop();
  if (plan_.empty() || plan_.back().from != &from) plan_drop(from, {});
  return true;
}

std::size_t Mover::before_mark(const Channel& from) noexcept {
  if (from.marks.empty()) return from.unclaimed();
  return std::min<std::size_t>(from.unclaimed(), from.marks[0] - from.claimed());
}

bool Mover::plan_is_full() const noexcept { return plan_.size() >= longest_plan; }

bool Mover::carry_out(Lock& lock) {
  if (plan_.empty()) return false;
  std::size_t done = 0;
  std::size_t partly_done = 0;
  try {
    if (runs_program_code_ || planned_bytes_ >= bytes_worth_unlocking) {
      const Graph::Unlocked unlocked(graph, lock);
      execute(done, partly_done);
    } else {
      execute(done, partly_done);
    }
  } catch (...) {
    Channel& to = *plan_[done].to;
    commit(done, partly_done);
    // A node that was told to stop meanwhile has only run ahead.
    if (holder == nullptr && !cancelled_) on_throw(to, std::current_exception());
    return true;
  }
  commit(done, 0);
  return true;
}

/// The counts say how far it came if an element's constructor throws.
void Mover::execute(std::size_t& done, std::size_t& partly_done) {
  for (; done < plan_.size(); ++done) {
    const Transfer& transfer = plan_[done];
    const auto [source, count] = transfer.source;
    if (count == 0) continue;
    const std::size_t size = transfer.from->type()->size;
    if (transfer.to == nullptr) {
      transfer.from->destroy(transfer.source);
    } else if (transfer.construct == nullptr) {
      std::memcpy(transfer.target, source, count * size);
    } else {
      for (; partly_done < count; ++partly_done) {
        char* const element = source + (partly_done * size);
        transfer.construct(transfer.target + (partly_done * transfer.to->type()->size), element);
        if (transfer.consumes) transfer.from->destroy({element, 1});
      }
      partly_done = 0;
    }
  }
}

void Mover::commit(std::size_t done, std::size_t partly_done) {
  for (std::size_t i = 0; i < plan_.size(); ++i) {
    Transfer& transfer = plan_[i];
    if (i >= done) transfer.source.count = i == done ? partly_done : 0;
    if (transfer.source.count == 0) continue;
    if (transfer.to != nullptr) {
      if (transfer.from->followed != nowhere)
        follow_transfer(*transfer.from, *transfer.to, transfer.source.count, transfer.consumes);
      transfer.to->publish(transfer.source.count);
    }
    if (transfer.consumes) transfer.from->release(transfer.source.count);
  }
  for (const Transfer& transfer : plan_) {
    if (transfer.to != nullptr) {
      transfer.to->drop_reservations();
      if (done < plan_.size()) transfer.to->marks.drop_beyond(transfer.to->written());
      graph.announce(*transfer.to);
    }
    if (transfer.consumes) {
      transfer.from->drop_claims();
      graph.note_taken(*transfer.from);
    }
  }
  plan_.clear();
  runs_program_code_ = false;
  planned_bytes_ = 0;
}

}  // namespace sluice::detail
