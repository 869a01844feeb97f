// The program's stream graphs in Graphviz's DOT language.
#pragma once

#include "analysis/checks/races.hpp"
#include "analysis/checks/state.hpp"
#include "analysis/report/loads.hpp"
#include "analysis/report/note_builder.hpp"

namespace sluice::analysis {

std::string draw_graphs(const NoteBuilder& builder, llvm::ArrayRef<State> states, llvm::ArrayRef<Race> races,
                        const Loads& loads, const Chains& chains);

}  // namespace sluice::analysis
