// Finds the piece of source that an offset lies in.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "frontend/basic/source.hpp"

namespace sluice::analysis {

/// The shortest piece around the offset, since the arm of a `?:` lies within its statement's. Null if there is none.
template <class Piece>
const Piece* piece_at(const std::vector<Piece>& pieces, frontend::Offset offset) {
  const Piece* best = nullptr;
  for (const Piece& each : pieces) {
    const frontend::Range range = each.range;
    if (range.contains(offset) && (best == nullptr || range.end - range.begin < best->range.end - best->range.begin))
      best = &each;
  }
  return best;
}

}  // namespace sluice::analysis
