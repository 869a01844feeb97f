// Sums up each filter in words, for an editor to show: its stream types, its state and its cost.
#pragma once

#include "analysis/report/note_builder.hpp"

namespace sluice::analysis {

/// Of a template, each instantiation has its own.
struct FilterSummary {
  frontend::Place name;
  std::vector<frontend::Place> calls;
  std::string stream_types;
  std::string state;
  std::string cost;
};

/// `budget` is in steps.
std::vector<FilterSummary> summarise_filters(Module program, const FileOpener& open, std::uint64_t budget);

}  // namespace sluice::analysis
