"""A fault for each analysis, by its file in analysis/: a piece of the text, and what takes its place."""


def negated(condition):
    return condition, f"!({condition})"


def never(condition):
    return condition, "false"


def always(condition):
    return condition, "true"


FAULTS = {
    "library/functions": ('"localtime gmtime"', '"gmtime"'),
    "model/permits": ('"allow_race"', '"allow_races"'),
    "model/hooks": never("is_hook(function, library_function)"),
    "extract/body_library_uses": always("traits.has(Trait::keeps_nothing)"),
    "ir/builder": ("is_promoted_[code_[operand].variable()] = false;", "continue;"),
    "ir/control_flow": always("block == above"),
    "core/call_graph": ("most_copies = 16", "most_copies = 0"),
    "core/memory": never("step == element_step"),
    "core/points_to": ("return include(cell(location), constraint.set());", "return;"),
    "core/flow": always("!reach.enters_statements"),
    "core/streams": never("owner.written->split == frontend::Split::broadcast"),
    "core/stage_order": never("placed.written->kind == GraphKind::branches"),
    "core/concurrency": never("has_input(graph)"),
    "core/threads": never("is_running(spawn, other)"),
    "core/escape": always("depths_[pointer] == call_graph_.depth_of(pointer)"),
    "symbolic/terms": ("wrapping_sum(parts[i].coefficient,", "wrapping_sum(0,"),
    "symbolic/values": never("instruction.has(Flag::unique)"),
    "symbolic/loads": always("writers.empty()"),
    "symbolic/invariants": never("cursors.size() > 1"),
    "symbolic/runs": always("equal.contains(id)"),
    "symbolic/prover": always("search(goal, relevant)"),
    "sharing/lockset": never("each.is_shared || match->is_shared"),
    "sharing/lock_aliases": never("points_to_.memory()[candidates[0]].is_many"),
    "sharing/stale_pointers": always("handed_.empty()"),
    "sharing/ownership": never("arrives_twice(inside, inside, object, fork)"),
    "sharing/transfers": never("each.has(Flag::removes) && takes(load, store)"),
    "sharing/publication": never("transfers_.unordered.contains(points_to_.memory()[location].object)"),
    "sharing/signals": always("test.sure_if_taken != !is_taken"),
    "sharing/handoffs": never("!has_received(later, message, fork, known)"),
    "sharing/barriers": always("(*one & *other).none()"),
    "sharing/once": never("llvm::any_of(others, is_it)"),
    "sharing/dependence_test": never("!differ_if(pair, equal, differing)"),
    "carried/extents": never("starts_anywhere(store) && !varies(end)"),
    "carried/fill_coverage": never("llvm::any_of(all, shares_cursor)"),
    "carried/array_definitions": never("each == start"),
    "carried/strings": always("paths_.must_pass(write, terminators, read)"),
    "carried/outcomes": always("proves_true(count_of(store), known)"),
    "carried/scratch_proof": ("if (definitions.empty()) return false;", "if (definitions.empty()) return true;"),
    "carried/carried": always("!instruction.has(Flag::keeps_value)"),
    "checks/races": never("facts_.initialises(node, location)"),
    "checks/state": ("!instruction.operands.empty()) return of_control(node);", "false) return none;"),
    "checks/lock_hazards": never("is_sorted(first) && is_sorted(second)"),
    "checks/join_rates": never("pushes > 0 && flow.loop_of(block) != head"),
    "checks/symbols": always("first.stream_types == function.stream_types"),
    "checks/remote": never("facts.initialises(node, location)"),
    "checks/senders": never("passes_teleport(node)"),
    "checks/replication": always("!call_graph_.filter_of(instance).is_replicable"),
    "checks/unread_input": always("renews(node, inputs)"),
    "repair/dependences": always("!can_follow(read.node, node)"),
    "repair/groups": never("body->second.is_constexpr"),
    "repair/units": never("repeats && has_push(passage)"),
    "repair/planner": never("groups_.can_be_atomic(group)"),
    "cost/frequency": ("return *known != 0 ? 1 : 0;", "return 0.5;"),
    "cost/cost": never("!is_self_contained"),
    "tuning/traits": never("flow.leaves_early()"),
    "tuning/switching": never("first.op == Op::phi"),
    "tuning/inlining": never("has(name, Scheduling::changes_thread)"),
    "tuning/chains": never("inlining.must_be_last"),
    "tuning/presets": negated("action.nanoseconds < handover_cost"),
    "profile/counters": (": -surplus[junction]", ": surplus[junction]"),
}
