// One run of a `??`: it asks which alternative to use, and tells the tuner what that has cost.
#pragma once

#include <memory>
#include <vector>

#include <sluice/tuning/random_source.hpp>
#include "gauge.hpp"

namespace sluice::detail {

/// One thread uses it at a time: the one that runs its split.
class Selection {
 public:
  /// `record` is null for a statement that the compiler has not described.
  Selection(StageRecord* record, std::size_t count) noexcept : record_(record), count_(count) {}

  std::size_t count() const noexcept { return count_; }
  /// Whether any but one alternative may ever be chosen.
  bool is_open() const noexcept;
  /// Whether what the alternatives cost is wanted.
  bool is_timed() const noexcept { return record_ != nullptr && record_->bandit != nullptr; }
  /// Whether an alternative is only being tried.
  bool is_on_trial(std::size_t arm) const noexcept;

  /// `chaos` is null unless tuning is chaotic.
  std::size_t choose(RandomSource* chaos);

  /// What the filters of an alternative book their time to.
  const Account* open_account(std::size_t arm, const Account* outer);
  /// Leaves the time so far, that of the prologues, out.
  void start_afresh() noexcept;
  /// Tells the tuner what an alternative has done since the last time. It has taken `elements` in all.
  void settle(std::size_t arm, Position elements);
  /// The same for tasks, which have no account.
  void settle_run(std::size_t arm, Nanoseconds time);

 private:
  struct Arm {
    Meter meter;
    Account account;
    Work settled;
  };

  StageRecord* record_;
  std::size_t count_;
  std::vector<std::unique_ptr<Arm>> arms_;
};

}  // namespace sluice::detail
