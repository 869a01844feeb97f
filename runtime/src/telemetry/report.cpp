#include "report.hpp"

#include <algorithm>
#include <cmath>

#include "json.hpp"

namespace sluice::detail {
namespace {

constexpr std::string_view one_a_line = "\n  ";

std::string json_seconds(Nanoseconds time) { return json_number(seconds_in(time), 6); }

std::string json_value(const Knob& knob, int value) {
  const std::string word = knob.spell(value);
  return word == std::to_string(value) ? word : json_string(word);
}

/// How many instances of a stage get work at one time.
double width_of(const StageRecord& stage) {
  double width = stage.copies;
  for (const StageRecord* group = stage.group; group != nullptr; group = group->group)
    width *= std::min(1.0, static_cast<double>(group->replicas->best()) / group->lanes);
  return std::max(width, 1.0);
}

/// A chain is one loop, so only the whole is timed. Its light filters get the time that the compiler estimates for
/// them, as far as there is so much, and its one other filter gets the rest.
double share_of_chain(const StageRecord& stage, const StageRecord& head) {
  const auto estimate = [](const StageRecord& each) {
    const Work work = each.meter.read();
    return static_cast<double>(each.info.nanoseconds) * static_cast<double>(std::max(work.elements, work.pushes));
  };
  double light = 0;
  bool has_other = false;
  for (const StageRecord* each = &head; each != nullptr; each = each->next_inlined) {
    light += estimate(*each);
    has_other = has_other || each->info.nanoseconds == 0;
  }
  const double whole = std::max({light, has_other ? static_cast<double>(head.meter.read().busy.count()) : 0, 1.0});
  return stage.info.nanoseconds > 0 ? estimate(stage) / whole : 1 - (light / whole);
}

/// Rank 0 has done what the others have not.
std::string describe_shares(const StageRecord& stage, Work rest) {
  const auto describe = [&](int rank, const RemoteWork& done) {
    JsonList fields("{}");
    fields.add("rank", std::to_string(rank));
    fields.add("elements", std::to_string(stage.has_input ? done.work.elements : done.work.pushes));
    fields.add("batches", std::to_string(done.work.batches)).add("busy_seconds", json_seconds(done.work.busy));
    fields.add("sent_bytes", std::to_string(done.sent_bytes));
    return fields.add("received_bytes", std::to_string(done.received_bytes)).finish();
  };
  for (const auto& [rank, done] : stage.ranks) {
    const Work& work = done.work;  // a report may be written before a proxy has counted its batch
    rest = rest - Work{work.busy, std::min(work.elements, rest.elements), std::min(work.batches, rest.batches),
                       std::min(work.pushes, rest.pushes)};
  }
  JsonList list("[]");
  list.add(describe(0, {rest}));
  for (const auto& [rank, done] : stage.ranks) list.add(describe(rank, done));
  return list.finish();
}

std::string describe_ranks(const Catalogue& catalogue) {
  JsonList list("[]", one_a_line);
  for (const Rank& rank : catalogue.ranks)
    list.add(JsonList("{}").add("host", json_string(rank.host)).add("threads", std::to_string(rank.threads)).finish());
  return list.finish();
}

class ReportWriter {
 public:
  ReportWriter(const Catalogue& catalogue, Nanoseconds elapsed) : catalogue_(catalogue), elapsed_(elapsed) {}

  std::string stages() {
    JsonList list("[]", one_a_line);
    for (const StatementRecord& statement : catalogue_.statements()) {
      for (const StageRecord& stage : statement.stages) {
        const StageRecord& head = stage.inlined_into != nullptr ? *stage.inlined_into : stage;
        if (stage.is_call() && head.instances > 0) list.add(describe(statement, stage, head));
      }
    }
    return list.finish();
  }

  /// After stages().
  std::string bottleneck() const { return bottleneck_ != nullptr ? json_string(bottleneck_->name) : "null"; }

