// How often each block of a function runs, estimated from its code alone.
//
// The heuristics and their odds, their combination, and the propagation are those of Wu and Larus, "Static Branch
// Frequency and Program Profile Analysis" (1994). A loop that counts between constants needs no heuristic.
#pragma once

#include <optional>

#include "analysis/ir/control_flow.hpp"

namespace sluice::analysis {

/// The parameters of a function that are known numbers, by their places.
using Arguments = std::vector<std::optional<std::int64_t>>;

/// How likely a loop is to go round once more.
inline constexpr double loop_odds = 0.88;

/// The number that a value is, given the arguments.
std::optional<std::int64_t> known_number(const Function& function, const Arguments& arguments, ValueId value);

/// Dempster and Shafer's rule, for two independent estimates of one event.
double combine_odds(double first, double second);

/// For each block, the chance of each of its successors.
using BranchOdds = std::vector<llvm::SmallVector<double, 2>>;
BranchOdds estimate_branches(const Function& function, const ControlFlow& flow, const Arguments& arguments);

/// For each block, its runs in one call. Those in a work block are for one action.
std::vector<double> block_frequencies(const Function& function, const ControlFlow& flow, const BranchOdds& odds);

}  // namespace sluice::analysis
