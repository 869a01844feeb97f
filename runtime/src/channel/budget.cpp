#include "budget.hpp"

#include <bit>

#include "../support/platform.hpp"

namespace sluice::detail {

bool Budget::is_exhausted_by(Bytes buffer) const {
  if (!is_exceeded() || likely(buffer) < limit_ / 2) return false;
  if (is_stated_ && known_ >= limit_ && buffer.known >= limit_ / 2) return true;
  // The process may have grown for other reasons, so a suspicion counts only once memory is really short.
  const std::size_t left = available_memory();
  return buffer.known > left / 3 || likely(buffer) / 3 > left;
}

void Budget::inspect() noexcept {
  if (!has_suspects_) return;
  const std::size_t resident = resident_bytes();
  least_resident_ = std::min(least_resident_.value_or(resident), resident);
  growth_.refresh(resident - *least_resident_);
}

Charge::Charge(Budget& budget, std::size_t buffers) noexcept
    : budget_(budget),
      unit_(std::bit_floor(std::max<std::size_t>(1, budget.limit() / (8 * std::max<std::size_t>(buffers, 8))))) {}

bool Charge::set(Bytes bytes) noexcept {
  const bool has_changed = set(known_, budget_.known_, bytes.known);
  const bool can_matter = budget_.growth_ > budget_.limit() / 4;
  return set(suspected_, budget_.suspected_, can_matter ? bytes.suspected : 0) || has_changed;
}

// Both ends of a channel may do this at once. Adding before the exchange keeps the total from dipping below zero.
bool Charge::set(Atomic<std::size_t>& own, Atomic<std::size_t>& total, std::size_t bytes) const noexcept {
  const std::size_t rounded = bytes & ~(unit_ - 1);
  if (own == rounded) return false;
  total.fetch_add(rounded);
  total.fetch_sub(own.exchange(rounded));
  return true;
}

}  // namespace sluice::detail
