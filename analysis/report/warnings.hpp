// The analyses' findings as diagnostics.
#pragma once

#include "analysis/join_rates.hpp"
#include "analysis/lock_hazards.hpp"
#include "analysis/repair/planner.hpp"
#include "analysis/replication.hpp"
#include "analysis/report/narrator.hpp"
#include "analysis/unread_input.hpp"

namespace sluice::analysis {

/// With `is_syncing`, a race that can be repaired gives a remark.
frontend::Diagnostic describe_race(const Narrator& narrator, const Race& race, const Repair& repair, bool is_syncing);
frontend::Diagnostic describe_state(const Narrator& narrator, const State& state, StageId replicated);
frontend::Diagnostic describe_doubt(const Narrator& narrator, const State& state, StageId replicated);
frontend::Diagnostic describe_disorder(const Narrator& narrator, StageId replicated, const Disorder& disorder);
frontend::Diagnostic describe_unread_input(const Narrator& narrator, const UnreadInput& input);
frontend::Diagnostic describe_unequal_branches(const Narrator& narrator, const UnequalBranches& branches);
frontend::Diagnostic describe_inversion(const Narrator& narrator, const Inversion& inversion);
frontend::Diagnostic describe_blocked_wait(const Narrator& narrator, const BlockedWait& blocked);
frontend::Diagnostic describe_thread_binding(const Narrator& narrator, const ThreadBinding& binding);
frontend::Diagnostic describe_foreign_thread_local(const Narrator& narrator, const ForeignThreadLocal& found);

}  // namespace sluice::analysis
