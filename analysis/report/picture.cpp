#include "analysis/report/picture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Support/Path.h>

#include <set>

#include "frontend/basic/utf8.hpp"

namespace sluice::analysis {
namespace {

using frontend::GraphKind;
using frontend::Replication;

constexpr const char* red = "#c62828";
constexpr const char* orange = "#d84f00";
constexpr const char* grey = "#607080";

/// For a label in Graphviz's HTML-like form, where a backslash also starts an escape.
std::string escape(const std::string& bytes) {
  std::string text;
  for (const char c : frontend::as_utf8(bytes)) {
    if (c == '\\') {
      text += "\\\\";
    } else if (llvm::StringRef("<>&\"[]").contains(c)) {
      text += fmt::format("&#{};", static_cast<int>(c));
    } else {
      text += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return text;
}

std::string small_line(const std::string& text, const char* colour) {
  return fmt::format(R"(<br/><font point-size="10" color="{}">{}</font>)", colour, escape(text));
}

std::string spell_load(const Load& load) {
  std::string text = fmt::format("{:.0f}% busy", 100 * load.share);
  if (load.replicas > 1) text += fmt::format(", {:.0f} replicas", load.replicas);
  if (load.elements == 0) return text;
  double each = load.busy_seconds * 1e9 / static_cast<double>(load.elements);
  const char* unit = "ns";
  for (const char* larger : {"\u00b5s", "ms", "s"}) {
    if (each >= 999.5) std::tie(each, unit) = std::pair(each / 1000, larger);
  }
  return fmt::format("{}, {} \u00d7 {:.3g} {}", text, load.elements, each, unit);
}

class Painter {
 public:
  Painter(const NoteBuilder& builder, llvm::ArrayRef<State> states, llvm::ArrayRef<Race> races, const Loads& loads,
          const Chains& chains)
      : builder_(builder), facts_(builder.facts()), call_graph_(facts_.call_graph), loads_(loads), chains_(chains) {
    for (const State& state : states) states_[state.instance] = &state;
    for (const Race& race : races) {
      const std::string name =
          builder.variable(std::max(race.conflicts[0].written, race.conflicts[0].touched), race.conflicts[0].write);
      for (const Conflict& each : race.conflicts) {
        for (const NodeId access : {each.write, each.other}) races_[call_graph_.instance_of(access)].insert(name);
      }
    }
  }

  std::string run() {
    text_ =
        "digraph sluice {\nrankdir=LR; fontname=\"Helvetica\"; fontsize=11; labeljust=l; nodesep=0.3; ranksep=0.35;\n"
        "node [shape=box, style=\"rounded,filled\", fontname=\"Helvetica\", fontsize=12, margin=\"0.14,0.08\"];\n"
        "edge [fontname=\"Helvetica\", fontsize=10, arrowsize=0.8];\n";
    // Graphviz stacks them from the bottom. A function that is called twice has its statements twice.
    for (const StageId id : llvm::reverse(call_graph_.stages().ids())) {
      const PlacedStage& stage = call_graph_.stages()[id];
      const bool is_first = llvm::none_of(
          llvm::ArrayRef<PlacedStage>(call_graph_.stages()).take_front(id), [&](const PlacedStage& earlier) {
            return earlier.written == stage.written && call_graph_.frames()[earlier.frame].instance == main_program;
          });
      if (stage.parent != none || call_graph_.holder_of(id) != main_program || (!is_first && !is_marked(id))) continue;
      open_cluster(escape(title_of(id)), "color=\"#c8d0d8\"; style=rounded");
      draw_stage(id);
      text_ += "}\n";
    }
    for (const InstanceId each : drawn_) draw_arrows_into(each);
    return text_ + "}\n";
  }

 private:
  bool is_marked(StageId root) const {
    return llvm::any_of(races_,
                        [&](const auto& each) { return call_graph_.instances()[each.first].outermost == root; });
  }

  std::string title_of(StageId root) const {
    const PlacedStage& stage = call_graph_.stages()[root];
    const std::string& function = facts_.module.functions[call_graph_.frames()[stage.frame].function].name;
    const frontend::Place place = builder_.place(stage.written->site);
    if (place.file == nullptr) return function;
    return fmt::format("{}, {}:{}", function, llvm::sys::path::filename(place.file->path()).str(),
                       place.file->position(place.range.begin).line);
  }

  void open_cluster(const std::string& label, const std::string& style) {
    text_ += fmt::format("subgraph cluster{} {{ label={}; {};\n", clusters_++,
                         label.empty() ? "\"\"" : '<' + label + '>', style);
  }

  std::string copies_of(const PlacedStage& stage) const {
    if (stage.written->replication == Replication::none) return stage.is_repeated ? "added in a loop" : "";
    if (stage.count == none) return stage.written->replication == Replication::tuned ? "+" : ":[+]";
    const Instruction& count = call_graph_.at(stage.count);
    return count.op == Op::constant ? fmt::format(":[{}]", count.number) : ":[n]";
  }

  void draw_stage(StageId id) {
    const PlacedStage& stage = call_graph_.stages()[id];
    for (const InstanceId each : stage.instances) draw_instance(each, stage);
    std::string label = stage.children.empty() ? "" : copies_of(stage);
    if (stage.written->kind == GraphKind::alternatives) label = "one of (?\?) " + label;
    if (!label.empty()) open_cluster(escape(label), R"(color="#607080"; style="rounded,dashed")");
    for (const StageId child : stage.children) draw_stage(child);
    if (!label.empty()) text_ += "}\n";
  }

  template <class Map>
  const typename Map::mapped_type* entry_for(const PlacedStage& stage, const Map& entries) const {
    if (stage.written->site == none) return nullptr;
    const Site& site = facts_.module.sites[stage.written->site];
    const auto found = entries.find({facts_.module.files[site.file].real_path, site.range.begin});
    return found != entries.end() ? &found->second : nullptr;
  }

  std::string why_not_replicated(InstanceId id) const {
    for (StageId each = call_graph_.instances()[id].stage; each != none; each = call_graph_.above(each)) {
      const Replication asked = call_graph_.stages()[each].written->replication;
      if (asked == Replication::tuned && call_graph_.work_of(id) == none && call_graph_.filter_of(id).input != "void")
        return "it has no work block, so copies would lose the order";
      if (asked == Replication::tuned) return "the tuner, or a pin, kept it at one";
      if (asked != Replication::none) return "the count was one";
    }
    const Function& filter = call_graph_.filter_of(id);
    if (filter.input == "void") return filter.output == "void" ? "it is a task" : "it is a source";
    if (states_.contains(id)) return "it has state";
    if (call_graph_.work_of(id) == none) return "it has no work block";
    return filter.output == "void" ? "it is a sink with no '+'" : "it has no '+', though it keeps no state";
  }

  std::string describe_load(InstanceId id, const Load& load) const {
    const char* const colour = load.is_bottleneck ? orange : grey;
    std::string lines = small_line(spell_load(load), colour);
    if (load.replicas <= 1) lines += small_line("not replicated: " + why_not_replicated(id), colour);
    return load.is_bottleneck ? lines + fmt::format(R"(<br/><font color="{}"><b>bottleneck</b></font>)", orange)
                              : lines;
  }

  std::string heading_of(InstanceId id, const PlacedStage& stage) {
    const Function& filter = call_graph_.filter_of(id);
    const std::string copies = copies_of(stage);
    const bool is_suffix = stage.written->replication != Replication::none;
    std::string label = "<b>" + escape(filter.name + (is_suffix ? copies : "")) + "</b>";
    if (!is_suffix && !copies.empty()) label += small_line(copies, grey);
    if (const std::string* const head = entry_for(stage, chains_)) label += small_line("inlined into " + *head, grey);
    if (filter.is_pinned) label += small_line("pinned", grey);
    if (filter.is_remote) label += small_line("remote", grey);
    if (call_graph_.instances()[id].is_recursive) label += small_line("recursive", grey);
    return label;
  }

  void draw_instance(InstanceId id, const PlacedStage& stage) {
    std::vector<StageId> nested;
    for (const NodeId node : call_graph_.nodes_of(id)) {
      if (call_graph_.at(node).op == Op::run && !call_graph_.instances_in(call_graph_.stage_named_by(node)).empty())
        nested.push_back(call_graph_.stage_named_by(node));
    }
    std::string label = heading_of(id, stage);
    const auto state = states_.find(id);
    const bool is_wrong = state != states_.end() && distributing_stage(call_graph_, id) != none;
    if (state != states_.end())
      label +=
          small_line((is_wrong ? "replicated, with state in " : "state in ") + builder_.carrier(state->second->carried),
                     is_wrong ? red : "#8a5a00");
    for (const std::string& variable : races_[id]) label += small_line("race on " + variable, red);
    const Load* const load = entry_for(stage, loads_);
    if (load != nullptr) label += describe_load(id, *load);
    const bool is_bottleneck = load != nullptr && load->is_bottleneck;
    const char* const calm = is_bottleneck ? orange : "#4a78b0";
    const char* const outline = is_wrong || !races_[id].empty() ? red : calm;

    if (!nested.empty())
      open_cluster(label, fmt::format(R"(color="{}"; style="rounded,filled"; fillcolor="#f7f9fc")", outline));
    // A filter that only holds a statement is the frame around it.
    if (nested.empty() || call_graph_.work_of(id) != none || !facts_.streams.pushes(id).empty() ||
        !races_[id].empty()) {
      drawn_.insert(id);
      text_ += fmt::format("f{} [label=<{}>, fillcolor=\"{}\", color=\"{}\"{}{}];\n", id,
                           nested.empty() ? label : "its own code", state != states_.end() ? "#fff1cc" : "#e6f0fb",
                           outline, is_bottleneck ? ", penwidth=2.5" : "",
                           stage.has_copies() && nested.empty() ? ", peripheries=2" : "");
    }
    for (const StageId each : nested) draw_stage(each);
    if (!nested.empty()) text_ += "}\n";
  }

  /// The markers of the arrow between two instances.
  std::string markers_between(InstanceId from, InstanceId to) const {
    std::vector<const char*> words;
    for (StageId each = call_graph_.instances()[from].stage; each != none && !call_graph_.is_under(to, each);
         each = call_graph_.above(each)) {
      if (call_graph_.stages()[each].written->joins_first_come) words = {"first come"};
      if (call_graph_.stages()[each].written->zipped_as != none) words = {"zip"};
    }
    constexpr std::array splits{"", "to any free", "broadcast", "by key"};
    for (StageId each = call_graph_.instances()[to].stage; each != none && !call_graph_.is_under(from, each);
         each = call_graph_.above(each)) {
      const frontend::Split split = call_graph_.stages()[each].written->split;
      if (split != frontend::Split::unmarked) words.push_back(splits[static_cast<std::size_t>(split)]);
      if (call_graph_.stages()[each].written->is_routed) words.push_back("by type");
    }
    return fmt::to_string(fmt::join(words, ", "));
  }

  void draw_arrows_into(InstanceId to) {
    if (call_graph_.work_of(to) == none) return;
    const Inlet& inlet = facts_.streams.inlet(call_graph_.instances()[to].stage);
    for (const InstanceId from : inlet.feeders) {
      const bool is_frame = facts_.streams.pushes(from).empty() && inlet.feeders.size() > 1;
      if (!drawn_.contains(from) || is_frame) continue;
      const std::string markers = markers_between(from, to);
      text_ += fmt::format("f{} -> f{} [label=< {} {}>];\n", from, to, escape(call_graph_.filter_of(from).output),
                           markers.empty() ? "" : small_line(markers, grey));
    }
    std::set<InstanceId> senders;
    for (const NodeId push : inlet.pushes) {
      const InstanceId from = call_graph_.instance_of(push);
      if (call_graph_.at(push).op == Op::send && drawn_.contains(from) && senders.insert(from).second)
        text_ += fmt::format(
            "f{} -> f{} [label=\"teleport\", style=dotted, color=\"#6a3fa0\", fontcolor=\"#6a3fa0\", constraint={}];\n",
            from, to, !facts_.streams.feeds(to, from));
    }
  }

  const NoteBuilder& builder_;
  const ProgramFacts& facts_;
  const CallGraph& call_graph_;
  const Loads& loads_;
  const Chains& chains_;
  std::map<InstanceId, const State*> states_;
  std::map<InstanceId, std::set<std::string>> races_;
  std::set<InstanceId> drawn_;
  std::string text_;
  unsigned clusters_ = 0;
};

}  // namespace

std::string draw_graphs(const NoteBuilder& builder, llvm::ArrayRef<State> states, llvm::ArrayRef<Race> races,
                        const Loads& loads, const Chains& chains) {
  return Painter(builder, states, races, loads, chains).run();
}

}  // namespace sluice::analysis
