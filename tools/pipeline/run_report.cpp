#include "tools/pipeline/run_report.hpp"

#include <llvm/Support/FormatVariadic.h>

#include "tools/support/failure.hpp"
#include "tools/support/json_file.hpp"

namespace sluice::tools {
namespace {

namespace json = llvm::json;

constexpr int report_version = 1;

/// A parameter's value is a number or a word.
std::string spell(const json::Value* value) {
  if (value == nullptr) return "";
  const std::optional<llvm::StringRef> word = value->getAsString();
  return word ? word->str() : llvm::formatv("{0}", *value).str();
}

std::map<std::string, analysis::Load> loads_by_name(const Path& path, Reporter& reporter) {
  const RunReport report = read_report(path);
  std::map<std::string, analysis::Load> loads;
  std::set<std::string> ambiguous;
  for (const RunReport::Stage& stage : report.stages) {
    if (!loads.emplace(stage.name, stage.load).second) ambiguous.insert(stage.name);
  }
  for (const std::string& name : ambiguous) {
    loads.erase(name);
    reporter.warn(fmt::format(frontend::message::ambiguous_report, path.string(), name));
  }
  return loads;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): LLVM's JSON library looks for this name
bool fromJSON(const json::Value& value, RunReport::Rank& rank, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("host", rank.host) && fields.map("threads", rank.threads);
}

bool fromJSON(const json::Value& value, RunReport::Share& share, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("rank", share.rank) && fields.map("elements", share.elements) &&
         fields.map("busy_seconds", share.busy_seconds) && fields.map("sent_bytes", share.sent_bytes) &&
         fields.map("received_bytes", share.received_bytes);
}

bool fromJSON(const json::Value& value, RunReport::Stage& stage, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("name", stage.name) && fields.map("load", stage.load.share) &&
         fields.map("elements", stage.load.elements) && fields.map("replicas", stage.load.replicas) &&
         fields.map("busy_seconds", stage.load.busy_seconds) && fields.map("before", stage.before) &&
         fields.map("after", stage.after) && fields.map("inlined_into", stage.inlined_into) &&
         fields.mapOptional("dropped", stage.dropped) && fields.map("peak_bytes", stage.peak_bytes) &&
         fields.mapOptional("ranks", stage.ranks);
}

bool fromJSON(const json::Value& value, RunReport::Latency& latency, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("name", latency.name) && fields.map("goal_seconds", latency.goal) &&
         fields.map("elements", latency.elements) && fields.map("late", latency.late) &&
         fields.map("p50", latency.p50) && fields.map("p90", latency.p90) && fields.map("p99", latency.p99) &&
         fields.map("p999", latency.p999) && fields.map("max", latency.max);
}

bool fromJSON(const json::Value& value, RunReport::Parameter& parameter, json::Path path) {
  json::ObjectMapper fields(value, path);
  if (!fields || !fields.map("name", parameter.name) || !fields.map("pinned", parameter.is_pinned)) return false;
  parameter.preset = spell(value.getAsObject()->get("preset"));
  parameter.value = spell(value.getAsObject()->get("value"));
  return true;
}

bool fromJSON(const json::Value& value, RunReport::Step& step, json::Path path) {
  json::ObjectMapper fields(value, path);
  if (!fields || !fields.map("seconds", step.seconds) || !fields.map("pulse", step.pulse)) return false;
  const json::Object* const set = value.getAsObject()->getObject("set");
  if (set == nullptr) return path.field("set").report("expected object"), false;
  for (const auto& [name, each] : *set) step.set.emplace(name.str(), spell(&each));
  return true;
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

RunReport read_report(const Path& path) {
  const json::Value parsed = read_json(path);
  const json::Object* const object = parsed.getAsObject();
  if (object == nullptr || object->getString("format") != "sluice-report" || object->getArray("stages") == nullptr)
    fail("cannot use '{}', which is not a report that a program wrote to $SLUICE_REPORT", path.string());
  if (object->getInteger("version") != report_version)
    fail("cannot use '{}', which does not have version {} of the format", path.string(), report_version);

  RunReport report;
  json::Path::Root root("report");
  json::ObjectMapper fields(parsed, root);
  if (!fields.map("stages", report.stages) || !fields.map("tuning", report.tuning) ||
      !fields.map("cores", report.cores) || !fields.map("seconds", report.seconds) ||
      !fields.map("parameters", report.parameters) || !fields.map("steps", report.steps) ||
      !fields.map("dropped_steps", report.dropped_steps) || !fields.map("pulse", report.pulse) ||
      !fields.mapOptional("latencies", report.latencies) || !fields.mapOptional("ranks", report.ranks))
    fail("cannot use '{}': {}", path.string(), llvm::toString(root.getError()));
  if (llvm::any_of(report.pulse, [](const std::vector<double>& beat) { return beat.size() != 2; }))
    fail("cannot use '{}': expected pairs at report.pulse", path.string());
  for (RunReport::Stage& stage : report.stages) {
    stage.load.is_bottleneck = object->getString("bottleneck") == stage.name;
    for (const RunReport::Share& share : stage.ranks) {
      if (static_cast<std::size_t>(share.rank) >= report.ranks.size())
        fail("cannot use '{}': stage '{}' names rank {}, which is not listed", path.string(), stage.name, share.rank);
    }
  }
  return report;
}

analysis::Loads read_loads(const Path& path, const Program& program, Reporter& reporter) {
  const std::map<std::string, analysis::Load> by_name = loads_by_name(path, reporter);
  std::map<std::string, analysis::Load> unknown = by_name;
  analysis::Loads loads;
  const auto add = [&](const std::string& file, const analysis::TunedStatement& statement) {
    for (const analysis::TunedStage& stage : statement.stages) {
      const auto load = by_name.find(statement.scope + '/' + stage.name);
      if (stage.kind != analysis::TunedStage::Kind::call || load == by_name.end()) continue;
      loads[{file, stage.start}] = load->second;
      unknown.erase(load->first);
    }
  };
  for (const CheckedSource& source : program.sources) {
    for (const auto& [file, plan] : llvm::zip(source.unit.files, source.tuning)) {
      for (const auto& [start, statement] : plan.statements) add(file.real_path, statement);
    }
  }
  if (!unknown.empty())
    reporter.warn(fmt::format(frontend::message::stale_report, path.string(), unknown.begin()->first));
  return loads;
}

}  // namespace sluice::tools
