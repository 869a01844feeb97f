// The rules about work blocks, pushes and jumps.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Basic/Builtins.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include "frontend/sema/body_check.hpp"

namespace sluice::frontend {
namespace {

/// Whether `child` stands where `parent` takes a whole statement.
bool is_substatement(const clang::Stmt& parent, const clang::Stmt* child) {
  if (const auto* branch = llvm::dyn_cast<clang::IfStmt>(&parent))
    return child == branch->getThen() || child == branch->getElse();
  if (const auto* loop = llvm::dyn_cast<clang::ForStmt>(&parent)) return child == loop->getBody();
  if (const auto* loop = llvm::dyn_cast<clang::CXXForRangeStmt>(&parent)) return child == loop->getBody();
  if (const auto* loop = llvm::dyn_cast<clang::WhileStmt>(&parent)) return child == loop->getBody();
  if (const auto* loop = llvm::dyn_cast<clang::DoStmt>(&parent)) return child == loop->getBody();
  if (const auto* label = llvm::dyn_cast<clang::SwitchCase>(&parent)) return child == label->getSubStmt();
  return llvm::isa<clang::CompoundStmt, clang::LabelStmt, clang::AttributedStmt>(parent);
}

/// Whether `wanted` is one of the statements of a block within `parent`, with only labels before it.
bool stands_in_block(const clang::Stmt* wanted, const clang::Stmt& parent, bool parent_does) {
  const bool children_do =
      llvm::isa<clang::CompoundStmt>(parent) || (parent_does && llvm::isa<clang::LabelStmt, clang::SwitchCase>(parent));
  return llvm::any_of(parent.children(), [&](const clang::Stmt* child) {
    return child != nullptr && (child == wanted ? children_do : stands_in_block(wanted, *child, children_do));
  });
}

bool becomes_function_pointer(const clang::LambdaExpr& lambda) {
  return llvm::any_of(lambda.getLambdaClass()->decls(), [](const clang::Decl* member) {
    if (const auto* generic = llvm::dyn_cast<clang::FunctionTemplateDecl>(member)) {
      return llvm::isa<clang::CXXConversionDecl>(generic->getTemplatedDecl()) && !generic->specializations().empty();
    }
    return llvm::isa<clang::CXXConversionDecl>(member) && member->isUsed();
  });
}

bool outlives_instance(const clang::Decl* declaration) {
  const auto* const variable = llvm::dyn_cast<clang::VarDecl>(declaration);
  return variable != nullptr && (variable->isStaticLocal() || variable->isConstexpr());
}

const clang::DeclStmt* declaration_in(const Marked& marked) {
  const auto body = marked.statement->body();
  return marked.statement->size() > 1 ? llvm::dyn_cast<clang::DeclStmt>(body.begin()[1]) : nullptr;
}

/// An expression as the user wrote it, without the view's `moved(...)`.
const clang::Expr* written_value(const clang::Expr& initialiser, const Push& push) {
  const clang::Expr* const value = initialiser.IgnoreUnlessSpelledInSource();
  const auto* const moved = push.value_is_name ? llvm::dyn_cast<clang::CallExpr>(value) : nullptr;
  return moved != nullptr && moved->getNumArgs() == 1 ? moved->getArg(0)->IgnoreParenImpCasts() : value;
}

bool has_comma(const SyntaxTree& tree, const clang::Expr& value, Range written) {
  const auto* const comma = llvm::dyn_cast<clang::BinaryOperator>(value.IgnoreParens());
  // Only `push(a, b)`: a comma in a second pair of parentheses was meant.
  return comma != nullptr && comma->isCommaOp() && !tree.spell(written).starts_with("((");
}

}  // namespace

clang::QualType check_body(Checker& checker, const clang::FunctionDecl& function) {
  return BodyCheck(checker, function).run();
}

BodyCheck::BodyCheck(Checker& checker, const clang::FunctionDecl& function) : checker_(checker), function_(function) {
  const std::optional<Marked> body = checker.as_marked(function.getBody());
  if (!body || body->kind != Mark::filter) return;
  const Filter& syntax = body->file->syntax.filters[body->number];
  std::optional<StreamTypes> types = checker.types_of(function);
  if (syntax.is_deduced()) {
    const clang::ASTContext& context = checker.context();
    const std::optional<StreamTypes> header = stream_types_of(&declaration_of(checker, function));
    if (!types) types = StreamTypes{context.DependentTy, context.DependentTy};  // not instantiated
    if (!function.isTemplated()) types->output = header && !syntax.deduces_output ? header->output : context.VoidTy;
  }
  if (!types) return;
  filter_.emplace(CurrentFilter{*body->file, syntax, body->file->facts.filters[body->number], *types,
                                filter_name(checker, function)});
  if (!function.isTemplated()) note_teleport_reach(checker, function, filter_->facts);
}

clang::QualType BodyCheck::run() {
  // A filter whose header is wrong would draw an error for each construct in its body.
  if (!filter_ && checker_.as_marked(function_.getBody())) return {};
  walk(function_.getBody(), {.lambdas = {}, .function = &function_});
  if (!filter_) return {};
  finish_filter();
  const bool is_unknown =
      filter_->syntax.deduces_output && filter_->is_uncertain && filter_->first_output.file == nullptr;
  return is_unknown ? clang::QualType() : filter_->types.output;
}

void BodyCheck::walk_statement(const clang::Stmt* statement, const Surroundings& around) {
  if (const auto* expression = llvm::dyn_cast_or_null<clang::Expr>(statement)) check_lone_call(*expression, around);
  walk(statement, around);
}

void BodyCheck::walk(const clang::Stmt* statement, const Surroundings& around) {
  if (statement == nullptr) return;
  if (const auto* lambda = llvm::dyn_cast<clang::LambdaExpr>(statement)) return walk_lambda(*lambda, around);
  if (const auto* region = llvm::dyn_cast<clang::CapturedStmt>(statement))  // what an OpenMP directive governs
    return walk_statement(region->getCapturedStmt(), around);
  if (const std::optional<Marked> marked = checker_.as_marked(statement)) {
    if (marked->kind == Mark::statement) return check_statement(*marked, around);
    if (marked->kind == Mark::push) check_push(*marked, around);
  }
  if (llvm::isa<clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt>(statement)) {
    check_jump(*statement, around);
  }
  if (filter_ && around.lambdas.empty()) note_needs(*statement);
  walk_children(*statement, around);
}

void BodyCheck::walk_children(const clang::Stmt& statement, const Surroundings& around) {
  Surroundings inner = around;
  inner.in_handler |= llvm::isa<clang::CXXCatchStmt>(statement);
  inner.block_has_loop |= llvm::isa<clang::ForStmt, clang::CXXForRangeStmt, clang::WhileStmt, clang::DoStmt>(statement);
  if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(&statement))
    inner.in_static_initialiser |= llvm::any_of(declarations->decls(), outlives_instance);
  inner.block_has_switch |= llvm::isa<clang::SwitchStmt>(statement);

