// The result of each analysis as text, for people and for tests.
#pragma once

#include "analysis/report/note_builder.hpp"

namespace sluice::analysis {

std::string dump_points_to(const NoteBuilder& builder);
std::string dump_locksets(const NoteBuilder& builder);
std::string dump_accesses(const NoteBuilder& builder, ProgramFacts& facts);

}  // namespace sluice::analysis
