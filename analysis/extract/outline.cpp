#include "analysis/extract/outline.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include "analysis/extract/body.hpp"

namespace sluice::analysis {
namespace {

using clang::Expr;
using clang::Stmt;
using frontend::Range;
using llvm::dyn_cast;
using Atomic = AccessForm::Atomic;

bool is_written_out(clang::SourceRange range) { return range.getBegin().isFileID() && range.getEnd().isFileID(); }

class Outliner {
 public:
  Outliner(const frontend::Checker& checker, const frontend::UnitFile& file) : checker_(checker), file_(file) {}

  Passage outline(const Stmt& statement) const {
    Passage passage{Passage::Kind::simple, range_of(statement), {}, {}};
    const std::optional<frontend::Marked> marked = checker_.as_marked(&statement);
    if (marked && marked->kind == frontend::Mark::push) {
      const frontend::Push& push = file_.syntax.pushes[marked->number];
      const bool is_list = file_.source().text(push.value).starts_with('{');
      return {Passage::Kind::push,
              push.range,
              push.value,
              {},
              is_list,
              false,
              false,
              push.kind == frontend::Push::Kind::by_return};
    }
    if (marked && marked->kind == frontend::Mark::statement)
      return {Passage::Kind::parallel, file_.syntax.statements[marked->number].range, {}, {}};
    passage.has_label = llvm::isa<clang::SwitchCase, clang::LabelStmt>(statement);
    passage.is_switch = llvm::isa<clang::SwitchStmt>(statement);
    passage.leaves = llvm::isa<clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt>(statement);
    if (llvm::isa<clang::DeclStmt>(statement)) passage.kind = Passage::Kind::declaration;
    if (statement.getBeginLoc().isMacroID() && statement.getEndLoc().isMacroID()) return passage;

    if (llvm::isa<clang::CompoundStmt>(statement)) {
      const bool is_inserted = checker_.locator().spot(statement.getBeginLoc()).is_inserted;
      passage.kind = is_inserted ? Passage::Kind::labelled : Passage::Kind::compound;
      for (const Stmt* child : statement.children()) add_part(passage, child);
    } else {
      outline_control(statement, passage);
    }
    if (passage.kind != Passage::Kind::compound && !passage.parts.empty())
      passage.range.end = std::max(passage.range.end, passage.parts.back().range.end);
    return passage;
  }

 private:
  void outline_control(const Stmt& statement, Passage& passage) const {
    const auto fill = [&](Passage::Kind kind, const Expr* condition, std::initializer_list<const Stmt*> parts) {
      passage.kind = kind;
      if (condition != nullptr && is_written_out(condition->getSourceRange()))
        passage.value = checker_.place(*condition).range;
      for (const Stmt* part : parts) add_part(passage, part);
    };
    if (const auto* branch = dyn_cast<clang::IfStmt>(&statement)) {
      fill(Passage::Kind::choice, branch->hasVarStorage() ? nullptr : branch->getCond(),
           {branch->getThen(), branch->getElse()});
    } else if (const auto* choice = dyn_cast<clang::SwitchStmt>(&statement)) {
      fill(Passage::Kind::choice, choice->hasVarStorage() ? nullptr : choice->getCond(), {choice->getBody()});
    } else if (const auto* plain = dyn_cast<clang::WhileStmt>(&statement)) {
      fill(Passage::Kind::loop, plain->hasVarStorage() ? nullptr : plain->getCond(), {plain->getBody()});
    } else if (const auto* tested_last = dyn_cast<clang::DoStmt>(&statement)) {
      fill(Passage::Kind::loop, tested_last->getCond(), {tested_last->getBody()});
    } else if (const auto* counted = dyn_cast<clang::ForStmt>(&statement)) {
      fill(Passage::Kind::loop, counted->getConditionVariable() ? nullptr : counted->getCond(), {counted->getBody()});
    } else if (const auto* ranged = dyn_cast<clang::CXXForRangeStmt>(&statement)) {
      const bool is_work = checker_.locator().spot(ranged->getForLoc()).is_inserted;
      fill(is_work ? Passage::Kind::parallel : Passage::Kind::range_loop, nullptr, {ranged->getBody()});
    } else if (const auto* label = dyn_cast<clang::SwitchCase>(&statement)) {
      fill(Passage::Kind::labelled, nullptr, {label->getSubStmt()});
    } else if (llvm::isa<clang::LabelStmt, clang::AttributedStmt, clang::CXXTryStmt, clang::CXXCatchStmt>(statement)) {
      passage.kind = Passage::Kind::labelled;
      for (const Stmt* child : statement.children()) add_part(passage, child);
    }
  }

