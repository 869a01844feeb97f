#include "ordered_model.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

namespace property {
namespace {

bool is_filter(const Node& node) {
  return node.kind != Kind::pipeline && node.kind != Kind::alternatives && node.kind != Kind::replicas &&
         node.kind != Kind::holder;
}

/// Filters are numbered along the stream, and one that holds a statement before those in it.
Value last_id_in(const Node& node) { return is_filter(node) ? node.behaviour.id : last_id_in(node.operands.back()); }

/// The facts about a graph that decide how much of its output is fixed.
struct Survey {
  std::vector<const Node*> filters;
  int exits = 0;
  bool has_instances = false;
  bool has_state = false;
  bool has_edge_pushes = false;  // from a prologue or an epilogue
  bool depends_on_tuning = false;

  void visit(const Node& node, bool deals_freely = false, bool has_free_count = false) {
    const Behaviour& does = node.behaviour;
    const bool pushes_at_edges = does.prologue_pushes + does.epilogue_pushes > 0 || node.expands_in_epilogue;
    has_edge_pushes |= pushes_at_edges;
    depends_on_tuning |= (does.is_stateful && deals_freely) || (pushes_at_edges && has_free_count);
    if (is_filter(node)) {
      filters.push_back(&node);
      exits += does.exit != Exit::none || node.kind == Kind::expander ? 1 : 0;
      has_state |= does.is_stateful;
      return;
    }
    if (node.kind == Kind::replicas && node.count != 1) {
      has_instances = true;
      has_free_count |= node.count < 1;
      deals_freely |= node.count < 1 || node.split == Split::first_come;
    }
    for (const Node& operand : node.operands) visit(operand, deals_freely, has_free_count);
  }
};

struct Instance {
  const Node* node;
  std::vector<Instance> parts;
  Value state = 0;
  std::size_t dealt = 0;

  explicit Instance(const Node& graph) : node(&graph) {
    if (graph.kind == Kind::pipeline) {
      for (const Node& operand : graph.operands) parts.emplace_back(operand);
    } else if (!is_filter(graph)) {
      parts.assign(static_cast<std::size_t>(std::max(1, graph.count)), Instance(graph.operand()));
    }
  }
};

/// Takes one element at a time through a whole graph, as a loop would.
class Loop {
 public:
  struct Stop {
    Value id;
    Exit how;
    Phase phase;  // of the graph as a whole
  };

  /// Without `obeys_exits` it only notes them, which gives all that the graph could push in any order.
  Loop(const std::map<Value, Stream>& expansions, bool obeys_exits)
      : expansions_(expansions), obeys_exits_(obeys_exits) {}

  void run(const Node& node, const Stream& input) {
    Instance whole(node);
    const Emit collect = [&](Value value) {
      output.push_back(value);
      if (output.size() > longest_stream) throw Unsuitable{};
    };
    start(whole, collect);
    phase_ = Phase::action;
    for (const Value value : input.values) {
      if (!stop) feed(whole, value, collect);
    }
    phase_ = Phase::epilogue;
    if (stop || (input.may_succeed && !input.is_endless) || !obeys_exits_) finish(whole, collect);
  }

  std::vector<Value> output;
  std::vector<Value> teleported;
  std::optional<Stop> stop;  // the exit furthest downstream
  std::set<Fault> faults;
  std::map<Value, std::size_t> statements_run;
  bool has_left = false;

 private:
  using Emit = std::function<void(Value)>;

  bool has_failed() const { return stop && stop->how == Exit::by_throw; }
  bool has_stopped(const Behaviour& does) const { return stop && does.id <= stop->id; }

  void leave(const Behaviour& does, Exit how, const std::set<Fault>& thrown) {
    if (stop && does.id < stop->id) return;  // 10.4: it was cancelled first
    if (obeys_exits_) {
      stop = {does.id, how, phase_};
      faults.clear();
    }
    if (how == Exit::by_throw) {
      faults.insert(thrown.begin(), thrown.end());
    } else {
      has_left = true;
    }
  }
  void leave(const Behaviour& does, Value element) { leave(does, does.exit, {{does.id, element}}); }

