#include "overrides.hpp"

#include <algorithm>
#include <utility>

#include "../support/settings.hpp"

namespace sluice::detail {
namespace {

/// The names that the compiler gives hold a scope.
bool names_tunable(const Assignment& assignment) { return assignment.name.find('/') == std::string::npos; }

std::string ignoring(const Assignment& pin) { return "ignoring '" + pin.name + "=" + pin.value + "' in SLUICE_SET"; }

}  // namespace

Overrides::Overrides(std::string_view pins, std::vector<Assignment> config, std::string config_path)
    : config_path_(std::move(config_path)) {
  std::vector<std::string> rejected;
  for (Assignment& pin : parse_pins(pins, rejected)) pins_.push_back({std::move(pin)});
  for (const std::string& part : rejected) complain("ignoring '" + part + "' in SLUICE_SET: expected name=value");
  for (Assignment& value : config) config_.push_back({std::move(value)});
}

void Overrides::apply(Knob& knob) {
  for (Entry& entry : config_) {
    const auto& [name, text] = entry.assignment;
    if (!matches(name, knob.name())) continue;
    entry.is_used = true;
    if (const std::optional<int> value = knob.parse(text)) {
      knob.set(*value);
    } else {
      complain_of_config("'" + knob.name() + "' takes " + knob.expectation() + ", not '" + text + "'");
    }
  }
  for (Entry& entry : pins_) {
    const auto& [name, text] = entry.assignment;
    if (!matches(name, knob.name())) continue;
    entry.is_used = true;
    if (const std::optional<int> value = knob.parse(text)) {
      knob.pin(*value);
    } else if (!std::exchange(entry.was_refused, true)) {
      complain(ignoring(entry.assignment) + " for '" + knob.name() + "', which takes " + knob.expectation());
    }
  }
}

void Overrides::complain_of_config(const std::string& fault) {
  if (!std::exchange(has_complained_of_config_, true))
    complain("ignoring part of SLUICE_CONFIG=" + config_path_ + ": " + fault);
}

void Overrides::complain_of_unused(bool knows_all_statements) {
  for (const Entry& pin : pins_) {
    if (pin.is_used) continue;
    complain(ignoring(pin.assignment) + ": no parameter of this run has that name; 'sluice params' lists them");
  }
  const auto is_stale = [](const Entry& entry) { return !entry.is_used && !names_tunable(entry.assignment); };
  const auto stale = std::ranges::find_if(config_, is_stale);
  if (stale == config_.end() || !knows_all_statements) return;
  const auto others = std::ranges::count_if(config_, is_stale) - 1;
  complain_of_config("it is stale, since the program has no parameter '" + stale->assignment.name + "'" +
                     (others > 0 ? " nor " + std::to_string(others) + " more" : ""));
}

std::vector<Assignment> Overrides::unused_tunables() const {
  std::vector<Assignment> values;
  for (const Entry& entry : config_) {
    if (!entry.is_used && names_tunable(entry.assignment)) values.push_back(entry.assignment);
  }
  return values;
}

}  // namespace sluice::detail