 private:
  /// `head` is the first stage of its chain, or the stage itself.
  std::string describe(const StatementRecord& statement, const StageRecord& stage, const StageRecord& head) {
    Work work = stage.meter.read();
    if (head.next_inlined != nullptr)
      work.busy = std::chrono::duration_cast<Nanoseconds>(head.meter.read().busy * share_of_chain(stage, head));
    const double width = width_of(head);
    const Nanoseconds lifetime(head.lifetime + (head.alive * elapsed_.count()));
    // The spare instances of a `+` are not waiting for anything.
    const double available = seconds_in(lifetime) * width / std::max(1, head.copies.load());
    const double busy = seconds_in(work.busy);
    // Replicas beyond the threads add nothing, unless they block.
    const double average = available > 0 ? busy * width / available : 0;
    int threads = catalogue_.threads().best();
    for (const auto& [rank, done] : stage.ranks) threads += catalogue_.ranks[static_cast<std::size_t>(rank)].threads;
    const double at_once = std::min(width, std::max<double>(threads, std::round(average)));
    if (busy / at_once > longest_) {
      longest_ = busy / at_once;
      bottleneck_ = &stage;
    }
    const auto neighbour = [&](int index) { return index < 0 ? "null" : json_string(statement.stages[index].name); };
    JsonList fields("{}");
    fields.add("name", json_string(stage.name));
    fields.add("before", neighbour(stage.info.before)).add("after", neighbour(stage.info.after));
    if (&head != &stage) fields.add("inlined_into", json_string(head.name));
    fields.add("instances", std::to_string(head.instances)).add("replicas", json_number(width));
    fields.add("elements", std::to_string(stage.has_input || &head != &stage ? work.elements : work.pushes));
    fields.add("pushed", std::to_string(work.pushes)).add("batches", std::to_string(work.batches));
    if (stage.dropped > 0) fields.add("dropped", std::to_string(stage.dropped));
    if (!stage.ranks.empty()) fields.add("ranks", describe_shares(stage, work));
    fields.add("peak_bytes", std::to_string(stage.peak_bytes));
    fields.add("busy_seconds", json_seconds(work.busy));
    fields.add("waiting_seconds", json_number(std::max(0.0, available - busy), 6));
    return fields.add("load", json_number(std::min(1.0, average / at_once), 3)).finish();
  }

  const Catalogue& catalogue_;
  Nanoseconds elapsed_;
  const StageRecord* bottleneck_ = nullptr;
  double longest_ = 0;
};

std::string describe_latencies(const Catalogue& catalogue) {
  JsonList list("[]", one_a_line);
  for (const StatementRecord& statement : catalogue.statements()) {
    if (statement.latency == nullptr) continue;
    const LatencyRecord& record = *statement.latency;
    JsonList fields("{}");
    fields.add("name", json_string(statement.stages.front().name));
    fields.add("goal_seconds", json_seconds(Nanoseconds(record.goal)));
    fields.add("elements", std::to_string(record.times.total())).add("late", std::to_string(record.late));
    for (const auto& [key, share] : {std::pair("p50", 0.5), {"p90", 0.9}, {"p99", 0.99}, {"p999", 0.999}, {"max", 1}})
      fields.add(key, json_seconds(record.times.quantile(share)));
    list.add(fields.finish());
  }
  return list.finish();
}

std::string describe_parameters(const Catalogue& catalogue) {
  JsonList list("[]", one_a_line);
  for (const Knob& knob : catalogue.knobs()) {
    JsonList fields("{}");
    fields.add("name", json_string(knob.name())).add("kind", json_string(knob.kind_name()));
    fields.add("preset", json_value(knob, knob.preset())).add("value", json_value(knob, knob.best()));
    list.add(fields.add("pinned", knob.is_pinned() ? "true" : "false").finish());
  }
  return list.finish();
}

std::string describe_steps(const Journal& journal) {
  JsonList list("[]", one_a_line);
  for (const Journal::Step& step : journal.steps()) {
    JsonList values("{}");
    for (const auto& [knob, value] : step.changes) values.add(knob->name(), json_value(*knob, value));
    JsonList fields("{}");
    fields.add("seconds", json_seconds(step.time)).add("pulse", json_number(step.pulse, 1));
    list.add(fields.add("set", values.finish()).finish());
  }
  return list.finish();
}

std::string describe_pulse(const Journal& journal) {
  JsonList list("[]");
  const std::vector<Journal::Beat>& beats = journal.beats();
  for (std::size_t i = 1; i < beats.size(); ++i) {
    const std::string pulse = json_number(pulse_between(beats[i - 1], beats[i]), 1);
    list.add(JsonList("[]").add(json_seconds(beats[i].time)).add(pulse).finish());
  }
  return list.finish();
}

}  // namespace

std::string format_report(const Catalogue& catalogue, const Journal& journal, Strategy strategy, Nanoseconds elapsed) {
  ReportWriter writer(catalogue, elapsed);
  const std::string stages = writer.stages();
  JsonList report("{}", "\n ");
  report.add("format", R"("sluice-report")").add("version", "1");
  report.add("tuning", json_string(name_of(strategy))).add("cores", std::to_string(catalogue.cores()));
  report.add("seconds", json_seconds(elapsed)).add("bottleneck", writer.bottleneck()).add("stages", stages);
  if (!catalogue.ranks.empty()) report.add("ranks", describe_ranks(catalogue));
  report.add("latencies", describe_latencies(catalogue));
  report.add("parameters", describe_parameters(catalogue)).add("steps", describe_steps(journal));
  report.add("dropped_steps", std::to_string(journal.dropped_steps())).add("pulse", describe_pulse(journal));
  return report.finish() + '\n';
}

}  // namespace sluice::detail
