// The work that every version does, and the versions that do it without Sluice.
// Each version returns a hash that depends on the order of its results.
#pragma once

#include <cstdint>

namespace bench {

using Word = std::uint64_t;

inline Word scale(Word x) { return (x * 3) + 1; }
inline Word scramble(Word x) { return x ^ (x >> 7U); }
inline Word absorb(Word hash, Word x) { return (hash * 31) + x; }

/// A chain of `rounds` dependent multiplications. It is compiled once, so that all versions run the same code.
Word grind(Word x, int rounds);

// A source, scale, scramble and a sink.
Word trivial_loop(Word count);
Word trivial_threads(Word count);
Word trivial_tbb(Word count);
Word trivial_tbb_batched(Word count);

// A source, grind on all cores, and a sink that gets the results in order.
Word ordered_loop(Word count, int rounds);
Word ordered_threads(Word count, int rounds);
Word ordered_tbb(Word count, int rounds, Word tokens);
Word ordered_tbb_batched(Word count, int rounds, Word tokens, Word grain);

// Fibonacci's number `n`, by a recursion with no cutoff.
Word fibonacci_plain(Word n);
Word fibonacci_tbb(Word n);

}  // namespace bench
