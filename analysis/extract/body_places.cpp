// Where expressions of class type make their objects. The CFG reaches such an expression before the declaration or
// `return` that says where, so a walk from the top notes that first.
#include <clang/AST/ASTContext.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/extract/body.hpp"

namespace sluice::analysis {
namespace {

using clang::Expr;
using clang::QualType;
using llvm::dyn_cast;

bool makes_object(const Expr& expression) {
  return expression.isPRValue() && (expression.getType()->isRecordType() || expression.getType()->isArrayType());
}

/// Whether an expression's object is that of one of its operands.
bool passes_on(const Expr& expression, const clang::Stmt* operand) {
  if (const auto* choice = dyn_cast<clang::AbstractConditionalOperator>(&expression))
    return operand != choice->getCond();
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&expression))
    return binary->isCommaOp() && operand == binary->getRHS();
  if (const auto* list = dyn_cast<clang::InitListExpr>(&expression)) return list->isTransparent();
  return llvm::isa<clang::ParenExpr, clang::FullExpr, clang::CastExpr, clang::CXXBindTemporaryExpr,
                   clang::CXXRewrittenBinaryOperator, clang::CompoundLiteralExpr>(expression);
}

}  // namespace

void Body::plan(const clang::Stmt* statement, Destination destination) {
  if (statement == nullptr) return;
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
    for (const clang::Decl* each : declarations->decls()) {
      const auto* const declared = dyn_cast<clang::VarDecl>(each);
      if (declared == nullptr) continue;
      if (declared->hasGlobalStorage()) defer(declared->getInit());
      if (declared->hasLocalStorage() && scope_end_.isValid() &&
          declared->needsDestruction(unit_.context()) != QualType::DK_none)
        scopes_.emplace_back(declared, clang::SourceRange(declarations->getEndLoc(), scope_end_));
      plan(declared->getInit(), [this, declared] { return variable(*declared).value; });
    }
    return;
  }
  if (const auto* leave = dyn_cast<clang::ReturnStmt>(statement))
    return plan(leave->getRetValue(), [this] { return result_address_; });
  if (const auto* region = dyn_cast<clang::CapturedStmt>(statement)) return plan(region->getCapturedStmt());  // OpenMP
  if (const std::optional<frontend::Marked> marked = unit_.checker().as_marked(statement)) plan_construct(*marked);

  const auto* const expression = dyn_cast<Expr>(statement);
  const llvm::SaveAndRestore scope(scope_end_, expression == nullptr ? statement->getEndLoc() : scope_end_);
  if (expression != nullptr) {
    values_.erase(expression);
    allocations_.erase(expression);
    if (makes_object(*expression)) {
      if (!destination) {
        const VariableId id =
            code_.add_variable({{}, unit_.site(expression->getSourceRange())}, types_.is_scalar(expression->getType()));
        destination = [this, id] { return code_.emit_numbered(Op::local, id); };
      }
      destinations_[expression] = destination;
    } else {
      destination = nullptr;
    }
    if (plan_parts(*expression, destination)) return;
  }
  for (const clang::Stmt* child : statement->children())
    plan(child, expression != nullptr && passes_on(*expression, child) ? destination : nullptr);
}

/// Returns whether that is all there is to plan in the expression.
bool Body::plan_parts(const Expr& expression, const Destination& destination) {
  if (const auto* made = dyn_cast<clang::CXXNewExpr>(&expression)) {
    for (const clang::Stmt* child : made->children())
      plan(child, child == made->getInitializer() ? [this, made] { return allocation_of(*made); } : Destination());
    return true;
  }
  if (const auto* shared = dyn_cast<clang::OpaqueValueExpr>(&expression)) plan(shared->getSourceExpr());
  const auto parts = destination ? parts_of(expression, destination) : decltype(parts_of(expression, destination))();
  for (const auto& part : parts) plan(part.first, [place = part.second] { return place().value; });
  return !parts.empty() || llvm::isa<clang::LambdaExpr>(expression);
}

void Body::defer(const clang::Stmt* statement) {
  if (statement == nullptr) return;
  deferred_.insert(statement);
  for (const clang::Stmt* child : statement->children()) defer(child);
}

ValueId Body::destination_of(const Expr& expression) {
  const auto planned = destinations_.find(&expression);
  if (planned == destinations_.end()) return model_.temporary(expression.getType()).value;
  const Destination destination = planned->second;  // emitting may add to the map
  return destination();
}

ValueId Body::allocation_of(const clang::CXXNewExpr& expression) {
  if (const auto made = allocations_.find(&expression); made != allocations_.end()) return made->second;
  const bool is_placed = expression.getOperatorNew()->isReservedGlobalPlacementOperator();
  const llvm::SaveAndRestore site(code_.site, unit_.site(expression.getSourceRange()));
  const ValueId address = is_placed ? evaluate(*expression.getPlacementArg(0)) : code_.emit(Op::allocate);
  return allocations_[&expression] = address;
}

/// The initialisers of an aggregate or a closure, each with the part that it is for.
std::vector<std::pair<const Expr*, std::function<Operand()>>> Body::parts_of(const Expr& aggregate,
                                                                             const Destination& whole) {
  std::vector<const Expr*> initialisers;
  const clang::FieldDecl* union_member = nullptr;
  if (const auto* list = dyn_cast<clang::InitListExpr>(&aggregate); list != nullptr && !list->isTransparent()) {
    llvm::append_range(initialisers, list->inits());
    if (list->hasArrayFiller()) initialisers.push_back(list->getArrayFiller());
    union_member = list->getInitializedFieldInUnion();
  } else if (const auto* parenthesised = dyn_cast<clang::CXXParenListInitExpr>(&aggregate)) {
    llvm::append_range(initialisers, parenthesised->getInitExprs());
  } else if (const auto* lambda = dyn_cast<clang::LambdaExpr>(&aggregate)) {
    llvm::append_range(initialisers, lambda->capture_inits());
  } else if (const auto* loop = dyn_cast<clang::ArrayInitLoopExpr>(&aggregate)) {
    initialisers.push_back(loop->getSubExpr());
  }

  std::vector<std::pair<const Expr*, std::function<Operand()>>> parts;
  const QualType type = aggregate.getType();
  const auto add = [&](std::function<Operand()> place) {
    if (parts.size() < initialisers.size()) parts.emplace_back(initialisers[parts.size()], std::move(place));
  };
  if (initialisers.empty()) return parts;
  if (const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl()) {
    for (const clang::CXXBaseSpecifier& base : record->bases())
      add([whole, &base] { return Operand{whole(), base.getType(), true}; });
    for (const clang::FieldDecl* field : record->fields()) {
      if (field->isUnnamedBitField() || (union_member != nullptr && field != union_member)) continue;
      add([this, whole, field] { return model_.member({whole(), {}, true}, *field); });
    }
    return parts;
  }
  for (std::int64_t i = 0; i < std::ssize(initialisers); ++i) {
    add([this, whole, type, i] {
      return Operand{code_.offset(model_.elements({whole(), type, true}), code_.constant(i)), types_.element(type),
                     true};
    });
  }
  return parts;
}

void Body::initialise(const Operand& object, const Expr& initialiser) {
  const ValueId value = evaluate(initialiser);
  if (!makes_object(initialiser)) model_.store(object, value);
}

/// For an expression that the CFG does not have, and that may be evaluated in several places.
ValueId Body::evaluate_afresh(const Expr& expression, Destination destination) {
  plan(&expression, std::move(destination));
  return evaluate(expression);
}

}  // namespace sluice::analysis
