// The rules about where a parallel statement stands: the streams around it, and blocks.
#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include "frontend/sema/body_check.hpp"

namespace sluice::frontend {
namespace {

/// Whether a type is one of the standard library's that own their elements.
bool is_owner(clang::QualType type) {
  const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl();
  if (record == nullptr || !record->isInStdNamespace() || record->getIdentifier() == nullptr) return false;
  const bool has_allocator = !record->lookup(&record->getASTContext().Idents.get("allocator_type")).empty();
  return has_allocator || llvm::is_contained({"array", "optional", "initializer_list"}, record->getName());
}

/// For a call that gives an element of an object, or an iterator over one: that object, or else null.
const clang::Expr* container_of(const clang::CallExpr& call) {
  if (call.isCallToStdMove()) return call.getArg(0);
  const auto* const method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(call.getDirectCallee());
  if (method == nullptr || method->isStatic()) return nullptr;
  const auto* const member = llvm::dyn_cast<clang::CXXMemberCallExpr>(&call);
  const clang::Expr* const object = member != nullptr ? member->getImplicitObjectArgument() : call.getArg(0);
  // A named unique_ptr may yet be moved to somewhere that lasts, but a temporary one cannot.
  const clang::CXXRecordDecl& type = *method->getParent();
  const bool is_sole_owner =
      type.isInStdNamespace() && type.getName() == "unique_ptr" && object->IgnoreImplicit()->isPRValue();
  return is_sole_owner || is_owner(object->IgnoreParenImpCasts()->getType()) ? object : nullptr;
}

/// For the `*__begin` that starts a range-for's variable: the loop's range, or else null.
const clang::Expr* range_of_iterator(const clang::Expr& iterator) {
  const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(iterator.IgnoreParenImpCasts());
  const auto* const variable = name != nullptr ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  return variable != nullptr && variable->isImplicit() ? variable->getInit() : nullptr;
}

/// What an lvalue is, or is part of: a temporary, a variable, or null if that cannot be told.
const clang::Expr* root_of(const clang::Expr* expression) {
  while (true) {
    expression = expression->IgnoreParens();
    if (llvm::isa<clang::MaterializeTemporaryExpr, clang::DeclRefExpr>(expression)) return expression;
    if (const auto* wrapper = llvm::dyn_cast<clang::FullExpr>(expression)) {
      expression = wrapper->getSubExpr();
    } else if (const auto* fallback = llvm::dyn_cast<clang::CXXDefaultArgExpr>(expression)) {
      expression = fallback->getExpr();
    } else if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(expression)) {
      if (cast->getCastKind() == clang::CK_LValueToRValue) return nullptr;
      expression = cast->getSubExpr();
    } else if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(expression)) {
      const auto* const field = llvm::dyn_cast<clang::FieldDecl>(member->getMemberDecl());
      if (field == nullptr || field->getType()->isReferenceType()) return nullptr;
      expression = member->getBase();
    } else if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(expression)) {
      expression = element->getBase();
    } else if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(expression)) {
      const clang::Expr* const range = range_of_iterator(*unary->getSubExpr());
      expression = range != nullptr ? range : unary->getSubExpr();
    } else if (const auto* choice = llvm::dyn_cast<clang::ConditionalOperator>(expression)) {
      expression = choice->getTrueExpr();
    } else if (const auto* call = llvm::dyn_cast<clang::CallExpr>(expression)) {
      const bool is_operator = llvm::isa<clang::CXXOperatorCallExpr>(call) && call->getNumArgs() == 1;
      const clang::Expr* const range = is_operator ? range_of_iterator(*call->getArg(0)) : nullptr;
      expression = range != nullptr ? range->IgnoreImplicit() : container_of(*call);
      if (expression == nullptr) return nullptr;
    } else {
      return nullptr;
    }
  }
}

/// Whether a token stands in the file, among the arguments of a macro.
bool is_written_in_argument(const clang::SourceManager& sources, clang::SourceLocation token) {
  return token.isMacroID() && sources.getFileLoc(token) == sources.getSpellingLoc(token);
}

/// Says what an lvalue refers to if that ends with the block, or else returns an empty string.
std::string short_lived_referent(const Locator& locator, const clang::Expr& lvalue, Range block) {
  const clang::Expr* const root = root_of(&lvalue);
  if (root == nullptr) return {};
  const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(root);
  if (name == nullptr) return "the temporary";
  const clang::ValueDecl* declaration = name->getDecl();
  if (const auto* binding = llvm::dyn_cast<clang::BindingDecl>(declaration)) declaration = binding->getDecomposedDecl();
  const auto* const variable = llvm::dyn_cast_or_null<clang::VarDecl>(declaration);
  if (variable == nullptr || !variable->hasLocalStorage() ||
      !block.contains(locator.spot(variable->getLocation()).offset)) {
    return {};
  }
  if (!variable->getType()->isReferenceType()) return "'" + name->getDecl()->getNameAsString() + "'";
  const clang::Expr* const bound = variable->getInit();
  return bound != nullptr && root_of(bound) != root ? short_lived_referent(locator, *bound, block) : "";
}

}  // namespace