  if (const auto* expression = llvm::dyn_cast<clang::StmtExpr>(&statement)) {
    const clang::CompoundStmt& body = *expression->getSubStmt();  // whose last statement is its value
    for (const clang::Stmt* child : body.body())
      child == body.body_back() ? walk(child, inner) : walk_statement(child, inner);
    return;
  }
  for (const clang::Stmt* child : statement.children()) {
    is_substatement(statement, child) ? walk_statement(child, inner) : walk(child, inner);
  }
}

void BodyCheck::walk_lambda(const clang::LambdaExpr& lambda, const Surroundings& around) {
  checker_.checked_lambdas.insert(&lambda);
  if (around.lambdas.empty() && !checker_.locator().spot(lambda.getBeginLoc()).is_inserted)
    note_inner_scope(lambda.getBody()->getSourceRange());
  for (const clang::Expr* capture : lambda.capture_inits()) walk(capture, around);
  std::vector<const clang::FunctionDecl*> functions{lambda.getCallOperator()};
  // The instantiations of a deduced body are checked where they are called.
  const bool is_deduced_body = checker_.as_marked(lambda.getBody()) && !stream_types_of(lambda.getCallOperator());
  if (lambda.getDependentCallOperator() != nullptr && !is_deduced_body)
    llvm::append_range(functions, lambda.getDependentCallOperator()->specializations());
  Surroundings inner;
  inner.in_static_initialiser = around.in_static_initialiser;
  inner.lambdas = around.lambdas;
  inner.lambdas.push_back(&lambda);
  for (const clang::FunctionDecl* function : functions) {
    inner.function = function;
    if (is_deduced_body || stream_types_of(function)) {
      check_declaration(checker_, *function);
      check_body(checker_, *function);
    } else {
      walk(function->getBody(), inner);
    }
  }
}

BodyCheck::Part BodyCheck::part_at(clang::SourceLocation location) const {
  if (!filter_ || !filter_->syntax.work) return Part::prologue;
  const Range work = filter_->syntax.work->body;
  const Offset offset = checker_.locator().spot(location).offset;
  if (work.contains(offset)) return Part::work;
  return offset < work.begin ? Part::prologue : Part::epilogue;
}

