#include "analysis/analyse.hpp"

#include <malloc.h>

#include "analysis/ir/text.hpp"
#include "analysis/report/dumps.hpp"
#include "analysis/report/explanation.hpp"
#include "analysis/report/picture.hpp"
#include "analysis/report/warnings.hpp"

namespace sluice::analysis {
namespace {

using frontend::Warning;

std::size_t heap_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

class Analysis {
 public:
  Analysis(const Module& program, const Sources& sources, const Options& options, Budget& budget, Result& result)
      : sources_(sources),
        options_(options),
        result_(result),
        facts_(program, options.tells_frames_apart ? PointsToMode::filter : PointsToMode::insensitive, budget),
        builder_(facts_, sources.open),
        judge_(facts_) {}

  void run(bool& has_judged) {
    if (options_.dump == Dump::points_to) result_.dump = dump_points_to(builder_);
    if (options_.dump == Dump::locksets) result_.dump = dump_locksets(builder_);
    if (options_.dump == Dump::accesses) result_.dump = dump_accesses(builder_, facts_);
    // The program's results depend on these, so they come before the warnings, and no flag turns them off.
    result_.verdicts = judge_.judge_calls(options_.is_linked);
    judge_sources();
    has_judged = true;
    check_bodies();
    check_remote_filters();
    check_races();
    check_state();
    check_order();
    check_joins();
    check_locks();
    if (options_.dump == Dump::cost) {
      result_.dump =
          fmt::format("instances: {}\nframes: {}\nnodes: {}\nlocations: {}\nsteps: {}\nmegabytes: {}\n",
                      facts_.call_graph.instances().size() - 1, facts_.call_graph.frames().size(),
                      facts_.call_graph.node_count(), facts_.memory().size(), facts_.call_graph.budget().spent(),
                      (std::max(heap_in_use(), heap_before_) - heap_before_) >> 20U);
    }
    if (options_.dump == Dump::graphs)
      result_.dump = draw_graphs(builder_, states_, races_, options_.loads, options_.chains);
  }

 private:
  bool wants(Warning warning) const { return options_.levels.is_enabled(warning); }

  /// Each gets a verdict, since the link step can only replace one that is there.
  void judge_sources() {
    for (const UnreadInput& each : find_unread_inputs(facts_)) {
      const SiteId call = facts_.call_graph.stages()[each.source].written->site;
      result_.verdicts[point_of(facts_.module, call)].is_rest_read |= each.next_read != none;
      // What is unseen now may be seen when the program is linked.
      if (each.slowed != none && (options_.is_linked || !each.escapes) && wants(Warning::one_instance))
        result_.diagnostics.add(describe_unread_input(builder_, each));
    }
  }

  void check_bodies() {
    for (const Function& function : facts_.module.functions) {
      if (function.is_unreadable && wants(Warning::incomplete))
        result_.diagnostics.add(make_warning(Warning::incomplete, builder_.place(function.site),
                                             frontend::message::unreadable, function.name));
    }
  }

  void check_remote_filters() {
    for (const Divergence& each : find_divergences(facts_, options_.is_linked))
      report_divergence(builder_, each, result_.diagnostics);
    if (!wants(Warning::stays_local)) return;
    for (const InstanceId each : find_remote_filters_that_stay(facts_.call_graph))
      result_.diagnostics.add(make_warning(Warning::stays_local, builder_.place(facts_.call_graph.filter_of(each).site),
                                           frontend::message::remote_stays, builder_.filter(each)));
  }

  void check_state() {
    const CallGraph& call_graph = facts_.call_graph;
    for (const InstanceId instance : call_graph.filter_instances()) {
      const StageId replicated = distributing_stage(call_graph, instance);
      if (replicated == none && options_.dump != Dump::graphs) continue;
      const std::optional<State>& state = judge_.state_of(instance);
      if (!state) continue;
      if (!state->carried.is_doubtful) states_.push_back(*state);
      if (replicated == none) continue;
      const bool runs_alone = frontend::leaves_count_open(call_graph.stages()[replicated].written->replication);
      if (state->carried.is_doubtful) {
        if (runs_alone && wants(Warning::one_instance))
          result_.diagnostics.add(describe_doubt(builder_, *state, replicated));
      } else if (wants(Warning::state) && (runs_alone || !repaired_.contains(state->carried.write))) {
        result_.diagnostics.add(describe_state(builder_, *state, replicated));
      }
    }
  }

