// What filters that are compiled into one loop need of the runtime.
#include <sluice/detail/abi.hpp>

#include <new>

#include "context.hpp"
#include "filter_node.hpp"
#include "runtime.hpp"
#include "tuning/dice.hpp"

namespace sluice::detail {
namespace {

/// Whether the user has chosen a value that would mean nothing in a chain. The first call's stand for the chain's.
bool is_set_apart(const StageRecord& stage, bool is_first_call) {
  if (stage.replicas != nullptr) return stage.replicas->value() != 1;
  if (is_first_call) return false;
  const bool holds = stage.fuse->is_pinned() || settings().strategy == Strategy::off;
  return (holds && stage.fuse->value() == 0) || stage.batch->is_pinned();
}

bool chaos_inlines() {
  static std::atomic<std::uint64_t> rolls = 0;
  return Dice(settings().chaos_seed + rolls++).roll(4) == 0;
}

}  // namespace

bool may_inline(Site* site, int first, int count) {
  StatementRecord* const record = Session::record_of(site);
  if (record == nullptr || record->is_observed) return false;
  if (record->mode->is_pinned() && record->mode->value() == Knob::parallel) return false;
  const int first_call = first + (record->find(first)->is_call() ? 0 : 1);
  for (int stage = first; stage < first + count; ++stage) {
    if (is_set_apart(*record->find(stage), stage == first_call)) return false;
  }
  return !settings().is_chaotic() || chaos_inlines();
}

bool is_in_lane() noexcept {
  const FilterNode* const node = current_context != nullptr ? current_context->instance->node : nullptr;
  return node != nullptr && node->lane().has_value();
}

void run_chain(Recipe& recipe, Start start) {
  std::exception_ptr failure;
  {
    Instance instance;
    Cancellation cancellation;
    Latch latch;
    const Context context{&instance, current_context, &cancellation, &failure, &latch};
    const ContextScope scope(context);
    start(recipe, instance);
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
  Outlet outlet{static_cast<char*>(slot), nullptr, &output};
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
