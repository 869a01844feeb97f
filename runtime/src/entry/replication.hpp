// What decides how an operand is replicated: whether it keeps the order of its input, and whether it has state.
#pragma once

#include <sluice/detail/abi.hpp>

namespace sluice::detail {

/// Whether the plan's output follows its input element by element, so that a region's marks can pass through it.
/// `site` lists the plan's calls, or is null.
bool keeps_input_order(const Plan& plan, const Site* site) noexcept;

/// The same if every call is taken on trust. A filter that holds a statement shows its graph only when it runs it.
bool may_keep_input_order(const Plan& plan) noexcept;

/// Whether some call in the plan has one of these traits.
bool any_call_has(const Plan& plan, unsigned traits) noexcept;

/// The link step's verdict on a call, or else that of its site.
Verdict verdict_on(const Plan& call, const Site* site) noexcept;

/// Whether several instances of the plan would give another result than one.
bool carries_state(const Plan& plan, const Site* site) noexcept;

}  // namespace sluice::detail
