// Turns a plan into the nodes and channels of a statement.
#pragma once

#include <sluice/detail/abi.hpp>

#include "../channel/lane.hpp"
#include "../graph/statement.hpp"

namespace sluice::detail {

/// Needs no lock. `input` and `output` are those of the filter that holds the statement, or null if it does not use
/// them. `lane` is set if the statement reads the input of a filter in a region.
Ends build_statement(Statement& statement, const Options& options, const Plan& plan, Channel* input, Channel* output,
                     const Lane* lane = nullptr);

/// Whether a plan is a call that run_tasks() can take.
bool is_plain_task(const Plan& plan) noexcept;

std::size_t count_operands(const Plan& plan) noexcept;
const Plan& operand_at(const Plan& plan, std::size_t index) noexcept;

}  // namespace sluice::detail