  void check_order() {
    for (const auto& [branch, disorder] : judge_.find_unordered_branches())
      report_unordered_branch(builder_, branch, disorder, result_.diagnostics);
    if (!wants(Warning::one_instance)) return;
    for (const auto& [stage, disorder] : judge_.find_unordered())
      result_.diagnostics.add(describe_disorder(builder_, stage, disorder));
  }

  void check_joins() {
    if (!wants(Warning::join_rates)) return;
    for (const UnequalBranches& each : find_unequal_branches(facts_.call_graph, facts_.order))
      result_.diagnostics.add(describe_unequal_branches(builder_, each));
  }

  void check_locks() {
    if (wants(Warning::lock_order)) {
      for (const Inversion& each : find_inversions(facts_)) result_.diagnostics.add(describe_inversion(builder_, each));
    }
    if (wants(Warning::push_under_lock)) {
      for (const BlockedWait& each : find_blocked_waits(facts_))
        result_.diagnostics.add(describe_blocked_wait(builder_, each));
    }
    if (wants(Warning::thread_affinity)) {
      for (const ThreadBinding& each : find_thread_bindings(facts_))
        result_.diagnostics.add(describe_thread_binding(builder_, each));
      for (const ForeignThreadLocal& each : find_foreign_thread_locals(facts_))
        result_.diagnostics.add(describe_foreign_thread_local(builder_, each));
    }
  }

  void check_races() {
    const bool is_syncing = options_.sync != Sync::none;
    if (!wants(Warning::race) && !is_syncing && options_.dump < Dump::graphs) return;
    Proofs proofs;
    races_ = find_races(facts_, options_.dump == Dump::explanation ? &proofs : nullptr);
    if (options_.dump == Dump::explanation) result_.dump = explain(builder_, races_, proofs);
    const std::vector<Repair> repairs =
        plan_repairs(facts_, races_, {options_.sync == Sync::atomic, sources_.outline_of, sources_.open});
    for (const auto& [race, repair] : llvm::zip(races_, repairs)) {
      for (const Conflict& each : race.conflicts) {
        if (is_syncing && repair.kind != Repair::Kind::declined) repaired_.insert({each.write, each.other});
      }
      if (wants(Warning::race)) result_.diagnostics.add(describe_race(builder_, race, repair, is_syncing));
      for (const Repair::Change& change : is_syncing ? repair.changes : std::vector<Repair::Change>()) {
        FileRepairs& file = result_.repairs[facts_.module.files[change.file].real_path];
        llvm::append_range(file.edits, change.generated);
        file.needs_atomic |= repair.kind == Repair::Kind::atomic;
      }
    }
  }

  const Sources& sources_;
  const Options& options_;
  Result& result_;
  std::size_t heap_before_ = heap_in_use();
  ProgramFacts facts_;
  NoteBuilder builder_;
  ReplicationJudge judge_;
  std::vector<State> states_;
  std::vector<Race> races_;
  std::set<NodeId> repaired_;  // under `:[n]`, state behind a lock is shared as written
};

}  // namespace

Result analyse(const Module& program, const Sources& sources, const Options& options) {
  Result result;
  if (options.dump == Dump::ir) {
    for (const Function& function : program.functions) result.dump += describe(program, function);
  }
  const bool has_statements =
      llvm::any_of(program.functions, [](const Function& each) { return !each.stages.empty(); });
  if (!has_statements && options.dump <= Dump::ir) return result;
  Budget budget(options.steps());
  bool has_judged = false;
  try {
    Analysis(program, sources, options, budget, result).run(has_judged);
  } catch (const Budget::Exhausted&) {
    frontend::Diagnostic warning =
        make_warning(Warning::incomplete, {}, frontend::message::out_of_budget, options.budget);
    if (!has_judged) {
      result.verdicts = assume_state(program);
      warning.note({}, frontend::message::note_unjudged);
    }
    result.diagnostics.add(std::move(warning));
  }
  options.levels.enforce(result.diagnostics);
  result.diagnostics.tidy();
  return result;
}

}  // namespace sluice::analysis