  void add_part(Passage& parent, const Stmt* part) const {
    if (part == nullptr) return;
    const frontend::Spot start = checker_.locator().spot(part->getBeginLoc());
    const bool is_views = start.is_inserted && !llvm::isa<clang::CompoundStmt, clang::CXXForRangeStmt>(part);
    if (start.file == &file_ && !is_views) parent.parts.push_back(outline(*part));
  }

  Range range_of(const Stmt& statement) const {
    const clang::ASTContext& context = checker_.context();
    const clang::SourceManager& sources = context.getSourceManager();
    clang::SourceRange range = sources.getExpansionRange(statement.getSourceRange()).getAsRange();
    const char last = *sources.getCharacterData(range.getEnd());
    if (last != ';' && (last != '}' || llvm::isa<Expr, clang::ReturnStmt>(statement))) {
      const auto next = clang::Lexer::findNextToken(range.getEnd(), sources, context.getLangOpts());
      if (next && next->is(clang::tok::semi)) range.setEnd(next->getLocation());
    }
    return checker_.locator().place(range).range;
  }

  const frontend::Checker& checker_;
  const frontend::UnitFile& file_;
};

/// For `a[i]`, `a.at(i)` and the like on an array or a container: `a`.
const Expr* container_of(Types& types, const Expr& element) {
  const Expr* container = nullptr;
  if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(&element)) {
    container = subscript->getBase();
  } else if (const auto* member = dyn_cast<clang::CXXMemberCallExpr>(&element)) {
    container = member->getImplicitObjectArgument();
  } else if (const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(&element)) {
    container = call->getOperator() == clang::OO_Subscript ? call->getArg(0) : nullptr;
  }
  if (container == nullptr || !element.isGLValue()) return nullptr;
  container = container->IgnoreParenImpCasts();
  return is_container(types.kind(container->getType())) ? container : nullptr;
}

/// For `*p` and `p->`, on a plain or a smart pointer: `p`.
const Expr* pointer_of(Types& types, const Expr& pointee) {
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(&pointee))
    return unary->getOpcode() == clang::UO_Deref ? unary->getSubExpr() : nullptr;
  const auto* const call = dyn_cast<clang::CXXOperatorCallExpr>(&pointee);
  const bool follows = call != nullptr && call->getNumArgs() == 1 &&
                       (call->getOperator() == clang::OO_Star || call->getOperator() == clang::OO_Arrow);
  return follows && is_handle(types.kind(call->getArg(0)->getType())) ? call->getArg(0) : nullptr;
}

/// Whether an lvalue's address alone is taken to reach a part of it.
bool is_inside_base(const clang::MemberExpr& member) {
  return llvm::isa<clang::FieldDecl>(member.getMemberDecl()) && !member.getMemberDecl()->getType()->isReferenceType();
}

/// Its members cannot be bound to a reference.
bool is_packed(const clang::MemberExpr& member) {
  const auto* const owner = dyn_cast<clang::RecordDecl>(member.getMemberDecl()->getDeclContext());
  return owner != nullptr && (owner->hasAttr<clang::PackedAttr>() || owner->hasAttr<clang::MaxFieldAlignmentAttr>() ||
                              member.getMemberDecl()->hasAttr<clang::PackedAttr>());
}

/// Two ways of writing a path that has no side effects.
bool is_same_path(const clang::ASTContext& context, const Expr& left, const Expr& right) {
  llvm::FoldingSetNodeID left_id;
  llvm::FoldingSetNodeID right_id;
  left.IgnoreParenImpCasts()->Profile(left_id, context, /*Canonical=*/true);
  right.IgnoreParenImpCasts()->Profile(right_id, context, /*Canonical=*/true);
  return left_id == right_id;
}

