// Comes first in each unit of a program that is profiled. It includes nothing, so that the unit's own macros come
// first.
#pragma once

extern unsigned long long* sluice_counters;

[[gnu::always_inline]] constexpr bool sluice_hit(unsigned counter) noexcept {
  if (!__builtin_is_constant_evaluated()) __atomic_fetch_add(sluice_counters + counter, 1, __ATOMIC_RELAXED);
  return true;
}