void BodyCheck::note_uncertain(const Surroundings& around) {
  if (filter_) filter_->is_uncertain = true;
  if (around.block != nullptr) around.block->is_uncertain = true;
}

void BodyCheck::check_lone_call(const clang::Expr& expression, const Surroundings& around) {
  const clang::CallExpr* const call = as_filter_call(&expression);
  const Spot spot = checker_.locator().spot(expression.getBeginLoc());
  const auto* const open_call = llvm::dyn_cast<clang::CallExpr>(expression.IgnoreImplicit()->IgnoreParens());
  const bool may_be_filter = open_call != nullptr && open_call->isTypeDependent() && !open_call->containsErrors() &&
                             (!llvm::isa<clang::CXXOperatorCallExpr>(open_call)) && spot && spot.file->is_sluice;
  if ((call == nullptr && !may_be_filter) || !spot || spot.is_inserted) return;

  // A macro may stand for a name or an argument, but the call must end in the user's own text.
  const clang::ASTContext& context = checker_.context();
  const clang::SourceLocation begin = expression.getBeginLoc();
  const bool starts_in_macro = begin.isMacroID() && !clang::Lexer::isAtStartOfMacroExpansion(
                                                        begin, context.getSourceManager(), context.getLangOpts());
  const bool is_argument = is_written_in_argument(context.getSourceManager(), begin) &&
                           is_written_in_argument(context.getSourceManager(), expression.getEndLoc());
  if (!is_argument && (starts_in_macro || expression.getEndLoc().isMacroID())) {
    if (call == nullptr) return;
    checker_.accepted_references.insert(callee_of(*call));
    checker_.error(checker_.place(expression), message::construct_in_macro, "a '#define'");
    return;
  }
  if (is_argument && call == nullptr) return;

  const Range range = checker_.place(expression).range;
  LoneCall& lone = spot.file->facts.lone_calls.try_emplace(range.begin, LoneCall{range}).first->second;
  lone.is_needed |= call != nullptr || spot.file->source().path().ends_with(".xhpp");
  const bool is_closed = is_argument && !(filter_ && filter_->syntax.is_in_macro);
  lone.is_in_filter = filter_ && around.lambdas.empty() && spot.file == &filter_->file && !is_closed;
  if (lone.is_in_filter) spot.file->facts.scopes.try_emplace(range.begin, scope_name(function_));
  lone.is_certain &= call != nullptr && (spot.file->is_sluice || !function_.isTemplateInstantiation());

  GraphCheck graphs(checker_, *spot.file, *around.function, {});
  const std::optional<Shape> shape = call != nullptr ? graphs.check_call(*call, upstream_at(around)) : std::nullopt;
  if (shape && is_closed && (shape->has_input() || shape->has_output()))
    return void(checker_.error(checker_.place(expression), message::construct_in_macro, "the arguments of a macro"));
  if (shape) return check_streams(graphs, *shape, spot, around);
  if (filter_) filter_->is_uncertain = true;
}

void BodyCheck::check_statement(const Marked& marked, const Surroundings& around) {
  UnitFile& file = *marked.file;
  const Statement& syntax = file.syntax.statements[marked.number];
  file.facts.scopes.try_emplace(syntax.range.begin, scope_name(function_));
  if (!around.lambdas.empty() || !filter_) file.facts.in_lambda.insert(syntax.range.begin);

  std::map<Offset, const clang::Stmt*> parts;
  for (const clang::Stmt* child : marked.statement->body()) {
    const std::optional<Marked> part = checker_.as_marked(child);
    if (!part || (part->kind != Mark::call && part->kind != Mark::value) || part->statement->size() < 2) continue;
    parts[part->number] = part->statement->body_begin()[1];
    walk(parts[part->number], around);
  }
  GraphCheck graphs(checker_, file, *around.function, std::move(parts));
  if (!syntax.capacity.empty()) graphs.check_count(syntax.capacity, "a channel's capacity");
  if (!syntax.memory.empty()) graphs.check_count(syntax.memory, "a statement's memory");
  if (!syntax.stop.empty()) graphs.check_stop_token(syntax.stop);
  if (!syntax.latency.empty()) graphs.check_duration(syntax.latency);

  const Offset start = syntax.range.begin;
  if (syntax.kind == Statement::Kind::block) {
    check_block(marked, syntax, around);
  } else if (const std::optional<Shape> shape = graphs.check(syntax.graph, upstream_at(around)); !shape) {
    note_uncertain(around);
  } else if (syntax.kind == Statement::Kind::addfilter) {
    check_addition(graphs, *shape, around);
  } else {
    check_streams(graphs, *shape, {&file, start}, around);
  }
  if (!syntax.latency.empty() && (file.facts.reading.contains(start) || file.facts.writing.contains(start)))
    checker_.error({file.syntax.file, syntax.latency}, message::latency_of_a_part);
}

