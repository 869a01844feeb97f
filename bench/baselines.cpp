#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/parallel_pipeline.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "workloads.hpp"

namespace bench {
namespace {

constexpr auto serial = tbb::filter_mode::serial_in_order;

std::size_t tbb_tokens() { return std::size_t{8} * tbb::info::default_concurrency(); }

template <class Compute>
Word hash_range(Word begin, Word end, Compute compute) {
  Word hash = 0;
  for (Word i = begin; i < end; ++i) hash = absorb(hash, compute(i));
  return hash;
}

/// The best that two threads can do: each takes half, and they share nothing until the end.
template <class Compute>
Word hash_in_halves(Word count, Compute compute) {
  Word first = 0;
  std::thread other([&] { first = hash_range(0, count / 2, compute); });
  const Word second = hash_range(count / 2, count, compute);
  other.join();
  // Absorbing n more words multiplies a hash by a constant to the power of n.
  Word factor = absorb(1, 0);
  for (Word exponent = count - (count / 2); exponent > 0; exponent /= 2, factor *= factor) {
    if (exponent % 2 == 1) first *= factor;
  }
  return first + second;
}

template <class Middle>
Word hash_with_tbb(Word count, Word tokens, const Middle& middle) {
  Word next = 0;
  Word hash = 0;
  const auto source = [&](tbb::flow_control& control) {
    if (next == count) control.stop();
    return next < count ? next++ : 0;
  };
  tbb::parallel_pipeline(tokens, tbb::make_filter<void, Word>(serial, source) & middle &
                                     tbb::make_filter<Word, void>(serial, [&](Word x) { hash = absorb(hash, x); }));
  return hash;
}

using Batch = std::vector<Word>;

template <class Compute>
auto batch_stage(tbb::filter_mode mode, Compute compute) {
  return tbb::make_filter<Batch*, Batch*>(mode, [compute](Batch* batch) {
    for (Word& x : *batch) x = compute(x);
    return batch;
  });
}

template <class Middle>
Word hash_in_batches(Word count, Word tokens, Word batch_size, const Middle& middle) {
  std::vector<Batch> batches(tokens);
  Word next = 0;
  Word hash = 0;
  const auto source = [&](tbb::flow_control& control) -> Batch* {
    if (next == count) {
      control.stop();
      return nullptr;
    }
    Batch& batch = batches[next / batch_size % batches.size()];
    batch.resize(std::min(batch_size, count - next));
    Word value = next;
    next += batch.size();
    for (Word& x : batch) x = value++;
    return &batch;
  };
  const auto sink = [&](const Batch* batch) {
    Word local = hash;
    for (const Word x : *batch) local = absorb(local, x);
    hash = local;
  };
  tbb::parallel_pipeline(
      tokens, tbb::make_filter<void, Batch*>(serial, source) & middle & tbb::make_filter<Batch*, void>(serial, sink));
  return hash;
}

const auto trivial = [](Word x) { return scramble(scale(x)); };

}  // namespace

[[gnu::noinline]] Word grind(Word x, int rounds) {
  for (int i = 0; i < rounds; ++i) x = (x ^ (x >> 29U)) * 0xbf58476d1ce4e5b9U;
  return x;
}

Word trivial_loop(Word count) { return hash_range(0, count, trivial); }

Word trivial_threads(Word count) { return hash_in_halves(count, trivial); }

Word trivial_tbb(Word count) {
  return hash_with_tbb(count, tbb_tokens(),
                       tbb::make_filter<Word, Word>(serial, [](Word x) { return scale(x); }) &
                           tbb::make_filter<Word, Word>(serial, [](Word x) { return scramble(x); }));
}

Word trivial_tbb_batched(Word count) {
  return hash_in_batches(count, tbb_tokens(), 4096, batch_stage(serial, [](Word x) {
                                                      return scale(x);
                                                    }) & batch_stage(serial, [](Word x) { return scramble(x); }));
}

Word ordered_loop(Word count, int rounds) {
  return hash_range(0, count, [rounds](Word x) { return grind(x, rounds); });
}

Word ordered_threads(Word count, int rounds) {
  return hash_in_halves(count, [rounds](Word x) { return grind(x, rounds); });
}

Word ordered_tbb(Word count, int rounds, Word tokens) {
  return hash_with_tbb(count, tokens, tbb::make_filter<Word, Word>(tbb::filter_mode::parallel, [rounds](Word x) {
                         return grind(x, rounds);
                       }));
}

Word ordered_tbb_batched(Word count, int rounds, Word tokens, Word grain) {
  return hash_in_batches(count, tokens, grain,
                         batch_stage(tbb::filter_mode::parallel, [rounds](Word x) { return grind(x, rounds); }));
}

Word fibonacci_plain(Word n) { return n < 2 ? n : fibonacci_plain(n - 1) + fibonacci_plain(n - 2); }

Word fibonacci_tbb(Word n) {
  if (n < 2) return n;
  Word first = 0;
  Word second = 0;
  tbb::parallel_invoke([&] { first = fibonacci_tbb(n - 1); }, [&] { second = fibonacci_tbb(n - 2); });
  return first + second;
}

}  // namespace bench
