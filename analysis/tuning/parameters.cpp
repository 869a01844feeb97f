#include "analysis/tuning/parameters.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "analysis/tuning/chains.hpp"
#include "analysis/tuning/presets.hpp"

namespace sluice::analysis {
namespace {

using frontend::GraphKind;
using frontend::Offset;
using frontend::Range;
using frontend::Statement;
using Kind = TunedStage::Kind;

/// The last name before a call's arguments, template arguments aside. It is the same in every instantiation.
std::string called_name(const frontend::SyntaxTree& tree, Range call) {
  int brackets = 0;
  int angles = 0;
  const std::vector<Range> tokens = tree.tokens_in(call);
  if (tree.file->text(tokens.back()) == "}") return "work";
  for (const Range token : llvm::reverse(tokens)) {
    const llvm::StringRef text = tree.file->text(token);
    brackets += (text == ")" || text == "]" ? 1 : 0) - (text == "(" || text == "[" ? 1 : 0);
    if (brackets > 0) continue;
    if (text == "}") break;  // a lambda
    if (text.find_first_not_of("<>") == llvm::StringRef::npos)
      angles += static_cast<int>(text.count('>') - text.count('<'));
    const auto is_in_name = [](char c) { return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c); };
    if (angles <= 0 && llvm::all_of(text, is_in_name)) return text.str();
  }
  return "filter";
}

bool has_label(const frontend::Graph& graph) {
  return llvm::any_of(graph.operands, [](const frontend::Operand& operand) {
    return !operand.label.empty() || (operand.graph && has_label(*operand.graph));
  });
}

class FilePlanner {
 public:
  FilePlanner(const frontend::Unit& unit, const frontend::UnitFile& file, Estimates& estimates, bool is_header,
              bool may_fuse)
      : unit_(unit), file_(file), estimates_(estimates), is_header_(is_header), may_fuse_(may_fuse) {}

  TuningPlan run() {
    std::map<Offset, const Statement*> statements;  // null for a lone call
    for (const Statement& statement : file_.syntax.statements) {
      if (statement.kind == Statement::Kind::addfilter) {
        additions_[statement.block].push_back(&statement);
      } else {
        statements[statement.range.begin] = &statement;
      }
    }
    // Other lone calls are plain calls, with nothing to tune.
    for (const auto& [start, call] : file_.facts.lone_calls) {
      if (call.is_needed && call.is_in_filter && file_.facts.reading.contains(start)) statements[start] = nullptr;
    }
    for (const auto& [start, statement] : statements) add_statement(start, statement);
    for (const auto& [id, filter] : llvm::enumerate(file_.syntax.filters)) {
      if (filter.body)
        plan_.traits[static_cast<frontend::FilterId>(id)] = estimates_.traits_of(file_.real_path, filter.name);
    }
    return std::move(plan_);
  }

 private:
  /// What an operand stands behind and within.
  struct Context {
    int depth = 0;
    bool has_input = false;
    bool has_label = false;
    bool is_replicated = false;
    bool is_keyed = false;
    bool may_inline = false;  // the rules for replicas, alternatives and loops need each filter to stand alone
  };

  /// The calls at the two ends of an operand, and what all its calls add up to.
  struct Outline {
    std::vector<int> entries;
    std::vector<int> exits;
    Cost cost;
    bool is_periodic = true;
    std::string obstacle;  // to switching, as the end of a sentence
    Candidate call = {};   // if it is one

    void include(const Outline& part, bool is_alternative) {
      is_alternative ? cost.widen_to(part.cost) : cost.add(part.cost, 1);
      is_periodic &= part.is_periodic;
      if (obstacle.empty()) obstacle = part.obstacle;
    }
  };

  /// A `+` or a `??`, which has the neighbours of the calls at its ends.
  struct Group {
    int index;
    int entry;
    int exit;
  };

  std::vector<TunedStage>& stages() { return statement_->stages; }

  /// A second use of a name for one purpose in one scope is numbered.
  std::string unique(const std::string& name, const char* purpose) {
    const int uses = ++uses_[{statement_->scope, name, purpose}];
    return uses == 1 ? name : fmt::format("{}#{}", name, uses);
  }

