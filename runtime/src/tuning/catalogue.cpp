#include "catalogue.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "grain.hpp"

namespace sluice::detail {
namespace {

/// Statements in different files can have the same names, so all that a record takes from its site must count.
std::string signature_of(const Site& site) {
  std::string text = std::string(site.scope) + '\n' + site.mode + (site.may_fuse ? "\n" : "\n\n");
  for (int i = 0; i < site.stage_count; ++i) {
    const StageInfo& stage = site.stages[i];
    text += std::string(stage.name) + stage.choices +
            std::string{'\n', static_cast<char>(stage.kind), static_cast<char>(stage.switchable),
                        static_cast<char>(stage.fuse), static_cast<char>(stage.replicas)} +
            std::to_string(stage.batch) + '\n';
  }
  return text;
}

std::vector<std::string> words_in(std::string_view text) {
  std::vector<std::string> words;
  for (const char character : text) character == ' ' ? void(words.emplace_back()) : words.back().push_back(character);
  return words;
}

}  // namespace

Catalogue::Catalogue(const Settings& settings, Overrides overrides)
    : settings_(settings), overrides_(std::move(overrides)) {
  Knob& threads = add_knob("threads", Knob::Kind::threads, {1, 2 * cores()}, cores());
  threads.note_use(/*looks_again=*/true);
  if (settings.threads_are_fixed) threads.pin(cores());
}

Knob& Catalogue::add_knob(std::string name, Knob::Kind kind, Knob::Range range, int preset,
                          std::vector<std::string> words) {
  Knob& knob = knobs_.emplace_back(std::move(name), kind, range, preset, std::move(words));
  if (settings_.searches_everything()) knob.make_firm();
  overrides_.apply(knob);
  return knob;
}

StatementRecord& Catalogue::add_statement(const Site& site) {
  StatementRecord*& known = by_signature_[signature_of(site)];
  if (known != nullptr) return *known;
  StatementRecord record;
  const std::string scope = std::string(site.scope) + '/';
  if (*site.mode != '\0')
    record.mode =
        &add_knob(scope + site.mode + ".mode", Knob::Kind::mode, {}, Knob::parallel, {"parallel", "sequential"});
  for (int i = 0; i < site.stage_count; ++i) {
    StageRecord& stage = record.stages.emplace_back();
    stage.name = scope + site.stages[i].name;
    stage.info = site.stages[i];
    stage.info.name = stage.info.choices = "";
    add_knobs(stage, site.stages[i], site.may_fuse);
  }
  return *(known = &statements_.emplace_back(std::move(record)));
}

void Catalogue::add_knobs(StageRecord& stage, const StageInfo& info, bool may_fuse) {
  using Kind = Knob::Kind;
  if (info.replicas != StageInfo::no_replicas) {
    const int preset = info.replicas == StageInfo::one ? 1 : cores() * (info.replicas == StageInfo::n ? 1 : 2);
    stage.replicas = &add_knob(stage.name + ".replicas", Kind::replicas, {1, 2 * cores()}, preset);
  }
  if (info.fuse != StageInfo::no_fuse) {
    stage.fuse = &add_knob(stage.name + ".fuse", Kind::fuse, {}, info.fuse == StageInfo::on ? 1 : 0, {"off", "on"});
    if (!may_fuse) stage.fuse->pin(0);
  }
  if (info.batch != 0)
    stage.batch = &add_knob(stage.name + ".batch", Kind::batch, {1, static_cast<int>(largest_batch)}, info.batch);
  if (info.kind == StageInfo::alternatives) {
    std::vector<std::string> choices = words_in(info.choices);
    const int last = std::max(0, static_cast<int>(choices.size()) - 1);
    stage.alternative = &add_knob(stage.name + ".alternative", Kind::alternative, {0, last}, 0, std::move(choices));
    if (settings_.strategy == Strategy::automatic && !stage.alternative->is_pinned())
      stage.bandit = std::make_unique<Bandit>(stage.alternative->value());
  }
}

Knob& Catalogue::add_tunable(std::string_view name, int start, Knob::Range range) {
  if (const auto known = tunables_.find(name); known != tunables_.end()) {
    known->second->set_range(range);
    return *known->second;
  }
  Knob& knob = add_knob(std::string(name), Knob::Kind::user, range, start);
  tunables_.emplace(name, &knob);
  return knob;
}

std::vector<Assignment> Catalogue::best_values() const {
  std::vector<Assignment> values = overrides_.unused_tunables();
  std::set<std::string_view> names;
  for (const Knob& knob : knobs_) {
    if (names.insert(knob.name()).second) values.push_back({knob.name(), knob.spell(knob.best())});
  }
  std::ranges::sort(values, {}, &Assignment::name);
  return values;
}

}  // namespace sluice::detail
