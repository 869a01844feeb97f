// Counts what one run of a statement is built from, and enters that in the statement's record.
#pragma once

#include <sluice/detail/abi.hpp>

#include <vector>

#include "session.hpp"

namespace sluice::detail {

class Census {
 public:
  explicit Census(Site* site)
      : record_(Session::record_of(site)), copies_(record_ != nullptr ? record_->stages.size() : 0) {}

  /// Null for a conversion, and for what the compiler has not described.
  StageRecord* find(const Plan& plan) const noexcept {
    return record_ != nullptr ? record_->find(plan.stage) : nullptr;
  }

  // `group` is the innermost `+` around the plan whose replicas vary.
  StageRecord* count_call(const Plan& call, StageRecord* group) noexcept;
  void count_group(const Plan& replicas, std::size_t lanes, bool varies, StageRecord* group) noexcept;

  /// Returns the statement's mode, or null.
  Knob* publish() const noexcept;

 private:
  StatementRecord* record_;
  std::vector<int> copies_;
};

}  // namespace sluice::detail
