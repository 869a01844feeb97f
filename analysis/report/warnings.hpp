// The analyses' findings as diagnostics.
#pragma once

#include "analysis/checks/join_rates.hpp"
#include "analysis/checks/lock_hazards.hpp"
#include "analysis/checks/remote.hpp"
#include "analysis/checks/replication.hpp"
#include "analysis/checks/unread_input.hpp"
#include "analysis/repair/planner.hpp"
#include "analysis/report/note_builder.hpp"

namespace sluice::analysis {

/// With `is_syncing`, a race that can be repaired gives a remark.
frontend::Diagnostic describe_race(const NoteBuilder& builder, const Race& race, const Repair& repair, bool is_syncing);
frontend::Diagnostic describe_state(const NoteBuilder& builder, const State& state, StageId replicated);
frontend::Diagnostic describe_doubt(const NoteBuilder& builder, const State& state, StageId replicated);
frontend::Diagnostic describe_disorder(const NoteBuilder& builder, StageId replicated, const Disorder& disorder);
void report_divergence(const NoteBuilder& builder, const Divergence& found, frontend::Diagnostics& diagnostics);
void report_unordered_branch(const NoteBuilder& builder, StageId branch, const Disorder& disorder,
                             frontend::Diagnostics& diagnostics);
frontend::Diagnostic describe_unread_input(const NoteBuilder& builder, const UnreadInput& input);
frontend::Diagnostic describe_unequal_branches(const NoteBuilder& builder, const UnequalBranches& branches);
frontend::Diagnostic describe_inversion(const NoteBuilder& builder, const Inversion& inversion);
frontend::Diagnostic describe_blocked_wait(const NoteBuilder& builder, const BlockedWait& blocked);
frontend::Diagnostic describe_thread_binding(const NoteBuilder& builder, const ThreadBinding& binding);
frontend::Diagnostic describe_foreign_thread_local(const NoteBuilder& builder, const ForeignThreadLocal& found);

}  // namespace sluice::analysis
