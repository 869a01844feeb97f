// Turns a plan into the nodes and channels of a statement.
#pragma once

#include <sluice/detail/abi.hpp>

#include "lane.hpp"
#include "statement.hpp"

namespace sluice::detail {

/// Builds a statement without the graph's lock, and takes it apart again when it has run.
class Launch {
 public:
  /// `input` and `output` are those of the filter that holds the statement, or null if it does not use them.
  /// `lane` is set if the statement reads the input of a filter in a region.
  Launch(Statement& statement, const Options& options, const Plan& plan, Channel* input, Channel* output,
         const Lane* lane = nullptr);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  /// With the lock: puts the statement's outer nodes at the ends of those two channels.
  void connect() const noexcept;

 private:
  Statement& statement_;
  Node* reader_ = nullptr;
  Node* writer_ = nullptr;
};

/// Whether a plan is a call that run_tasks() can take.
bool is_plain_task(const Plan& plan) noexcept;

std::size_t count_operands(const Plan& plan) noexcept;
const Plan& operand_at(const Plan& plan, std::size_t index) noexcept;

/// The alternative that a statement runs if it cannot switch between them.
std::size_t choose_once(Contest& contest);

}  // namespace sluice::detail