  /// Where the part at `index` pushes to.
  Emit after(Instance& whole, std::size_t index, const Emit& emit) {
    if (whole.node->kind != Kind::pipeline || index + 1 == whole.parts.size()) return std::cref(emit);
    return [this, &whole, index, &emit](Value value) {
      feed(whole.parts[index + 1], value, after(whole, index + 1, emit));
    };
  }

  /// A filter goes on behind its statement unless that fails, or a filter further downstream has cancelled it.
  bool holds_live_statement(const Instance& instance) const {
    return instance.node->kind == Kind::holder && !has_failed() && (!stop || stop->id <= last_id_in(*instance.node));
  }

  static void emit_edge(const Instance& instance, Value cause, Value count, const Emit& emit) {
    for (Value index = 0; index < count; ++index) emit(instance.node->behaviour.output(cause, index));
  }

  void start(Instance& instance, const Emit& emit) {
    const std::size_t parts = instance.parts.size();
    if (holds_live_statement(instance)) emit_edge(instance, 1, instance.node->behaviour.prologue_pushes, emit);
    for (std::size_t step = 0; step < parts && !has_failed(); ++step) {
      // A filter's prologue comes before the actions that the prologues upstream cause.
      const std::size_t index = instance.node->kind == Kind::pipeline ? parts - 1 - step : step;
      start(instance.parts[index], after(instance, index, emit));
    }
    const Behaviour& does = instance.node->behaviour;
    if (parts > 0 || has_stopped(does)) return;
    emit_edge(instance, 1, does.prologue_pushes, emit);
    if (does.exits_in(Phase::prologue)) leave(does, 0);
  }

  void feed(Instance& instance, Value value, const Emit& emit) {
    const Node& node = *instance.node;
    if (++steps_ > 50 * longest_stream) throw Unsuitable{};
    if (is_filter(node)) {
      if (!has_stopped(node.behaviour)) act(instance, value, emit);
      return;
    }
    std::size_t index = 0;
    if (node.kind == Kind::replicas) {
      const std::size_t lanes = instance.parts.size();
      index = node.split == Split::keyed ? lane_by_key(value, lanes) : instance.dealt++ % lanes;
    }
    feed(instance.parts[index], value, after(instance, index, emit));
  }

  void act(Instance& instance, Value value, const Emit& emit) {
    const Kind kind = instance.node->kind;
    const Behaviour& does = instance.node->behaviour;
    if (kind == Kind::diverter && does.teleports(value)) {
      teleported.push_back(does.output(value));
      return;
    }
    const Value cause = does.absorb(instance.state, value);
    if (does.is_stateful) instance.state = cause;
    for (Value index = 0; index < does.pushes(cause); ++index) emit(does.output(cause, index));
    if (kind == Kind::expander && !instance.node->expands_in_epilogue && does.expands(value)) expand(does, emit);
    if (does.exits_at(value)) leave(does, value);
  }

  void expand(const Behaviour& does, const Emit& emit) {
    const Stream& written = expansions_.at(does.id);
    steps_ += 2000;  // a statement costs far more than an action
    ++statements_run[does.id];
    for (const Value element : written.values) emit(element);
    if (!written.may_succeed) leave(does, Exit::by_throw, written.faults);
  }

  void finish(Instance& instance, const Emit& emit) {
    for (std::size_t index = 0; index < instance.parts.size(); ++index) {
      finish(instance.parts[index], after(instance, index, emit));
    }
    const Behaviour& does = instance.node->behaviour;
    if (holds_live_statement(instance)) emit_edge(instance, 0, does.epilogue_pushes, emit);
    if (!instance.parts.empty() || has_failed()) return;
    const bool broke = stop && stop->id == does.id && stop->how == Exit::by_break;
    if (has_stopped(does) && !broke) return;
    emit_edge(instance, instance.state, does.epilogue_pushes, emit);
    if (instance.node->expands_in_epilogue) expand(does, emit);
    if (does.exits_in(Phase::epilogue)) leave(does, 0);
  }