/// Recognises `x = x + e` and `x = std::max(x, e)`, and returns `e`.
const Expr* operand_of_self_assignment(const clang::ASTContext& context, const clang::BinaryOperator& assignment,
                                       AccessForm& form) {
  const Expr& target = *assignment.getLHS();
  const Expr* const value = assignment.getRHS()->IgnoreImplicit()->IgnoreParenImpCasts();
  const Expr* left = nullptr;
  const Expr* right = nullptr;
  bool commutes = true;
  const auto* const binary = dyn_cast<clang::BinaryOperator>(value);
  const auto* const call = dyn_cast<clang::CallExpr>(value);
  const clang::FunctionDecl* const callee = call != nullptr ? call->getDirectCallee() : nullptr;
  if (binary != nullptr && (binary->isAdditiveOp() || binary->isBitwiseOp())) {
    form.atomic = Atomic::self_assignment;
    form.operation = binary->getOpcodeStr().str() + '=';
    left = binary->getLHS();
    right = binary->getRHS();
    commutes = binary->getOpcode() != clang::BO_Sub;
  } else if (callee != nullptr && callee->isInStdNamespace() && call->getNumArgs() == 2 &&
             llvm::is_contained({"max", "min"}, callee->getNameAsString())) {
    form.atomic = callee->getName() == "max" ? Atomic::maximum : Atomic::minimum;
    left = call->getArg(0);
    right = call->getArg(1);
  }
  if (left == nullptr || !context.hasSameUnqualifiedType(value->getType(), target.getType())) return nullptr;
  if (is_same_path(context, target, *left)) return right;
  return commutes && is_same_path(context, target, *right) ? left : nullptr;
}

}  // namespace

void outline_body(UnitExtractor& unit, const clang::FunctionDecl& function) {
  const frontend::Locator& locator = unit.checker().locator();
  // An instantiation has lost the branches that it does not take, and the form of its folds.
  const clang::FunctionDecl* const pattern = function.getTemplateInstantiationPattern();
  const Stmt& body = *(pattern != nullptr && pattern->hasBody() ? pattern : &function)->getBody();
  const frontend::Spot start = locator.spot(body.getBeginLoc());
  if (!start || start.file->is_system || function.isDefaulted() || !is_written_out(body.getSourceRange())) return;
  const auto [entry, is_new] = unit.outline_of(*start.file).bodies.try_emplace(unit.checker().place(body).range);
  if (!is_new) return;
  BodyOutline& outline = entry->second;
  outline.body = Outliner(unit.checker(), *start.file).outline(body);
  const auto* const method = dyn_cast<clang::CXXMethodDecl>(&function);
  outline.can_be_synchronized = method != nullptr && method->getKind() == clang::Decl::CXXMethod &&
                                method->isInstance() && !method->getParent()->isLambda() &&
                                !frontend::stream_types_of(method) && llvm::isa<clang::CompoundStmt>(body);
  outline.is_synchronized = frontend::is_synchronized(function);
  outline.is_constexpr = function.isConstexprSpecified() && (method == nullptr || !method->getParent()->isLambda());
  outline.is_template = function.isTemplateInstantiation();
  if (function.getInnerLocStart().isFileID()) outline.head = locator.spot(function.getInnerLocStart()).offset;
}

