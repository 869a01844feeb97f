// The program's stream graphs in Graphviz's DOT language.
#pragma once

#include "analysis/conflict.hpp"
#include "analysis/report/loads.hpp"
#include "analysis/report/narrator.hpp"
#include "analysis/state.hpp"

namespace sluice::analysis {

std::string draw_graphs(const Narrator& narrator, llvm::ArrayRef<State> states, llvm::ArrayRef<Race> races,
                        const Loads& loads, const Chains& chains);

}  // namespace sluice::analysis