  const std::map<Value, Stream>& expansions_;
  bool obeys_exits_;
  Phase phase_ = Phase::prologue;
  std::size_t steps_ = 0;
};

std::map<Value, Stream> expansions_of(const Survey& survey, const Expand& expand) {
  std::map<Value, Stream> expansions;
  for (const Node* filter : survey.filters) {
    if (filter->kind != Kind::expander) continue;
    Stream written = expand(*filter);
    if (!written.is_exact() || written.is_endless) throw Unsuitable{};
    expansions[filter->behaviour.id] = std::move(written);
  }
  return expansions;
}

/// Whether the elements that the loop found are those of every legal run, in some order and up to an exit.
bool finds_the_elements(const Loop& loop, const Survey& survey, const Stream& input, bool is_exact) {
  if (input.match == Match::anything || survey.depends_on_tuning) return false;
  if (survey.has_state && !input.is_exact()) return false;
  if (input.is_endless && !loop.stop) return is_exact;
  if (!survey.has_instances || !survey.has_edge_pushes || !loop.has_left) return true;
  // 10.2: other instances may have run ahead, which shows in their epilogues.
  if (survey.has_state) return false;
  return !loop.stop || (survey.exits == 1 && loop.stop->phase == Phase::action);
}

/// With unknown elements, any exit may be taken.
void assume_any_exit(OrderedResult& result, const Survey& survey, const std::map<Value, Stream>& expansions) {
  Stream& output = result.output;
  output.match = Match::anything;
  result.may_exit = survey.exits > 0;
  for (const auto& [id, written] : expansions) output.add_faults(written);
  for (const Node* filter : survey.filters) {
    const Behaviour& does = filter->behaviour;
    if (does.exit == Exit::by_throw) output.faults.insert({does.id, 0});
    if (does.exit == Exit::by_break || does.exit == Exit::by_return) output.may_succeed = true;
    if (does.exits_in(Phase::prologue) || does.exits_in(Phase::action)) output.is_endless = false;
  }
}

}  // namespace

bool keeps_order(const Node& node) {
  switch (node.kind) {
    case Kind::basic: return node.has_input;
    case Kind::conversion:
    case Kind::diverter:
    case Kind::expander: return true;
    case Kind::holder: return node.has_input && keeps_order(node.operand());
    case Kind::pipeline:
    case Kind::alternatives: return std::ranges::all_of(node.operands, keeps_order);
    case Kind::replicas:
      return (node.split == Split::in_turn || node.split == Split::first_come) && !node.joins_first_come &&
             keeps_order(node.operand());
    default: return false;
  }
}

std::size_t lane_by_key(Value value, std::size_t lanes) {
  const int count = static_cast<int>(lanes);
  return static_cast<std::size_t>(((key_of(value) % count) + count) % count);
}

OrderedResult model_ordered(const Node& node, const Stream& input, const Expand& expand) {
  Survey survey;
  survey.visit(node);
  const std::map<Value, Stream> expansions = expansions_of(survey, expand);
  const bool has_no_order = survey.has_instances && (node.joins_first_come || !node.has_output);
  const bool is_exact = input.is_exact() && !has_no_order;
  Loop loop(expansions, is_exact);
  loop.run(node, input);

  OrderedResult result{.output = input,
                       .teleported = input,
                       .may_exit = loop.has_left || !loop.faults.empty(),
                       .statements_run = std::move(loop.statements_run)};
  Stream& output = result.output;
  output.values = std::move(loop.output);
  const bool outruns_model = input.is_endless && !loop.stop && std::ranges::any_of(survey.filters, [](const Node* one) {
                               return one->behaviour.exits_in(Phase::action);
                             });
  if (outruns_model || !finds_the_elements(loop, survey, input, is_exact)) {
    assume_any_exit(result, survey, expansions);
  } else if (loop.stop) {
    output.is_endless = false;
    output.faults = loop.faults;
    output.may_succeed = loop.faults.empty();
  } else if (!is_exact) {
    const bool skips_epilogues = !input.faults.empty() && survey.has_edge_pushes;
    const bool must_throw = !loop.faults.empty() && input.match >= Match::multiset;
    output.weaken(result.may_exit || skips_epilogues ? Match::subset : Match::multiset);
    output.faults.insert(loop.faults.begin(), loop.faults.end());
    output.may_succeed = loop.has_left || (input.may_succeed && !must_throw);
  }
  result.teleported.values = std::move(loop.teleported);
  if (survey.has_instances) result.teleported.weaken(Match::multiset);
  return result;
}

}  // namespace property