void outline_access(UnitExtractor& unit, const Expr& lvalue, SiteId site) {
  AccessForm found;
  const Expr* object = lvalue.IgnoreParenImpCasts();
  bool is_in_object = true;  // no pointer or reference has been followed since the access
  for (const Expr* part = object; part != nullptr;) {
    const auto* const member = dyn_cast<clang::MemberExpr>(part);
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(part)) {
      const auto* const variable = dyn_cast<clang::VarDecl>(name->getDecl());
      if (unit.allows_race(*name->getDecl())) unit.allow_race(site);
      const bool is_local = name->getDecl()->getDeclContext()->isFunctionOrMethod();
      if (is_local) found.declared_at = unit.checker().locator().spot(name->getDecl()->getLocation()).offset;
      // A plain local is racy only where a repair cannot help.
      if (variable != nullptr && variable->hasLocalStorage() && !variable->getType()->isReferenceType() &&
          !name->refersToEnclosingVariableOrCapture() && is_in_object) {
        return;
      }
      break;
    }
    if (llvm::isa<clang::CXXThisExpr>(part)) {
      if (is_in_object) found.own_class = class_name(part->getType()->getPointeeType());
      break;
    }
    if (member != nullptr) {
      const Expr* const base = member->getBase()->IgnoreParenImpCasts();
      const bool follows = member->isArrow() && !llvm::isa<clang::CXXThisExpr>(base);
      is_in_object &= is_inside_base(*member) && !follows;
      found.follows_pointer |= follows;
      found.is_packed |= is_packed(*member);
      part = base;
    } else if (const Expr* const pointer = pointer_of(unit.types(), *part)) {
      is_in_object = false;
      found.follows_pointer = true;
      part = pointer->IgnoreParenImpCasts();
    } else if (const Expr* const container = container_of(unit.types(), *part)) {
      ++found.subscripts;
      part = container;
      object = is_in_object ? container : nullptr;
    } else {
      part = object = nullptr;
    }
  }
  AccessForm* const form = unit.form_at(site);
  if (form == nullptr) return;
  if (object != nullptr && !found.is_packed && object->isGLValue() && !object->refersToBitField() &&
      is_written_out(object->getSourceRange())) {
    found.object = unit.checker().place(*object).range;
    found.is_pointer = unit.types().is_scalar(object->getType()) && unit.types().holds_pointers(object->getType());
  }
  *form = found;
}

void outline_update(UnitExtractor& unit, const Expr& expression, SiteId site) {
  const auto* const load = dyn_cast<clang::CastExpr>(&expression);
  const auto* const unary = dyn_cast<clang::UnaryOperator>(&expression);
  const auto* const binary = dyn_cast<clang::BinaryOperator>(&expression);
  const Expr& target = *llvm::cast<Expr>(*expression.child_begin());
  const clang::QualType type = target.getType();
  const auto* const name = dyn_cast<clang::DeclRefExpr>(target.IgnoreParens());
  const auto* const variable = name != nullptr ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  const bool is_plain_local = variable != nullptr && variable->hasLocalStorage() &&
                              !variable->getType()->isReferenceType() && !name->refersToEnclosingVariableOrCapture();
  const unsigned widest_lock_free = 64;
  if (is_plain_local || !(type->isArithmeticType() || type->isPointerType()) || type.isVolatileQualified() ||
      unit.context().getTypeSize(type) > widest_lock_free || target.refersToBitField() ||
      !is_written_out(expression.getSourceRange()) || !is_written_out(target.getSourceRange()) || site == none) {
    return;
  }
  AccessForm& form = *unit.form_at(site);
  if (form.is_packed) return;
  form.expression = unit.checker().place(expression).range;
  const bool is_integer = type->isIntegerType() && !type->isBooleanType() && !type->isEnumeralType();
  const auto is_exact = [&](const Expr& operand) {
    const clang::QualType written = operand.IgnoreParenImpCasts()->getType();
    return is_integer ? written->isIntegerType()
                      : type->isRealFloatingType() &&
                            (written->isIntegerType() || unit.context().hasSameUnqualifiedType(written, type));
  };
  if (load != nullptr) {
    form.atomic = Atomic::load;
  } else if (unary != nullptr) {
    form.atomic = is_integer ? Atomic::in_place : Atomic::no;
  } else if (binary->isCompoundAssignmentOp()) {
    const auto operation = clang::BinaryOperator::getOpForCompoundAssignment(binary->getOpcode());
    const bool is_offered =
        clang::BinaryOperator::isAdditiveOp(operation) || clang::BinaryOperator::isBitwiseOp(operation);
    form.atomic = is_offered && is_exact(*binary->getRHS()) ? Atomic::in_place : Atomic::no;
  } else if (const Expr* const operand = operand_of_self_assignment(unit.context(), *binary, form);
             operand != nullptr && is_exact(*operand) && is_written_out(operand->getSourceRange()) &&
             !target.HasSideEffects(unit.context(), /*IncludePossibleEffects=*/false)) {
    form.operand = unit.checker().place(*operand).range;
  } else {
    form.atomic = llvm::isa<clang::InitListExpr>(binary->getRHS()) ? Atomic::no : Atomic::in_place;
  }
}

}  // namespace sluice::analysis
