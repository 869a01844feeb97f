#include "selection.hpp"

#include <utility>

namespace sluice::detail {

bool Selection::is_open() const noexcept {
  if (record_ == nullptr) return settings().is_chaotic();
  return settings().strategy != Strategy::off && !record_->alternative->is_pinned();
}

bool Selection::is_on_trial(std::size_t arm) const noexcept {
  return is_timed() && std::cmp_not_equal(record_->alternative->value(), arm);
}

std::size_t Selection::choose(RandomSource* chaos) {
  if (chaos != nullptr && is_open()) return chaos->below(count_);
  return record_ != nullptr ? Session::get().choose(*record_, static_cast<int>(count_)) : 0;
}

const Account* Selection::open_account(std::size_t arm, const Account* outer) {
  if (!is_timed()) return outer;
  arms_.resize(count_);
  Arm& opened = *(arms_[arm] = std::make_unique<Arm>());
  opened.account = {&opened.meter, 1, outer};
  return &opened.account;
}

void Selection::start_afresh() noexcept {
  for (const auto& arm : arms_) arm->settled.busy = arm->meter.read().busy;
}

void Selection::settle(std::size_t arm, Position elements) {
  if (!is_timed()) return;
  const Work total{arms_[arm]->meter.read().busy, elements};
  const Work fresh = total - std::exchange(arms_[arm]->settled, total);
  if (fresh.elements > 0 || fresh.busy.count() > 0)
    Session::get().observe(*record_, static_cast<int>(arm), static_cast<double>(fresh.elements), fresh.busy);
}

void Selection::settle_run(std::size_t arm, Nanoseconds time) {
  if (is_timed()) Session::get().observe(*record_, static_cast<int>(arm), 1, time);
}

}  // namespace sluice::detail
