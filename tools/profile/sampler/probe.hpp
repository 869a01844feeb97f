/* Comes first in each unit of a program that is profiled, which may be in C of any age. It includes nothing, so that
   the unit's own macros come first. */
#pragma once

extern unsigned long long* sluice_counters;

#ifdef __cplusplus
[[gnu::always_inline]] constexpr bool sluice_hit(unsigned counter) noexcept {
  if (!__builtin_is_constant_evaluated()) __atomic_fetch_add(sluice_counters + counter, 1, __ATOMIC_RELAXED);
  return true;
}
#else
#define sluice_hit(counter) (__atomic_fetch_add(sluice_counters + (counter), 1, __ATOMIC_RELAXED), 1)
#endif
