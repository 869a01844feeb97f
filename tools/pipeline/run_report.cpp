#include "tools/pipeline/run_report.hpp"

#include "tools/support/failure.hpp"
#include "tools/support/json_file.hpp"

namespace sluice::tools {
namespace {

namespace json = llvm::json;

constexpr int report_version = 1;

std::map<std::string, analysis::Load> parse_report(const Path& path, Reporter& reporter) {
  const json::Value parsed = read_json(path);
  const json::Object* const report = parsed.getAsObject();
  if (report == nullptr || report->getString("format") != "sluice-report" || report->getArray("stages") == nullptr)
    fail("cannot use '{}', which is not a report that a program wrote to $SLUICE_REPORT", path.string());
  if (report->getInteger("version") != report_version)
    fail("cannot use '{}', which does not have version {} of the format", path.string(), report_version);

  std::map<std::string, analysis::Load> loads;
  std::set<std::string> ambiguous;
  for (const json::Value& stage : *report->getArray("stages")) {
    json::Path::Root root("a stage");
    json::ObjectMapper fields(stage, root);
    std::string name;
    analysis::Load load;
    if (!fields || !fields.map("name", name) || !fields.map("load", load.share) ||
        !fields.map("elements", load.elements) || !fields.map("replicas", load.replicas) ||
        !fields.map("busy_seconds", load.busy_seconds)) {
      fail("cannot use '{}': {}", path.string(), llvm::toString(root.getError()));
    }
    load.is_bottleneck = report->getString("bottleneck") == name;
    if (!loads.emplace(name, load).second) ambiguous.insert(name);
  }
  for (const std::string& name : ambiguous) {
    loads.erase(name);
    reporter.warn(fmt::format(frontend::message::ambiguous_report, path.string(), name));
  }
  return loads;
}

}  // namespace

analysis::Loads read_loads(const Path& path, const Program& program, Reporter& reporter) {
  const std::map<std::string, analysis::Load> by_name = parse_report(path, reporter);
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
