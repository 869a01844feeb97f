// What the profiler has found, and the two forms that it takes.
#pragma once

#include "tools/profile/runner.hpp"
#include "tools/profile/statistics.hpp"
#include "tools/profile/subject.hpp"

namespace sluice::profile {

struct BlockResult {
  enum class Status : std::uint8_t { converged, not_converged, never_reached, estimated };

  double mean = 0;
  Interval interval{mean, mean};
  bool has_varied = false;
  double samples_needed = 0;
  Status status = Status::estimated;
  bool is_hot = false;
};

struct FunctionResult {
  const Function* function;
  std::vector<BlockResult> blocks;
};

struct FailedSample {
  std::uint64_t number;  // from 1
  Outcome outcome;
};

struct Results {
  std::vector<FunctionResult> functions;
  std::uint64_t samples = 0;  // those that count
  std::uint64_t failures = 0;
  std::vector<FailedSample> first_failures;
  std::optional<FailedSample> first_with_status;  // a whole run that counts, though its exit status is not 0
  std::size_t counters = 0;
  bool has_converged = true;
};

/// The hot core is the fewest blocks that make this share of all blocks' runs.
inline constexpr double core_share = 0.9;

/// Visits the blocks that have code, in the order of the text.
template <class Result, class Visit>
void for_each_block(Result& result, Visit visit) {
  const std::vector<analysis::SourceBlock>& blocks = result.function->blocks;
  std::multimap<frontend::Offset, std::size_t> order;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (!blocks[i].pieces.empty()) order.emplace(blocks[i].pieces[0].begin, i);
  }
  for (const auto& [start, index] : order) visit(blocks[index], result.blocks[index]);
}

std::string to_json(const Results& results, const Options& options);
std::string to_annotated_source(const Results& results, const Options& options);

}  // namespace sluice::profile
