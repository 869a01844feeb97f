#include "replication.hpp"

#include <algorithm>
#include <atomic>
#include <span>
#include <string_view>

namespace sluice::detail {
namespace {

std::atomic<const LinkedVerdicts*> newest_linked_verdicts = nullptr;

/// Where the verdict says nothing, the traits of the call's definition decide.
bool judge(const Plan& call, const Site* site, Verdict::Answer Verdict::* question, Trait trait) noexcept {
  const Verdict::Answer answer = verdict_on(call, site).*question;
  return answer == Verdict::unknown ? (call.recipe->traits & trait) != 0 : answer == Verdict::yes;
}

template <class CallTest>
bool has_ordered_shape(const Plan& plan, const CallTest& test_call) noexcept {
  switch (plan.kind) {
    case Plan::Kind::call:  // a conversion has no recipe
      return plan.recipe == nullptr || (plan.recipe->traits & has_work_block) != 0 || test_call(plan);
    case Plan::Kind::replicas:
      if (plan.split == Plan::Split::broadcast || plan.split == Plan::Split::keyed || plan.joins_first_come)
        return false;
      break;
    case Plan::Kind::pipeline:
    case Plan::Kind::alternatives: break;
    default: return false;
  }
  for (const Plan* operand = plan.first; operand != nullptr; operand = operand->next) {
    if (!has_ordered_shape(*operand, test_call)) return false;
  }
  return true;
}

}  // namespace

// A plug-in adds its list while other threads may search. The loader runs one initialiser at a time.
LinkedVerdicts::LinkedVerdicts(const Verdict* verdicts, int count) noexcept
    : verdicts_(verdicts), count_(count), next_(newest_linked_verdicts.load()) {
  newest_linked_verdicts.store(this);
}

Verdict LinkedVerdicts::find(const Verdict& compiled) noexcept {
  const auto place_of = [](const Verdict& each) { return std::string_view(each.place); };
  for (const LinkedVerdicts* list = newest_linked_verdicts.load(); list != nullptr; list = list->next_) {
    const std::span verdicts(list->verdicts_, static_cast<std::size_t>(list->count_));
    const auto found = std::ranges::lower_bound(verdicts, place_of(compiled), {}, place_of);
    if (found != verdicts.end() && place_of(*found) == place_of(compiled)) return *found;
  }
  return compiled;
}

bool keeps_input_order(const Plan& plan, const Site* site) noexcept {
  return has_ordered_shape(plan,
                           [&](const Plan& call) { return judge(call, site, &Verdict::keeps_order, keeps_order); });
}

bool may_keep_input_order(const Plan& plan) noexcept {
  return has_ordered_shape(plan, [](const Plan& /*call*/) { return true; });
}

bool any_call_has(const Plan& plan, unsigned traits) noexcept {
  if (plan.kind == Plan::Kind::call) return plan.recipe != nullptr && (plan.recipe->traits & traits) != 0;
  for (const Plan* operand = plan.first; operand != nullptr; operand = operand->next) {
    if (any_call_has(*operand, traits)) return true;
  }
  return false;
}

Verdict verdict_on(const Plan& call, const Site* site) noexcept {
  const bool is_listed = site != nullptr && call.stage >= 0 && call.stage < site->stage_count;
  return is_listed && *site->stages[call.stage].verdict.place != '\0'
             ? LinkedVerdicts::find(site->stages[call.stage].verdict)
             : Verdict();
}

bool carries_state(const Plan& plan, const Site* site) noexcept {
  if (plan.kind == Plan::Kind::call) return plan.recipe != nullptr && judge(plan, site, &Verdict::has_state, has_state);
  for (const Plan* operand = plan.first; operand != nullptr; operand = operand->next) {
    if (carries_state(*operand, site)) return true;
  }
  return false;
}

}  // namespace sluice::detail