void BodyCheck::check_jump(const clang::Stmt& jump, const Surroundings& around) {
  const clang::SourceLocation keyword = jump.getBeginLoc();
  const Place place = checker_.locator().place(keyword);
  const auto* const go_to = llvm::dyn_cast<clang::GotoStmt>(&jump);
  const bool is_return = llvm::isa<clang::ReturnStmt>(jump);

  if (around.block != nullptr) {
    const bool is_break = llvm::isa<clang::BreakStmt>(jump);
    bool leaves = is_return || !(around.block_has_loop || (is_break && around.block_has_switch));
    if (go_to != nullptr) {
      leaves = !around.block->syntax.body.contains(checker_.locator().spot(go_to->getLabel()->getLocation()).offset);
    }
    const char* const loop_word = is_break ? "break" : "continue";
    const char* const jump_word = is_return ? "return" : "goto";
    if (leaves) checker_.error(place, message::leaves_block, is_return || go_to != nullptr ? jump_word : loop_word);
  }
  if (!filter_ || !around.lambdas.empty()) return;
  if (go_to != nullptr && part_at(keyword) != part_at(go_to->getLabel()->getLocation())) {
    filter_->facts.needs_own_stack = true;
    if (part_at(keyword) == Part::work) note_exit_label(*go_to->getLabel());
  }
  if (!is_return) return;
  const Spot spot = checker_.locator().spot(keyword);
  const bool is_argument = checker_.context().getSourceManager().isMacroArgExpansion(keyword);
  if (keyword.isMacroID() && !(is_argument && filter_->syntax.is_in_macro)) {
    is_argument ? checker_.error(place, message::construct_in_macro, "the arguments of a macro")
                : checker_.error(place, message::macro_returns);
  } else if (spot.file != &filter_->file) {
    checker_.error(place, message::construct_in_plain_file);
  } else if (!spot.is_inserted) {
    spot.file->facts.filter_returns.insert(place.range);
  }
}

void BodyCheck::note_exit_label(const clang::LabelDecl& label) {
  CurrentFilter& filter = *filter_;  // NOLINT(bugprone-unchecked-optional-access): the caller has checked
  const clang::SourceLocation name = label.getLocation();
  if (name.isMacroID() || part_at(name) != Part::epilogue) return;
  const clang::ASTContext& context = checker_.context();
  const auto colon = clang::Lexer::findNextToken(name, context.getSourceManager(), context.getLangOpts());
  if (!colon || colon->isNot(clang::tok::colon)) return;
  const Spot spot = checker_.locator().spot(colon->getLocation());
  if (spot.file != &filter.file) return;
  filter.facts.exit_labels[spot.offset + 1] = stands_in_block(label.getStmt(), *function_.getBody(), false);
}

/// Notes what the generated code has to provide for a statement or expression of the filter's own.
void BodyCheck::note_needs(const clang::Stmt& statement) {
  FilterFacts& facts = filter_->facts;  // NOLINT(bugprone-unchecked-optional-access): the caller has checked
  const auto* const loop = llvm::dyn_cast<clang::CXXForRangeStmt>(&statement);
  if (loop != nullptr && checker_.locator().spot(loop->getForLoc()).is_inserted) check_work(*loop);

  const auto* const name = llvm::dyn_cast<clang::PredefinedExpr>(&statement);
  if (name != nullptr && name->getIdentKind() <= clang::PredefinedIdentKind::Function) {
    facts.function_name = declaration_of(checker_, function_).getNameAsString();
  }

  // A coroutine's frame has a fixed size and, with GCC 12, ignores a variable's own alignas. A lambda cannot
  // capture the members of an anonymous union. GCC crashes on an OpenMP directive in a coroutine.
  const auto* const call = llvm::dyn_cast<clang::CallExpr>(&statement);
  const unsigned builtin = call != nullptr ? call->getBuiltinCallee() : 0;
  bool needs_stack = builtin == clang::Builtin::BI__builtin_alloca || builtin == clang::Builtin::BIalloca ||
                     llvm::isa<clang::OMPExecutableDirective>(statement);
  if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(&statement)) {
    for (const clang::Decl* declaration : declarations->decls()) {
      const auto* const variable = llvm::dyn_cast<clang::VarDecl>(declaration);
      const auto* const record = llvm::dyn_cast<clang::RecordDecl>(declaration);
      needs_stack |= variable != nullptr && variable->hasLocalStorage() &&
                     (variable->getType()->isVariablyModifiedType() || variable->hasAttr<clang::AlignedAttr>());
      if (record != nullptr) note_inner_scope(record->getBraceRange());
      needs_stack |= record != nullptr && record->isAnonymousStructOrUnion();
    }
  }
  facts.needs_own_stack |= needs_stack && part_at(statement.getBeginLoc()) != Part::work;
}