  void add_statement(Offset start, const Statement* statement) {
    statement_ = &plan_.statements[start];
    const auto scope = file_.facts.scopes.find(start);
    if (scope != file_.facts.scopes.end()) statement_->scope = scope->second;
    const Context context{.has_input = file_.facts.reading.contains(start),
                          .may_inline = statement != nullptr && statement->kind == Statement::Kind::graph &&
                                        !has_label(statement->graph)};
    if (statement == nullptr) return void(add_call(file_.facts.lone_calls.at(start).range, context));
    is_stoppable_ = !statement->stop.empty();
    is_timed_ = !statement->latency.empty();
    whole_graph_ = statement->capacity.empty() ? &statement->graph : nullptr;
    statement->kind == Statement::Kind::block ? add_block(*statement, context)
                                              : void(add_graph(statement->graph, context));
    for (const auto& [group, entry, exit] : std::exchange(groups_, {})) {
      stages()[group].before = stages()[entry].before;
      stages()[group].after = stages()[exit].after;
    }
    statement_->mode = stages().empty() ? unique("block", "mode") : first_call_from(0);
  }

  std::string first_call_from(std::size_t index) {
    const auto calls = llvm::drop_begin(stages(), index);
    const auto call = llvm::find_if(calls, [](const TunedStage& each) { return each.kind == Kind::call; });
    return call != calls.end() ? call->name : "block";
  }

  void add_block(const Statement& block, Context context) {
    const bool has_choice = block.graph.kind == GraphKind::alternatives;
    if (has_choice) add_stage(Kind::alternatives, block.range.begin, context);
    context.has_input |= block.graph.kind == GraphKind::pipeline;
    ++context.depth;
    Outline whole;
    for (const Statement* addition : additions_[block.range.begin]) {
      plan_.additions[addition->range.begin] = static_cast<int>(stages().size());
      whole.include(add_graph(addition->graph, context), has_choice);
    }
    if (has_choice) finish_choice(0, whole, context);
  }

  int add_stage(Kind kind, Offset start, const Context& context) {
    TunedStage& stage = stages().emplace_back();
    stage.kind = kind;
    stage.start = start;
    stage.depth = context.depth;
    return static_cast<int>(stages().size()) - 1;
  }

  Outline add_graph(const frontend::Graph& graph, Context context) {
    const bool has_choice = graph.kind == GraphKind::alternatives;
    const int choice = has_choice ? add_stage(Kind::alternatives, graph.range.begin, context) : -1;
    context.may_inline &= !has_choice;
    Outline whole;
    std::vector<Candidate> candidates;
    for (const auto& [index, operand] : llvm::enumerate(graph.operands)) {
      const bool follows = graph.kind == GraphKind::pipeline && index > 0;
      if (follows)
        context = {context.depth,
                   true,
                   false,
                   context.is_replicated,
                   graph.connectors[index - 1].split == frontend::Split::keyed,
                   context.may_inline};
      const std::size_t first = stages().size();
      const Outline part = add_operand(operand, context);
      if (has_choice) stages()[choice].choices.push_back(first_call_from(first));
      if (follows) {
        connect(std::exchange(whole.exits, {}), part.entries);
      } else {
        llvm::append_range(whole.entries, part.entries);
      }
      llvm::append_range(whole.exits, part.exits);
      whole.include(part, has_choice);
      candidates.push_back(part.call);
    }
    if (graph.kind == GraphKind::pipeline && context.may_inline) {
      for (Chain& chain : chains_of(graph, candidates)) plan_.chains[chain.range.begin] = std::move(chain);
    }
    if (has_choice) {
      finish_choice(choice, whole, context);
      groups_.push_back({choice, whole.entries.front(), whole.exits.front()});
    }
    if (graph.kind == GraphKind::branches) {
      whole.is_periodic = false;
      whole.obstacle = "since '|||' does not keep the order of its input";
    }
    return whole;
  }

  std::vector<Chain> chains_of(const frontend::Graph& pipeline, llvm::ArrayRef<Candidate> candidates) {
    // How a reduction groups its elements shows in its result, so no flag changes that.
    if (&pipeline == whole_graph_ && ((may_fuse_ && !is_timed_) || ends_in_reduce(unit_, file_, pipeline))) {
      if (std::optional<Chain> loop = find_loop(unit_, file_, pipeline, candidates, is_stoppable_, stages()))
        return {*loop};
    }
    // A stop has to come between any two actions, and elements are timed in channels.
    if (!may_fuse_ || is_stoppable_ || is_timed_) return {};
    return find_chains(unit_, file_, pipeline, candidates, stages());
  }

  /// Of several neighbours, a stage names the first.
  void connect(const std::vector<int>& exits, const std::vector<int>& entries) {
    for (const int exit : exits) stages()[exit].after = entries.front();
    for (const int entry : entries) stages()[entry].before = exits.front();
  }

