// All the knobs and records of a process, by name.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "../support/settings.hpp"
#include "overrides.hpp"
#include "records.hpp"

namespace sluice::detail {

class Catalogue {
 public:
  Catalogue(const Settings& settings, Overrides overrides);

  /// The instantiations of a template have one record, since their parameters have the same names.
  StatementRecord& add_statement(const Site& site);
  Knob& add_tunable(std::string_view name, int start, Knob::Range range);

  /// The `n` of the ranges.
  int cores() const noexcept { return settings_.threads; }
  Knob& threads() noexcept { return knobs_.front(); }
  const Knob& threads() const noexcept { return knobs_.front(); }
  std::deque<Knob>& knobs() noexcept { return knobs_; }
  const std::deque<Knob>& knobs() const noexcept { return knobs_; }
  std::deque<StatementRecord>& statements() noexcept { return statements_; }
  const std::deque<StatementRecord>& statements() const noexcept { return statements_; }
  Overrides& overrides() noexcept { return overrides_; }

  /// What SLUICE_SAVE writes.
  std::vector<Assignment> best_values() const;

  std::vector<Rank> ranks;  // none unless there are several

 private:
  Knob& add_knob(std::string name, Knob::Kind kind, Knob::Range range, int preset, std::vector<std::string> words = {});
  void add_knobs(StageRecord& stage, const StageInfo& info, bool may_fuse);

  Settings settings_;
  Overrides overrides_;
  std::deque<Knob> knobs_;
  std::deque<StatementRecord> statements_;
  std::map<std::string, StatementRecord*> by_signature_;
  std::map<std::string, Knob*, std::less<>> tunables_;
};

}  // namespace sluice::detail
