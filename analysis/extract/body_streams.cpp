// The view's marked statements: pushes, and parallel statements.
#include <clang/AST/ASTContext.h>

#include "analysis/extract/body.hpp"
#include "frontend/sema/graph_check.hpp"

namespace sluice::analysis {
namespace {

using frontend::Mark;

/// The statement behind the mark.
const clang::Stmt* content_of(const frontend::Marked& marked) { return marked.statement->body_begin()[1]; }

const clang::VarDecl* variable_in(const frontend::Marked& marked) {
  return llvm::cast<clang::VarDecl>(llvm::cast<clang::DeclStmt>(content_of(marked))->getSingleDecl());
}

}  // namespace

void Body::plan_construct(const frontend::Marked& marked) {
  const frontend::SyntaxTree& syntax = marked.file->syntax;
  if (marked.kind == Mark::filter) {
    code_.function().is_pinned =
        syntax.filters[marked.number].is_pinned ||
        (syntax.filters[marked.number].work && marked.file->facts.filters[marked.number].needs_own_stack);
    const frontend::Filter& filter = syntax.filters[marked.number];
    const clang::FunctionDecl& header = frontend::declaration_of(unit_.checker(), *function_);
    const frontend::Offset start = unit_.checker().locator().spot(header.getInnerLocStart()).offset;
    const frontend::Offset head = std::min(start, filter.keyword.empty() ? filter.input.begin : filter.keyword.begin);
    if (filter.kind == frontend::Filter::Kind::function) code_.function().head = unit_.site(*marked.file, {head, head});
    code_.function().is_replicable = filter.is_replicable;
    code_.function().is_remote = filter.is_remote;
  } else if (marked.kind == Mark::push) {
    const frontend::Push& push = syntax.pushes[marked.number];
    const SiteId site = unit_.site(*marked.file, {push.range.begin, push.range.end - 1});
    const bool sends = push.kind == frontend::Push::Kind::teleport;
    roles_[variable_in(marked)] = {sends ? Op::alias : Op::push, none, nullptr, site};
    if (sends) roles_by_offset_[push.teleport.begin] = {Op::send, none, variable_in(marked), site};
  } else if (marked.kind == Mark::value) {
    if (roles_by_offset_.contains(marked.number)) roles_[variable_in(marked)] = roles_by_offset_[marked.number];
  } else if (marked.kind == Mark::call) {
    const clang::CallExpr& call = *frontend::as_filter_call(content_of(marked));
    const Index stage = stages_by_call_[&call] = stages_by_offset_.at(marked.number);
    const auto types = unit_.checker().types_of(unit_.checker().body_of(call, function_));
    const std::optional<frontend::WrittenFilter> written = frontend::written_filter(unit_.checker(), call);
    code_.function().stages[stage].regroups = written && written->file->is_library_filter(written->id, "reduce");
    for (Index above = stage; types && above != none; above = code_.function().stages[above].parent)
      stage_inputs_.try_emplace(above, types->input);
  } else if (const frontend::Statement& statement = syntax.statements[marked.number];
             statement.kind == frontend::Statement::Kind::addfilter) {
    add_stage(*marked.file, statement.graph, stages_by_offset_.at(statement.block));
  } else {
    Index root = size_of(code_.function().stages);
    if (statement.kind == frontend::Statement::Kind::block) {
      Stage& block = code_.function().stages.emplace_back();
      block.kind = statement.graph.kind;
      block.site = unit_.site(*marked.file, statement.keyword);
      block.is_block = true;
      stages_by_offset_[statement.range.begin] = root;
    } else {
      root = add_stage(*marked.file, statement.graph, none);
    }
    roots_[marked.number] = root;
    note_streams(root, *marked.file, statement.range.begin);
  }
}

/// The runtime calls them on a remote filter's behalf, so what they do with globals counts as the filter's own doing.
void Body::call_serialisers() {
  const auto call = [&](const clang::FunctionDecl& callee, Operands values) {
    code_.site = unit_.site(function_->getLocation());
    std::vector<Operand> arguments{model_.temporary(callee.getParamDecl(0)->getType().getNonReferenceType())};
    llvm::append_range(arguments, values);
    return model_.invoke({code_.emit_named(Op::function, unit_.function(callee)), callee.getType()}, arguments);
  };
  const frontend::SendingCode sending = unit_.checker().sending_code.lookup(function_);
  for (const frontend::Serialiser& each : sending.serialisers) call(*each.write, call(*each.read, {}));
  for (const clang::FunctionDecl* each : sending.lookups) {
    code_.site = unit_.site(function_->getLocation());
    model_.call_hooks({each->getNameAsString(), each, std::nullopt, {}, each->getReturnType()});
  }
}

void Body::note_streams(Index root, const frontend::UnitFile& file, frontend::Offset statement) {
  Stage& stage = code_.function().stages[root];
  stage.reads = file.facts.reading.contains(statement);
  stage.writes = file.facts.writing.contains(statement);
  stage.is_in_try = stage.reads && is_in_try(statement);
  if (const std::optional<frontend::FilterId> holder = file.syntax.filter_around(statement)) {
    if (stage.reads) stage.split = file.syntax.filters[*holder].arrow.split;
    if (stage.writes) stage.joins_first_come = file.syntax.filters[*holder].arrow.joins_first_come;
  }
}

Index Body::add_stage(const frontend::UnitFile& file, const frontend::Graph& graph, Index parent) {
  if (graph.kind == frontend::GraphKind::single) return add_stage(file, graph.operands[0], parent);
  std::vector<Stage>& stages = code_.function().stages;
  const Index id = size_of(stages);
  stages.push_back({graph.kind, {}, {}, parent, unit_.site(file, graph.range)});
  stages[id].is_routed = graph.kind == frontend::GraphKind::branches && file.facts.routed.contains(graph.range.begin);
  for (std::size_t i = 0; i < graph.operands.size(); ++i) {
    const Index child = add_stage(file, graph.operands[i], id);
    if (i < graph.connectors.size()) stages[child].joins_first_come = graph.connectors[i].joins_first_come;
    if (graph.is_zipped) stages[child].zipped_as = unit_.names().add(Types::tuple_step(i));
    if (i == 0) continue;
    const frontend::Connector& before = graph.connectors[i - 1];
    stages[child].split = before.split;
    if (before.split == frontend::Split::keyed) roles_by_offset_[before.key.inside().begin] = {Op::key, child};
  }
  return id;
}

Index Body::add_stage(const frontend::UnitFile& file, const frontend::Operand& operand, Index parent) {
  std::vector<Stage>& stages = code_.function().stages;
  const Index id = size_of(stages);
  if (operand.graph && operand.graph->kind != frontend::GraphKind::single) {
    add_stage(file, *operand.graph, parent);
  } else if (operand.graph) {  // a pipeline of one, since both levels may be replicated
    stages.push_back({frontend::GraphKind::pipeline, {}, {}, parent, unit_.site(file, operand.range)});
    add_stage(file, *operand.graph, id);
  } else {
    stages.push_back(
        {frontend::GraphKind::single, {}, {}, parent, unit_.site(file, {operand.core.begin, operand.range.end})});
    stages_by_offset_[operand.core.begin] = id;
  }
  stages[id].replication = operand.replication;
  if (!operand.count.empty()) roles_by_offset_[operand.count.inside().begin] = {Op::count, id};
  if (!operand.label.empty()) roles_by_offset_[operand.label.inside().begin] = {Op::label, id};
  return id;
}

void Body::play_role(const clang::VarDecl& declaration, const Role& role) {
  if (role.site != none) code_.site = role.site;
  const auto holds_pointers = [&](const Operand& element) {
    return flag_if(types_.holds_pointers(element.type), Flag::pointer);
  };
  const Operand object = variable(declaration);
  if (role.op == Op::push) {
    code_.emit(Op::push, {model_.as_pushed(object).value}, holds_pointers(object));
  } else if (role.op == Op::send) {
    const Operand element = variable(*role.element);
    code_.emit(Op::send, {model_.as_pushed(element).value, model_.load(object, Flag::quiet)}, holds_pointers(element));
  } else if (role.op == Op::key) {
    emit_key(declaration, role.stage);
  } else if (role.op != Op::alias) {
    code_.emit_numbered(role.op, role.stage, {model_.load(object)});
  }
}

void Body::emit_key(const clang::VarDecl& key, Index stage) {
  const Operand element = model_.temporary(stage_inputs_.lookup(stage));
  code_.emit_numbered(Op::receive, stage, {element.value}, Flag::pointer);
  const Operand result = model_.invoke(variable(key), element);
  code_.emit_numbered(Op::key, stage, {model_.value_of(result)});
}

void Body::start_filter(const clang::CallExpr& call, llvm::ArrayRef<ValueId> operands, bool is_virtual) {
  const clang::FunctionDecl& filter = unit_.checker().body_of(call, function_);
  const bool is_lone = !stages_by_call_.contains(&call);
  const Index stage = is_lone ? size_of(code_.function().stages) : stages_by_call_[&call];
  if (is_lone) {
    code_.function().stages.emplace_back().site = code_.site;
    if (const frontend::Spot spot = unit_.checker().locator().spot(call.getBeginLoc()))
      note_streams(stage, *spot.file, spot.offset);
  }
  std::vector<ValueId> all{code_.emit_named(Op::function, unit_.function(filter))};
  llvm::append_range(all, operands);
  const ValueId start = code_.emit_numbered(Op::start, stage, all, flag_if(is_virtual, Flag::dispatch));
  if (is_virtual) code_.function().code[start].name = unit_.symbol(filter);
  if (is_lone) code_.emit_numbered(Op::run, stage);
}

void Body::pass_mark(const clang::CallExpr& mark) {
  if (constant_value(*mark.getArg(0)) != static_cast<std::int64_t>(Mark::end)) return;
  const auto root = roots_.find(static_cast<unsigned>(constant_value(*mark.getArg(1)).value_or(0)));
  if (root == roots_.end()) return;
  code_.site = code_.function().stages[root->second].site;
  code_.emit_numbered(Op::run, root->second);
}

}  // namespace sluice::analysis
