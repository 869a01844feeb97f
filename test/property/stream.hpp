// What the language fixes about one stream, which is not always its exact elements.
#ifndef SLUICE_TEST_PROPERTY_STREAM_HPP
#define SLUICE_TEST_PROPERTY_STREAM_HPP

#include <algorithm>
#include <cstdint>
#include <set>
#include <vector>

#include "behaviour.hpp"

namespace property {

/// How the real elements relate to the model's, from the weakest claim to the strongest.
enum class Match : std::uint8_t { anything, subset, prefix, multiset, sequence };

/// The strongest claim that follows from both.
inline Match weaker(Match left, Match right) {
  const auto [low, high] = std::minmax(left, right);
  return low == Match::prefix && high == Match::multiset ? Match::subset : low;
}

struct Stream {
  std::vector<Value> values;  // under Match::anything, only a guide to the size
  Match match = Match::sequence;
  bool is_endless = false;  // then `values` is just its beginning
  bool may_succeed = true;
  std::set<Fault> faults;  // those that may end it

  void weaken(Match limit) {
    match = weaker(match, limit);
    if (is_endless && match != Match::sequence) match = Match::anything;
  }

  void append(const std::vector<Value>& more) { values.insert(values.end(), more.begin(), more.end()); }
  void add_faults(const Stream& other) { faults.insert(other.faults.begin(), other.faults.end()); }

  bool is_exact() const { return match == Match::sequence && (faults.empty() || !may_succeed); }
};

/// Thrown for a graph that need not end, or that takes too long for a test.
struct Unsuitable {};

inline constexpr std::size_t longest_stream = 20'000;

}  // namespace property

#endif
