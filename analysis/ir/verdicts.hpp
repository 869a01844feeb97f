// What the analyses tell the generated code about replication, teleports and sources.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "analysis/ir/ir.hpp"
#include "frontend/basic/source.hpp"

namespace sluice::analysis {

/// A file's real path, and an offset in it.
using SourcePoint = std::pair<std::string, frontend::Offset>;

inline SourcePoint point_of(const Module& program, SiteId site) {
  return {program.files[program.sites[site].file].real_path, program.sites[site].range.begin};
}

/// The labels of its own statement that a call may send to.
struct Sends {
  /// Which of its sends that covers. The hidden ones are those that its own body does not show.
  enum class Reach : std::uint8_t { unknown, hidden, all };

  Reach reach = Reach::unknown;
  std::uint32_t labels = 0;  // a bit for each, in the order in which they are written
};

/// On a filter call or a definition. It holds for all the instantiations and calling contexts that were seen.
struct Verdict {
  std::optional<bool> has_state;  // nothing if that cannot be told
  bool keeps_order = false;       // for certain
  /// For a virtual call: the names of the overrides that have state. If their own traits say so, the others can still
  /// be replicated.
  std::set<SourcePoint> stateful_overrides;
  Sends sends = {};
  bool is_rest_read = false;  // for a source: the program goes on to read the input that it leaves

  /// Makes it hold for the cases of both.
  void merge(const Verdict& other) {
    if (has_state != true && other.has_state != false) has_state = other.has_state;
    keeps_order = keeps_order && other.keeps_order;
    sends = {std::min(sends.reach, other.sends.reach), sends.labels | other.sends.labels};
    is_rest_read = is_rest_read || other.is_rest_read;
    stateful_overrides.insert(other.stateful_overrides.begin(), other.stateful_overrides.end());
  }
};

/// By the start of the call, or by the filter's name.
using Verdicts = std::map<SourcePoint, Verdict>;

}  // namespace sluice::analysis
