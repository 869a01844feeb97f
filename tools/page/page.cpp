#include "tools/page/page.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include <cmath>

#include "tools/page/advice.hpp"
#include "tools/page/drawing.hpp"
#include "tools/page/quantities.hpp"
#include "tools/support/charts.hpp"
#include "tools/support/html.hpp"

namespace sluice::page {
namespace {

using tools::element;
using tools::RunReport;
using tools::Words;

std::string time_for_one(const analysis::Load& load) {
  return load.elements > 0 ? duration(load.busy_seconds / static_cast<double>(load.elements)) : "";
}

std::string describe_bottleneck(const RunReport& report) {
  const auto stage = llvm::find_if(report.stages, [](const RunReport::Stage& each) { return each.load.is_bottleneck; });
  const std::string html = element("h2", "The bottleneck");
  if (stage == report.stages.end()) return html + element("p", "No stage has done any work that could be timed.");
  const std::string each = time_for_one(stage->load);
  std::string list;
  for (const std::string& advice : advise(report, *stage)) list += element("li", advice);
  return html + fmt::format("<p><strong>{}</strong> is busy {} of the time{}. What to try:</p>\n<ul>{}</ul>\n",
                            tools::escape_html(stage->name), percentage(stage->load.share),
                            each.empty() ? "" : ", and takes " + each + " for an element", list);
}

std::string describe_stages(const RunReport& report) {
  if (report.stages.empty()) return "";
  std::vector<Words> rows{{"stage", "load", "replicas", "elements", "busy", "for each", "memory"}};
  for (const RunReport::Stage& stage : report.stages) {
    const std::string dropped = stage.dropped > 0 ? fmt::format(" ({} dropped)", stage.dropped) : "";
    rows.push_back({stage.name, percentage(stage.load.share), fmt::format("{:.3g}", stage.load.replicas),
                    fmt::format("{}{}", stage.load.elements, dropped), duration(stage.load.busy_seconds),
                    time_for_one(stage.load), stage.peak_bytes ? memory(*stage.peak_bytes) : "not recorded"});
  }
  return element("h2", "The graph") + draw_graphs(report.stages) + element("h2", "The stages") +
         element("p",
                 "Load is the share of its replicas' lifetime that a stage was busy. Memory is the most of its output "
                 "that waited for the next stage.") +
         tools::table(rows);
}

std::string describe_ranks(const RunReport& report) {
  if (report.ranks.empty()) return "";
  std::vector<Words> rows{{"stage", "rank", "host", "threads", "elements", "busy", "for each", "sent", "returned"}};
  for (const RunReport::Stage& stage : report.stages) {
    for (const RunReport::Share& share : stage.ranks) {
      const RunReport::Rank& rank = report.ranks[static_cast<std::size_t>(share.rank)];
      analysis::Load load;
      load.elements = share.elements;
      load.busy_seconds = share.busy_seconds;
      rows.push_back({stage.name, std::to_string(share.rank), rank.host, std::to_string(rank.threads),
                      std::to_string(share.elements), duration(share.busy_seconds), time_for_one(load),
                      share.rank != 0 ? memory(share.sent_bytes) : "",
                      share.rank != 0 ? memory(share.received_bytes) : ""});
    }
  }
  const std::string html = element("h2", "The ranks");
  if (rows.size() == 1)
    return html + element("p", fmt::format("Of {} ranks, only the first had work: no remote filter was replicated.",
                                           report.ranks.size()));
  return html + element("p", "How the remote stages were shared out. All other stages ran on rank 0.") +
         tools::table(rows);
}

std::string describe_latencies(const RunReport& report) {
  if (report.latencies.empty()) return "";
  std::vector<Words> rows{{"statement", "goal", "elements", "late", "50%", "90%", "99%", "99.9%", "all"}};
  for (const RunReport::Latency& each : report.latencies) {
    rows.push_back({each.name, duration(each.goal), std::to_string(each.elements), std::to_string(each.late),
                    duration(each.p50), duration(each.p90), duration(each.p99), duration(each.p999),
                    duration(each.max)});
  }
  return element("h2", "Latency") +
         element("p",
                 "The time from a source's push to the end of a sink's action, that so many elements kept within.") +
         tools::table(rows);
}

std::string changes_of(const RunReport::Step& step) {
  Words changes;
  for (const auto& [name, value] : step.set) changes.push_back(fmt::format("{}={}", name, value));
  return llvm::join(changes, ", ");
}

std::string draw_pulse(const RunReport& report) {
  double highest = 0;
  for (const std::vector<double>& beat : report.pulse) highest = std::max(highest, beat[1]);
  if (report.pulse.size() < 2 || highest == 0) return "";
  constexpr std::array units{"elements", "thousand elements", "million elements"};
  const int power = std::clamp(static_cast<int>(std::log10(highest) / 3), 0, 2);
  const double unit = std::pow(1000, power);
  tools::Chart chart{"seconds", fmt::format("pulse, in {} a second", units[power])};
  // A beat has the pulse up to its time, and a stair keeps its height from its time on.
  double start = 0;
  for (const std::vector<double>& beat : report.pulse)
    chart.steps.push_back({std::exchange(start, beat[0]), beat[1] / unit, "", ""});
  chart.steps.push_back({start, chart.steps.back().y, "", ""});
  for (const RunReport::Step& step : report.steps)
    chart.marks.push_back({step.seconds, step.pulse / unit, "level", changes_of(step)});
  return to_svg(chart);
}

std::string describe_tuning(const RunReport& report) {
  std::string html = element("h2", "The tuner's steps") + draw_pulse(report);
  std::vector<Words> steps{{"what was set", "at", "pulse before, a second"}};
  for (const RunReport::Step& step : report.steps)
    steps.push_back({changes_of(step), duration(step.seconds), fmt::format("{:.0f}", step.pulse)});
  html += report.steps.empty() ? element("p", "The tuner changed nothing.") : "<p></p>" + tools::table(steps);
  if (report.dropped_steps > 0)
    html += element("p", fmt::format("{} later steps were not kept.", report.dropped_steps));

  std::vector<Words> parameters{{"parameter", "preset", "best"}};
  llvm::StringSet<> ran;
  for (const RunReport::Stage& stage : report.stages) ran.insert(stage.name);
  for (const RunReport::Parameter& each : report.parameters) {
    const llvm::StringRef name = each.name;  // a stage's are `function/filter.kind`
    if (name.contains('/') && !ran.contains(name.rsplit('.').first)) continue;
    parameters.push_back({each.name, each.preset, each.value + (each.is_pinned ? " (pinned)" : "")});
  }
  return html + element("h2", "The parameters") + tools::table(parameters);
}

}  // namespace

std::string write_page(const RunReport& report, const std::string& title) {
  const std::string summary = fmt::format("A run of {} on {} {}, with SLUICE_TUNE={}.", duration(report.seconds),
                                          report.cores, report.cores == 1 ? "core" : "cores", report.tuning);
  return tools::html_page(title,
                          element("p", summary) + describe_bottleneck(report) + describe_stages(report) +
                              describe_ranks(report) + describe_latencies(report) + describe_tuning(report),
                          drawing_style);
}

}  // namespace sluice::page