void BodyCheck::check_block(const Marked& marked, const Statement& syntax, const Surroundings& around) {
  UnitFile& file = *marked.file;
  const Place place{file.syntax.file, syntax.keyword};
  const bool is_pipeline = syntax.graph.kind == GraphKind::pipeline;
  const bool has_types = filter_ && !filter_->types.is_dependent();
  OpenBlock block{syntax, file, std::nullopt};
  if (is_pipeline && has_types && !filter_->types.input->isVoidType()) note_output(filter_->types.input, place);
  if (is_pipeline && (!filter_ || (has_types && !checker_.connects(filter_->types.input, filter_->types.output)))) {
    checker_.error(place, message::pipeline_block_place);
    block.is_uncertain = true;
  }
  Surroundings inner = around;
  inner.block = &block;
  inner.block_has_loop = inner.block_has_switch = false;
  walk(marked.statement->body_rbegin()[1], inner);
  if (block.is_uncertain || (filter_ && !has_types)) return note_uncertain(around);

  Shape shape = block.first_added.value_or(Shape{});
  if (is_pipeline || !block.first_added) {
    // With no operand to say otherwise, a block uses the streams that the filter has left for it.
    const clang::QualType none = checker_.context().VoidTy;
    const bool has_streams = filter_ && (is_pipeline || (around.lambdas.empty() && !filter_->syntax.work));
    shape.inputs = {{has_streams ? filter_->types.input : none, "the block", place}};
    shape.outputs = {{has_streams ? filter_->types.output : none, "the block", place}};
  }
  shape.splits = shape.joins = syntax.graph.kind == GraphKind::branches;
  shape.count_is_open = false;
  shape.branches.clear();
  GraphCheck graphs(checker_, file, *around.function, {});
  check_streams(graphs, shape, {&file, syntax.range.begin}, around);
}

void BodyCheck::check_addition(GraphCheck& graphs, const Shape& shape, const Surroundings& around) {
  if (around.block == nullptr) return;
  OpenBlock& block = *around.block;
  for (const clang::CallExpr* call : shape.calls) check_lifetimes(*call, block);
  if (block.is_uncertain || (filter_ && filter_->types.is_dependent())) return;

  const Place& place = shape.inputs.front().place;
  // Each addition is compiled by itself, so they have to agree as pushes do.
  const clang::QualType output = graphs.common_element(shape.outputs);
  if (filter_ && filter_->syntax.deduces_output && !output.isNull() && block.syntax.graph.kind != GraphKind::pipeline &&
      around.lambdas.empty()) {
    note_output(output, shape.outputs.front().place);
    block.is_uncertain = !checker_.same(output, filter_->types.output);
    if (block.is_uncertain) return;
  }
  bool fits = true;
  if (block.syntax.graph.kind == GraphKind::pipeline && filter_) {
    const End stream{filter_->types.input, "the block's stream", place};
    fits = graphs.check_connection({stream}, shape.inputs, place) &&
           graphs.check_connection(shape.outputs, {stream}, place);
  } else if (!block.first_added) {
    block.first_added = shape;
  } else {
    Shape& all = *block.first_added;
    fits = graphs.check_alike(all.inputs.front(), shape.inputs.front(), "an input") &&
           graphs.check_alike(all.outputs.front(), shape.outputs.front(), "an output");
    all.inputs.insert(shape.needs_input() || !shape.has_input() ? all.inputs.begin() : all.inputs.end(),
                      shape.inputs.begin(), shape.inputs.end());
    all.outputs.insert(all.outputs.end(), shape.outputs.begin(), shape.outputs.end());
  }
  block.is_uncertain = !fits;
}