  void finish_choice(int index, const Outline& whole, const Context& context) {
    TunedStage& stage = stages()[index];
    stage.name = unique(first_call_from(index), "alternative");
    stage.is_periodic = whole.is_periodic;
    stage.is_switchable = whole.obstacle.empty();
    stage.why_first = "the first; the tuner may switch in mid-stream";
    if (!context.has_input && !context.has_label) {
      stage.why_first = "the first; the tuner chooses once for each run, since there is no input";
    } else if (!stage.is_switchable) {
      stage.why_first = "the first; the tuner chooses once for each run, " + whole.obstacle;
    }
  }

  Outline add_operand(const frontend::Operand& operand, Context context) {
    const bool is_tuned = operand.replication == frontend::Replication::tuned;
    const int group = is_tuned ? add_stage(Kind::plus, operand.core.begin, context) : -1;
    context.has_label |= !operand.label.empty();
    context.is_replicated |= operand.replication != frontend::Replication::none;
    context.may_inline &= !context.is_replicated;
    context.depth += operand.graph ? 1 : 0;
    Outline whole = operand.graph ? add_graph(*operand.graph, context) : add_call(operand.core, context);
    if (!operand.label.empty()) whole.obstacle = "since one has a teleport's label";
    if (!is_tuned) return whole;
    TunedStage& stage = stages()[group];
    stage.name = unique(first_call_from(group), "replicas");
    groups_.push_back({group, whole.entries.front(), whole.exits.front()});
    stage.end = operand.core.end;
    stage.deals_elements = (context.has_input || context.has_label) && !context.is_keyed;
    stage.is_replicable = true;
    stage.is_periodic = whole.is_periodic;
    stage.replicas = preset_replicas(whole.cost, whole.is_periodic && !context.is_keyed);
    return whole;
  }

  Outline add_call(Range call, const Context& context) {
    const CallEstimate estimate = estimates_.of_call(file_.real_path, call.begin, is_header_);
    const int index = add_stage(Kind::call, call.begin, context);
    TunedStage& stage = stages()[index];
    stage.name = unique(called_name(file_.syntax, call), "call");
    stage.is_periodic = estimate.has_work_block.value_or(context.has_input || context.has_label);
    stage.is_replicated_call = context.is_replicated;
    stage.is_replicable = context.is_replicated || estimate.is_marked_replicable || estimate.obstacle.empty();
    // An override that this program does not have yet answers for itself.
    stage.is_switchable = estimate.obstacle.empty() && !estimate.is_virtual;
    if (stage.is_periodic && estimate.cost.unknown.empty() && estimate.cost.blocker.empty()) {
      stage.nanoseconds = estimate.cost.nanoseconds;
      stage.pushes = estimate.cost.pushes;
    }
    if (estimate.traits) stage.pace = estimate.traits->pace;
    if (stage.is_periodic) stage.batch = preset_batch(estimate.cost);
    if (context.has_input && !context.has_label) stage.fuse = preset_fuse(estimate.cost, stage.is_periodic, may_fuse_);
    const std::string obstacle =
        estimate.obstacle.empty() ? "" : fmt::format("because of '{}': {}", stage.name, estimate.obstacle);
    return {{index}, {index}, estimate.cost, stage.is_periodic, obstacle, {index, estimate}};
  }

  const frontend::Unit& unit_;
  const frontend::UnitFile& file_;
  Estimates& estimates_;
  bool is_header_;
  bool may_fuse_;
  TuningPlan plan_;
  TunedStatement* statement_ = nullptr;
  const frontend::Graph* whole_graph_ = nullptr;  // of the statement, unless that asks for channels
  bool is_stoppable_ = false;
  bool is_timed_ = false;
  std::vector<Group> groups_;
  std::map<Offset, std::vector<const Statement*>> additions_;  // by their blocks
  std::map<std::tuple<std::string, std::string, std::string>, int> uses_;
};

}  // namespace

std::vector<TuningPlan> plan_tuning(const frontend::Unit& unit, Estimates& estimates, bool may_fuse) {
  std::vector<TuningPlan> plans;
  for (const frontend::UnitFile& file : unit.files) {
    const bool is_header = !plans.empty() || file.real_path.ends_with(".xhpp");
    plans.push_back(FilePlanner(unit, file, estimates, is_header, may_fuse).run());
  }
  for (const TuningPlan& plan : plans) {
    for (const auto& [start, chain] : plan.chains) {
      for (const frontend::OpenableCall& call : chain.calls) {
        if (call.needs_twin) plans[call.file].opened[call.filter] = call.opening;
      }
    }
  }
  return plans;
}

}  // namespace sluice::analysis
