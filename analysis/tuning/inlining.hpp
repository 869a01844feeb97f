// Whether a filter may be compiled into one loop with its neighbours.
//
// Filters in such a chain no longer overlap. Nobody can tell, and little is lost, if all but one are light: they are
// brief for each element, and neither wait for another thread nor show it anything.
#pragma once

#include "analysis/cost/cost.hpp"

namespace sluice::analysis {

struct InliningCost {
  enum class Kind : std::uint8_t { light, heavy, barred };

  Kind kind = Kind::light;
  double nanoseconds = 0;  // for each element, if it is light
  /// It may ask whether it is cancelled, and would not be told if a later filter of its chain stopped.
  bool must_be_last = false;
  /// Only a cancellation ends it, so its code does not show what its destructors then do.
  bool is_endless = false;
  /// Two such filters in one chain could overwrite each other's variables in the middle of a push.
  bool uses_thread_locals = false;

  void widen_to(const InliningCost& other);
};

/// `cost` is that of an action, or of the whole of a source.
InliningCost inlining_cost(const Functions& functions, const Function& filter, const Cost& cost);

}  // namespace sluice::analysis
