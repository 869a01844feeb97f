#include "tools/tune/trial.hpp"

#include "frontend/basic/utf8.hpp"

namespace sluice::tune {
namespace {

namespace json = llvm::json;

using frontend::as_utf8;

}  // namespace

search::Costs Trial::costs(const std::vector<Objective>& objectives) const {
  search::Costs all;
  if (!fault.empty()) return all;
  for (const Objective objective : objectives) all.push_back(cost(objective));
  return all;
}

std::vector<Trial> front_of(const std::vector<Trial>& trials, const std::vector<Objective>& objectives) {
  std::vector<const Trial*> valid;
  std::vector<search::Costs> costs;
  for (const Trial& trial : trials) {
    if (!trial.fault.empty()) continue;
    valid.push_back(&trial);
    costs.push_back(trial.costs(objectives));
  }
  std::vector<Trial> front;
  for (const std::size_t index : search::front_of(costs)) front.push_back(*valid[index]);
  return front;
}

std::string spell(Objective objective, double cost) {
  if (objective == Objective::time)
    return cost < 1 ? fmt::format("{:.1f} ms", 1000 * cost) : fmt::format("{:.3f} s", cost);
  if (objective == Objective::energy) return fmt::format("{:.3f} J", cost);
  return fmt::format("{:.1f} {}", cost / 1024, objective == Objective::size ? "KiB" : "MiB");
}

json::Object to_json(const Trial& trial) {
  json::Array options;
  for (const Words& option : trial.candidate.options) options.push_back(json::Array(llvm::map_range(option, as_utf8)));
  json::Object settings;
  for (const auto& [name, value] : trial.candidate.settings) settings[name] = value;
  json::Object object{{"flags", std::move(options)},    {"settings", std::move(settings)},
                      {"fault", as_utf8(trial.fault)},  {"binary", std::string(trial.digest)},
                      {"generation", trial.generation}, {"spent", trial.spent}};
  for (const Objective objective : all_objectives) object[name_of(objective)] = trial.cost(objective);
  if (trial.cost(Objective::energy) == 0) object.erase("energy");  // it is measured only where it is asked for
  return object;
}

std::optional<Trial> trial_from(const json::Value& value) {
  Trial trial;
  json::Path::Root root;
  json::ObjectMapper fields(value, root);
  const bool is_whole = fields && fields.map("flags", trial.candidate.options) &&
                        fields.map("settings", trial.candidate.settings) && fields.map("fault", trial.fault) &&
                        fields.map("binary", trial.digest) && fields.map("generation", trial.generation) &&
                        fields.map("spent", trial.spent) && fields.map("time", trial.figures[0]) &&
                        fields.map("size", trial.figures[1]) && fields.map("memory", trial.figures[2]) &&
                        fields.mapOptional("energy", trial.figures[3]);
  const std::vector<Words>& options = trial.candidate.options;
  if (!is_whole || options.empty() || llvm::is_contained(options, Words()) || trial.generation < 0) return std::nullopt;
  return trial;
}

}  // namespace sluice::tune
