// What filters that are compiled into one loop need of the runtime.
#include <sluice/detail/abi.hpp>

#include <new>

#include "../nodes/filter_node.hpp"
#include "../sched/context.hpp"
#include "../sched/runtime.hpp"
#include "replication.hpp"

namespace sluice::detail {
namespace {

/// Whether the user has chosen a value that would mean nothing in a chain. The first call's stand for the chain's.
bool is_set_apart(const StageRecord& stage, bool is_first_call) {
  if (stage.replicas != nullptr) return stage.replicas->value() != 1;
  if (is_first_call) return false;
  const bool holds = stage.fuse->is_pinned() || settings().strategy == Strategy::off;
  return (holds && stage.fuse->value() == 0) || stage.batch->is_pinned();
}

bool is_pinned_parallel(const StatementRecord& record) {
  return record.mode->is_pinned() && record.mode->value() == Knob::parallel;
}

/// Of the filter that is running, if it has one.
const FilterNode* current_node() noexcept {
  return current_context != nullptr ? node_of(*current_context->instance) : nullptr;
}

/// A chain that starts with a source would hide the time of its other filters from a latency goal.
bool is_in_timed_source() noexcept {
  const FilterNode* const node = current_node();
  return node != nullptr && node->statement.goal != nullptr && node->birth == Stamps::unborn;
}

}  // namespace

bool may_inline(Site* site, int first, int count) {
  StatementRecord* const record = Session::record_of(site);
  if (record == nullptr || is_pinned_parallel(*record) || is_in_timed_source()) return false;
  const int first_call = first + (record->find(first)->is_call() ? 0 : 1);
  for (int stage = first; stage < first + count; ++stage) {
    if (is_set_apart(*record->find(stage), stage == first_call)) return false;
  }
  if (chaos() != nullptr && chaos()->below(4) != 0) return false;
  if (record->is_observed) link_chain(*record, first, count);
  return true;
}

// The stages are the source, the `+` and the sink.
bool may_run_as_loop(Recipe& sink, Site* site) {
  StatementRecord* const record = Session::record_of(site);
  if (record == nullptr || is_pinned_parallel(*record)) return false;
  const StageRecord& stage = *record->find(2);
  if (record->find(1)->replicas->is_pinned() || stage.batch->is_pinned() || stage.fuse->is_pinned()) return false;
  return !carries_state(sink, site, 2) && (chaos() == nullptr || chaos()->below(2) == 0);
}

bool carries_state(Recipe& call, Site* site, int stage) {
  Plan plan;
  plan.recipe = &call;
  plan.stage = stage;
  return carries_state(plan, site);
}

bool is_in_lane() noexcept {
  const FilterNode* const node = current_node();
  return node != nullptr && node->lane().has_value();
}

void run_chain(Recipe& recipe, Start start, Site* site) {
  std::exception_ptr failure;
  {
    Instance instance;
    Cancellation cancellation;
    Latch latch;
    const Context context{&instance, current_context, &cancellation, &failure, &latch};
    const ContextScope scope(context);
    if (StatementRecord& record = *Session::record_of(site); record.is_observed) {
      Gauge gauge;
      gauge.attach(instance.observed = record.find(0), nullptr);
      refresh(instance.observed->copies, 1);
      gauge.open(update_time());
      gauge.start(recent_time, 0);
      start(recipe, instance);
      gauge.stop(update_time(), 0);
      gauge.close(recent_time);
    } else {
      start(recipe, instance);
    }
  }
  if (current_context == nullptr) Runtime::note_outermost_end();
  if (failure) std::rethrow_exception(failure);
}

bool has_failed() noexcept { return *current_context->failure != nullptr; }

// A failure here lies before a filter that has ended, so it is not the statement's.
void run_cancelled(Recipe& recipe, Start start, const ElementType& output) noexcept {
  const std::align_val_t alignment{output.alignment};
  void* const slot = ::operator new(output.size, alignment, std::nothrow);
  if (slot == nullptr) return;
  Outlet outlet{.origin = reinterpret_cast<std::uintptr_t>(slot), .refused = &output};
  Instance instance;
  instance.outlet = &outlet;
  Cancellation cancellation;
  (void)cancellation.request(Cancellation::Cause::consumers_stopped);
  std::exception_ptr ignored;
  const Context context{&instance, current_context, &cancellation, &ignored, current_context->latch};
  const ContextScope scope(context);
  try {
    start(recipe, instance);
  } catch (...) {
    record_failure();
  }
  if (instance.frame) instance.frame.destroy();
  ::operator delete(slot, alignment);
}

}  // namespace sluice::detail