void BodyCheck::note_inner_scope(clang::SourceRange braces) {
  if (!filter_ || braces.isInvalid() || braces.getBegin().isMacroID() || braces.getEnd().isMacroID()) return;
  const Place place = checker_.locator().place(braces);
  if (place.file == filter_->file.syntax.file) filter_->facts.inner_scopes.insert(place.range);
}

void BodyCheck::check_work(const clang::Stmt& loop) {
  CurrentFilter& filter = *filter_;  // NOLINT(bugprone-unchecked-optional-access): the caller has checked
  if (!filter.syntax.work) return;
  const bool is_as_written =
      !function_.isTemplateInstantiation() && !declaration_of(checker_, function_).isTemplateInstantiation();
  if (is_as_written) filter.facts.outer_variables = variables_before(checker_, function_, loop);
  if (is_as_written && !filter.types.output->isVoidType())
    warn_of_return_in_work(checker_, function_, *llvm::cast<clang::CXXForRangeStmt>(loop).getBody());
  const clang::VarDecl& variable = *llvm::cast<clang::CXXForRangeStmt>(loop).getLoopVariable();
  const clang::QualType declared = variable.getType();
  const clang::QualType element = filter.types.input.getNonReferenceType();
  filter.facts.binds_by_type |= declared->isDependentType() || declared->isLValueReferenceType();
  if (variable.isInvalidDecl() || element->isVoidType() || element->isDependentType() || declared->isDependentType())
    return;

  const clang::QualType target = declared.getNonReferenceType();
  if (checker_.same(element, target)) return;
  const clang::CXXRecordDecl* const whole = element->getAsCXXRecordDecl();
  const clang::CXXRecordDecl* const part = target->getAsCXXRecordDecl();
  const bool slices = !declared->isReferenceType() && whole != nullptr && part != nullptr && whole->hasDefinition() &&
                      whole->isDerivedFrom(part);
  const bool narrows = element->isScalarType() && target->isArithmeticType() && !checker_.initialises(element, target);
  if (!slices && !narrows) return;
  checker_.error({filter.file.syntax.file, filter.syntax.work->variable.inside()}, message::work_variable_narrows,
                 checker_.spell(target), slices ? "slice" : "narrow", checker_.spell(element));
}

void BodyCheck::check_push(const Marked& marked, const Surroundings& around) {
  if (!filter_) return;
  UnitFile& file = *marked.file;
  const Push& push = file.syntax.pushes[marked.number];
  const auto at = [&](Range range) { return Place{file.syntax.file, range}; };
  if (!around.lambdas.empty()) note_push_in_lambda(push, file, around);
  if (!function_.isTemplateInstantiation()) warn_of_hidden_push(checker_, function_, marked);

  if (push.kind == Push::Kind::teleport) {
    const std::optional<Marked> target =
        marked.statement->size() > 2 ? checker_.as_marked(marked.statement->body_begin()[2]) : std::nullopt;
    const clang::DeclStmt* const holder = target ? declaration_in(*target) : nullptr;
    const clang::Expr* teleport =
        holder != nullptr ? llvm::cast<clang::VarDecl>(*holder->decl_begin())->getInit() : nullptr;
    if (teleport == nullptr || teleport->containsErrors()) return;
    teleport = teleport->IgnoreImplicit()->IgnoreParens();
    if (!teleport->isTypeDependent() && Checker::teleported_type(teleport->getType()).isNull()) {
      checker_.error(at(push.teleport), message::not_a_teleport, checker_.spell(teleport->getType()));
    }
  } else if (filter_->types.output->isVoidType() && !filter_->syntax.deduces_output) {
    const bool returns = push.kind == Push::Kind::by_return;
    checker_.error(at(push.keyword), message::push_without_output, filter_->name, returns ? "return a value" : "push");
    return;
  }

  const clang::DeclStmt* const declaration = declaration_in(marked);
  const auto* const element =
      declaration != nullptr ? llvm::dyn_cast<clang::VarDecl>(*declaration->decl_begin()) : nullptr;
  if (element == nullptr || element->getInit() == nullptr) return;
  if (push.kind != Push::Kind::teleport && !element->isInvalidDecl()) {
    // The C++ compiler puts off such a body until after it has had to know the type.
    const auto is_put_off = [](const clang::LambdaExpr* each) {
      return each->isGenericLambda() && each->hasExplicitResultType();
    };
    if (filter_->syntax.deduces_output && filter_->first_output.file == nullptr && !function_.isTemplated() &&
        llvm::any_of(around.lambdas, is_put_off))
      checker_.error(at(push.keyword), message::deduced_too_late, '\'' + filter_->name + '\'');
    note_output(element->getType(), at(push.value));
  }
  const clang::Expr& value = *written_value(*element->getInit(), push);
  if (push.kind != Push::Kind::by_return &&
      (!declaration->isSingleDecl() || has_comma(file.syntax, value, push.value))) {
    checker_.unit().diagnostics.drop_in(at(push.range));
    checker_.error(at(push.value), message::push_takes_one);
  } else if (push.value_is_name) {
    check_returned_name(push, value, file);
  }
}