void BodyCheck::check_lifetimes(const clang::CallExpr& call, const OpenBlock& block) {
  const auto check = [&](const clang::Expr& lvalue, const char* what) {
    const std::string referent = short_lived_referent(checker_.locator(), lvalue, block.syntax.body);
    const Place place = checker_.place(lvalue);
    if (!referent.empty()) checker_.error(place.file ? place : checker_.place(call), message::dangles, what, referent);
  };
  const std::optional<WrittenFilter> written = written_filter(checker_, call);
  if (written && written->syntax().kind == Filter::Kind::inline_stage) {
    const auto& body = *llvm::cast<clang::LambdaExpr>(call.getArg(0)->IgnoreImplicit());
    for (const clang::Expr* captured : body.capture_inits()) {
      if (captured != nullptr && captured->isGLValue()) check(*captured, "a name in this inline stage");
    }
    return;
  }
  const clang::FunctionDecl& filter = *call.getDirectCallee();
  const unsigned first = call.getNumArgs() - std::min(call.getNumArgs(), filter.getNumParams());
  if (const auto* member = llvm::dyn_cast<clang::CXXMemberCallExpr>(&call))
    check(*member->getImplicitObjectArgument(), "'this'");
  if (first > 0) check(*call.getArg(0), "'this'");  // of a call operator
  for (unsigned i = first; i < call.getNumArgs(); ++i) {
    if (filter.getParamDecl(i - first)->getType()->isReferenceType()) check(*call.getArg(i), "the reference parameter");
  }
}

End BodyCheck::filter_end(clang::QualType type, const char* side) const {
  return {type, fmt::format("the {} of '{}'", side, filter_name(checker_, function_)),
          checker_.place(declaration_of(checker_, function_))};
}

Upstream BodyCheck::upstream_at(const Surroundings& around) const {
  if (!filter_ || filter_->syntax.work || !around.lambdas.empty() || filter_->types.input->isVoidType()) return {};
  return {{filter_end(filter_->types.input, "input")}, !filter_->types.input->isDependentType()};
}

void BodyCheck::check_streams(GraphCheck& graphs, const Shape& shape, const Spot& statement,
                              const Surroundings& around) {
  if (filter_ && filter_->types.is_dependent()) return;
  if (check_input(graphs, shape, around)) statement.file->facts.reading.insert(statement.offset);
  if (check_output(graphs, shape, around)) statement.file->facts.writing.insert(statement.offset);
}

/// Returns whether the statement reads the filter's input.
bool BodyCheck::check_input(GraphCheck& graphs, const Shape& shape, const Surroundings& around) {
  const End& entry = shape.inputs.front();
  const bool has_stream = filter_ && !filter_->types.input->isVoidType();
  if (!shape.has_input() ||
      (!shape.needs_input() && (!has_stream || filter_->syntax.work || !around.lambdas.empty()))) {
    return false;
  }
  if (!has_stream) {
    checker_.error(entry.place, message::unconnected_input, entry.name, checker_.spell(entry.type));
    return false;
  }
  CurrentFilter& filter = *filter_;
  filter.reads_input = true;
  if (filter.syntax.work) {
    checker_.error(entry.place, message::reads_beside_work, filter.name);
  } else if (around.block != nullptr && around.block->syntax.graph.kind == GraphKind::pipeline) {
    checker_.error(entry.place, message::reads_in_block)
        .fix({entry.place.range.begin, entry.place.range.begin}, "addfilter ");
  } else if (!around.lambdas.empty() || around.in_handler) {
    checker_.error(entry.place, message::streams_in_wrong_place, "reads the input", filter.name,
                   around.in_handler ? "a 'catch' handler" : "a lambda");
  } else if (graphs.check_entry({filter_end(filter.types.input, "input")}, shape, filter.syntax.arrow.split,
                                entry.place)) {
    filter.used_split_marker = true;
    graphs.check_split(filter.syntax.arrow.split, shape, filter.types.input,
                       {filter.file.syntax.file, filter.syntax.arrow.range});
  }
  return true;
}

/// Returns whether the statement writes the filter's output.
bool BodyCheck::check_output(GraphCheck& graphs, const Shape& shape, const Surroundings& around) {
  const End& exit = shape.outputs.front();
  if (!shape.has_output()) return false;
  if (filter_ && around.lambdas.empty()) {
    const clang::QualType common = graphs.common_element(shape.outputs);
    for (const End& each : shape.outputs) note_output(common.isNull() ? each.type : common, each.place);
  }
  if (!filter_ || filter_->types.output->isVoidType()) {
    checker_.error(exit.place, message::unconnected_output, exit.name, checker_.spell(exit.type));
    return false;
  }
  if (!around.lambdas.empty()) {
    checker_.error(exit.place, message::streams_in_wrong_place, "writes the output", filter_->name, "a lambda");
  } else {
    graphs.check_connection(shape.outputs, {filter_end(filter_->types.output, "output")}, exit.place);
  }
  filter_->used_join_marker |= shape.joins;
  return true;
}

}  // namespace sluice::frontend
