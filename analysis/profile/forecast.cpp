#include "analysis/profile/forecast.hpp"

#include <llvm/ADT/DenseSet.h>

#include <functional>

#include "analysis/cost/frequency.hpp"
#include "analysis/cost/pieces.hpp"

namespace sluice::analysis {
namespace {

std::optional<FunctionKey> key_in(const Module& program, const Function& function) {
  if (function.site == none || function.is_assumed || function.is_initialiser) return std::nullopt;
  const Site& site = program.sites[function.site];
  return FunctionKey{program.files[site.file].real_path, site.range.begin};
}

/// A bare edge has no code to go by, and takes what its junction has left.
void fill_gaps(const SourceFunction& function, std::vector<double>& runs) {
  std::vector<double> surplus(function.junctions);
  for (const auto& [block, count] : llvm::zip(function.blocks, runs)) {
    if (count < 0) continue;
    surplus[block.to] += count;
    surplus[block.from] -= count;
  }
  for (auto&& [block, count] : llvm::zip(function.blocks, runs)) {
    if (count >= 0) continue;
    count = std::max(0.0, std::exchange(surplus[block.from], 0));
    surplus[block.to] += count;
  }
}

}  // namespace

Forecast::Forecast(const Module& program) : functions_(program) {
  for (const Function& function : program.functions) {
    if (const auto key = key_in(program, function)) by_key_.emplace(*key, &function);
  }
}

std::vector<double> Forecast::frequencies_of(const Function& function) const {
  const ControlFlow& flow = functions_.flow_of(function);
  std::vector<double> frequencies = block_frequencies(function, flow, estimate_branches(function, flow, {}));
  if (flow.work() == none) return frequencies;
  // For a cost, the stream never ends. Here the epilogue runs once, like the prologue.
  BranchOdds odds = estimate_branches(function, flow, {});
  std::ranges::reverse(odds[flow.block_of(flow.work())]);
  const std::vector<double> ending = block_frequencies(function, flow, odds);
  for (const auto& [block, frequency, at_end] : llvm::zip(function.blocks, frequencies, ending)) {
    if (flow.phase_of(block.begin) == Phase::epilogue) frequency = at_end;
  }
  return frequencies;
}

std::vector<double> Forecast::runs_in(const SourceFunction& function) const {
  struct Piece {
    frontend::Range range;
    std::size_t block;
  };
  std::vector<Piece> pieces;
  for (const auto& [index, block] : llvm::enumerate(function.blocks)) {
    for (const frontend::Range range : block.pieces) pieces.push_back({range, index});
  }
  std::vector<double> runs(function.blocks.size(), -1);
  runs[0] = runs[function.unit] = 1;
  if (const auto known = by_key_.find(key_of(function)); known != by_key_.end()) {
    for (const auto& [block, frequency] : llvm::zip(known->second->blocks, frequencies_of(*known->second))) {
      for (const frontend::Offset offset : block.statements) {
        const Piece* const piece = piece_at(pieces, offset);
        if (piece != nullptr && runs[piece->block] < 0) runs[piece->block] = frequency;
      }
    }
    for (const Piece& piece : pieces) runs[piece.block] = std::max(0.0, runs[piece.block]);  // it cannot be reached
  }
  fill_gaps(function, runs);
  return runs;
}

std::vector<std::pair<const Function*, double>> Forecast::callees_of(const Function& function) const {
  std::vector<std::pair<const Function*, double>> callees;
  for (const auto& [block, frequency] : llvm::zip(function.blocks, frequencies_of(function))) {
    for (const Instruction& call : function.code_of(block)) {
      if (call.op != Op::call && call.op != Op::start) continue;
      const auto targets = functions_.targets_of(function, call);
      for (const Function* target : targets) callees.emplace_back(target, frequency / size_of(targets));
    }
  }
  return callees;
}

// Callers come before their callees in reverse postorder. A recursion counts as a loop, as in the cost model.
std::map<FunctionKey, double> Forecast::calls_from(const FunctionKey& root) const {
  const auto known = by_key_.find(root);
  if (known == by_key_.end()) return {{root, 1}};
  std::vector<const Function*> postorder;
  llvm::DenseMap<const Function*, bool> is_open;
  llvm::DenseSet<const Function*> recursive;
  const std::function<void(const Function*)> visit = [&](const Function* function) {
    if (const auto [entry, is_new] = is_open.try_emplace(function, true); !is_new) {
      if (entry->second) recursive.insert(function);
      return;
    }
    for (const auto& [callee, frequency] : callees_of(*function)) visit(callee);
    is_open[function] = false;
    postorder.push_back(function);
  };
  visit(known->second);

  llvm::DenseMap<const Function*, double> calls{{known->second, 1}};
  std::map<FunctionKey, double> result;
  for (const Function* function : llvm::reverse(postorder)) {
    const double own = calls[function] / (recursive.contains(function) ? 1 - loop_odds : 1);
    if (const auto key = key_in(functions_.module(), *function)) result[*key] += own;
    for (const auto& [callee, frequency] : callees_of(*function)) calls[callee] += own * frequency;
  }
  return result;
}

}  // namespace sluice::analysis