void BodyCheck::check_returned_name(const Push& push, const clang::Expr& value, UnitFile& file) {
  const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(&value);
  const auto* const variable = name != nullptr ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  if (variable != nullptr && variable->hasLocalStorage() && !variable->getType()->isLValueReferenceType()) {
    file.facts.moving_returns.insert(push.range.begin);
  } else if (value.isLValue() && !value.isTypeDependent() && value.getType()->isRecordType() &&
             !checker_.copies(value.getType())) {
    checker_.error({file.syntax.file, push.value}, message::return_copies, checker_.spell(value.getType()));
  }
}

void BodyCheck::note_push_in_lambda(const Push& push, UnitFile& file, const Surroundings& around) const {
  FilterFacts& facts = file.facts.filters[push.filter];
  facts.sends_from_lambda |= push.kind == Push::Kind::teleport;
  file.facts.in_lambda.insert(push.range.begin);
  const auto must_not_capture = [](const clang::LambdaExpr* lambda) {
    return becomes_function_pointer(*lambda) || lambda->getBeginLoc().isMacroID();
  };
  if (around.in_static_initialiser || llvm::any_of(around.lambdas, must_not_capture)) {
    facts.has_detached_lambda = true;
    file.facts.in_detached_lambda.insert(push.range.begin);
  }
  for (const clang::LambdaExpr* lambda : around.lambdas) {
    if (lambda->getCaptureDefault() != clang::LCD_None) continue;
    const Offset bracket = checker_.locator().spot(lambda->getIntroducerRange().getEnd()).offset;
    // An instantiation may show that a lambda cannot capture after all.
    if (file.facts.in_detached_lambda.contains(push.range.begin)) {
      file.facts.lambda_captures.erase(bracket);
    } else {
      file.facts.lambda_captures[bracket] = lambda->explicit_captures().empty();
    }
  }
}

void BodyCheck::note_output(clang::QualType type, const Place& place) {
  if (!filter_ || !filter_->syntax.deduces_output || function_.isTemplated() || type->isDependentType()) return;
  type = type.getCanonicalType().getUnqualifiedType();
  if (filter_->first_output.file == nullptr) {
    filter_->types.output = type;
    filter_->first_output = place;
    if (!checker_.moves(type)) checker_.error(place, message::unmovable_element, checker_.spell(type));
  } else if (!checker_.same(type, filter_->types.output)) {
    checker_
        .error(place, message::outputs_disagree, '\'' + filter_->name + '\'', checker_.spell(type),
               checker_.spell(filter_->types.output))
        .note(filter_->first_output, message::note_first_output);
  }
}

void BodyCheck::finish_filter() {
  const CurrentFilter& filter = *filter_;  // NOLINT(bugprone-unchecked-optional-access): the caller has checked
  const Filter& syntax = filter.syntax;
  const auto at = [&](Range range) { return Place{filter.file.syntax.file, range}; };
  if (syntax.work && filter.types.input->isVoidType()) {
    checker_.unit().diagnostics.drop_in(at(syntax.work->range()));
    checker_.error(at(syntax.work->keyword), message::work_without_input, filter.name);
  }
  if (filter.is_uncertain || filter.types.is_dependent() || checker_.unit().diagnostics.has_error_in(at(syntax.range)))
    return;
  if (syntax.is_remote && !function_.isTemplated()) check_remote(checker_, function_, filter.types);
  if (!syntax.work && !filter.types.input->isVoidType() && !filter.reads_input) {
    checker_.error(at(syntax.name), message::input_never_read, filter.name, checker_.spell(filter.types.input));
  } else if (syntax.arrow.split != Split::unmarked && !filter.used_split_marker) {
    checker_.error(at(syntax.arrow.range), message::unused_header_marker, filter.name, "split");
  } else if (syntax.arrow.joins_first_come && !filter.used_join_marker) {
    checker_.error(at(syntax.arrow.range), message::unused_header_marker, filter.name, "join");
  }
}

}  // namespace sluice::frontend
