// Blocks, statements and variables.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/SourceManager.h>

#include "analysis/extract/body.hpp"
#include "frontend/sema/deduction.hpp"

namespace sluice::analysis {

using clang::CFGBlock;
using clang::QualType;
using llvm::dyn_cast;

namespace {

clang::SourceRange tried_by(const CFGBlock& dispatch) {
  return llvm::cast<clang::CXXTryStmt>(dispatch.getTerminatorStmt())->getTryBlock()->getSourceRange();
}

/// An edge that cannot be taken leads to null.
void add_in_postorder(const CFGBlock* block, std::vector<bool>& is_seen, std::vector<const CFGBlock*>& order) {
  if (block == nullptr || is_seen[block->getBlockID()]) return;
  is_seen[block->getBlockID()] = true;
  for (const CFGBlock* next : llvm::reverse(block->succs())) add_in_postorder(next, is_seen, order);
  order.push_back(block);
}

}  // namespace

bool Body::translate(const clang::FunctionDecl& function) {
  clang::CFG::BuildOptions options;
  options.AddInitializers = options.AddImplicitDtors = options.AddTemporaryDtors = true;
  // Behind `[[likely]]`, an expression is not an element unless it is asked for.
  for (const auto kind :
       {clang::Stmt::BinaryOperatorClass, clang::Stmt::CompoundAssignOperatorClass, clang::Stmt::UnaryOperatorClass})
    options.setAlwaysAdd(kind);
  graph_ = clang::CFG::buildCFG(&function, function.getBody(), &unit_.context(), options);
  if (graph_ == nullptr) return false;
  function_ = &function;
  blocks_.assign(graph_->getNumBlockIDs(), none);

  take_parameters();
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&function)) {
    for (const clang::CXXCtorInitializer* each : constructor->inits())
      plan(each->getInit(), [this, each] { return initialised_by(*each).value; });
  }
  plan(function.getBody());
  call_serialisers();
  emit_own_lock(Op::lock);
  code_.end_block(Op::jump, {}, {block_for(graph_->getEntry())});

  // Handlers come last, since only `throw` leads there in Clang's graph.
  std::vector<const CFGBlock*> starts{&graph_->getEntry()};
  llvm::append_range(starts, llvm::reverse(graph_->try_blocks()));
  std::vector<bool> is_done(blocks_.size());
  for (const CFGBlock* start : starts) {
    std::vector<const CFGBlock*> postorder;
    add_in_postorder(start, is_done, postorder);
    for (const CFGBlock* block : llvm::reverse(postorder)) translate_block(*block);
  }
  return true;
}

void Body::initialise_global(const clang::VarDecl& variable) {
  plan(variable.getInit(), [&] { return code_.emit_named(Op::global, unit_.global(variable)); });
  code_.site = unit_.site(variable.getLocation());
  initialise({code_.emit_named(Op::global, unit_.global(variable)), variable.getType(), true}, *variable.getInit());
  code_.end_block(Op::leave, {}, {});
}

void Body::take_parameters() {
  const QualType result = function_->getReturnType();
  if (code_.function().has_this) this_ = model_.parameter(unit_.context().VoidPtrTy).value;
  if (result->isRecordType()) {
    result_address_ = model_.parameter(result).value;
  } else if (!result->isVoidType()) {
    result_ = code_.add_variable({}, true);
  }
  // A deduced body is a lambda only to Clang. Its names mean what they do in the filter around it.
  const clang::FunctionDecl& header = frontend::declaration_of(unit_.checker(), *function_);
  const auto* const method = dyn_cast<clang::CXXMethodDecl>(&header);
  if (method != nullptr && method->getParent()->isLambda())
    method->getParent()->getCaptureFields(captures_, captured_this_);

  for (const clang::ParmVarDecl* declaration : header.parameters()) {
    const Operand given = model_.parameter(declaration->getType());
    arguments_.push_back(given.value);
    code_.site = unit_.site(declaration->getLocation());
    // The caller destroys the argument, so it must see a move from it.
    const bool stays = !types_.is_scalar(given.type) || types_.kind(given.type) == TypeKind::guard ||
                       types_.kind(given.type) == TypeKind::unique_pointer;
    if (declaration->getType()->isReferenceType() || (stays && !code_.function().is_filter)) {
      bound_[declaration] = given.value;
    } else {
      copy_parameter(*declaration, given);
    }
  }
}

/// Each instance of a filter has a copy of its own, and a copy of a scalar can be kept out of memory.
void Body::copy_parameter(const clang::ParmVarDecl& declaration, const Operand& given) {
  const clang::CXXRecordDecl* const record = given.type->getAsCXXRecordDecl();
  const Operand own = variable(declaration);
  if (types_.kind(given.type) != TypeKind::own || !record->hasUserDeclaredCopyConstructor())
    return model_.copy(own, given);
  for (const clang::CXXConstructorDecl* constructor : record->ctors()) {
    if (!constructor->isCopyConstructor() || !constructor->isUserProvided()) continue;
    model_.set_dynamic_type(own);
    model_.call(*constructor, {own.value, given.value});
    return;
  }
  model_.copy(own, given);
}

void Body::emit_own_lock(Op op) {
  if (!frontend::is_synchronized(*function_)) return;
  code_.site = unit_.site(function_->getLocation());
  const std::string owner = llvm::cast<clang::CXXMethodDecl>(function_)->getParent()->getQualifiedNameAsString();
  const ValueId lock =
      this_ != none ? this_ : code_.emit_named(Op::global, unit_.hidden_global("class " + owner, true));
  code_.emit(op, {lock}, Flag::reentrant);
}

BlockId Body::block_for(const CFGBlock& block) {
  BlockId& id = blocks_[block.getBlockID()];
  if (id == none) id = code_.add_block();
  return id;
}

void Body::translate_block(const CFGBlock& block) {
  code_.continue_in(block_for(block));
  for (const clang::CFGElement& element : block) translate_element(element);
  if (llvm::isa_and_nonnull<clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt>(block.getTerminatorStmt()))
    note_start(*block.getTerminatorStmt());
  if (&block != &graph_->getExit()) return end_block(block);
  emit_own_lock(Op::unlock);
  if (result_ == none) return code_.end_block(Op::leave, {}, {});
  code_.end_block(Op::leave, {model_.load({code_.emit_numbered(Op::local, result_), function_->getReturnType(), true})},
                  {});
}

void Body::end_block(const CFGBlock& block) {
  const bool is_dispatch = llvm::isa_and_nonnull<clang::CXXTryStmt>(block.getTerminatorStmt());
  const std::optional<clang::CFGStmt> last = block.empty() ? std::nullopt : block.back().getAs<clang::CFGStmt>();
  const bool throws = last && llvm::isa<clang::CXXThrowExpr>(last->getStmt());
  llvm::SmallVector<BlockId, 2> successors;
  for (const CFGBlock* next : block.succs()) {
    const bool escapes = next == &graph_->getExit() && (is_dispatch || throws);
    if (next != nullptr && !escapes && !block.hasNoReturnElement()) successors.push_back(block_for(*next));
  }
  if (successors.empty()) {
    return code_.end_block(Op::raise, throws ? llvm::ArrayRef(code_.unknown()) : llvm::ArrayRef<ValueId>(), {});
  }
  const clang::Expr* condition = block.getLastCondition();
  // The destructors of a condition's temporaries come between it and the branch.
  if (condition == nullptr && !last && block.getTerminator().isStmtBranch())
    condition = llvm::dyn_cast_or_null<clang::Expr>(block.getTerminatorCondition());
  if (successors.size() == 1) return code_.end_block(Op::jump, {}, successors);
  if (condition == nullptr || is_dispatch) return code_.end_block(Op::branch, {}, successors);
  const ValueId value = evaluate(*condition);
  code_.site = unit_.site(condition->getSourceRange());
  const bool is_switch = llvm::isa_and_nonnull<clang::SwitchStmt>(block.getTerminatorStmt());
  code_.end_block(Op::branch, {is_switch ? code_.emit(Op::compute, {value}) : value}, successors);
}

bool Body::is_in_try(frontend::Offset offset) const {
  return llvm::any_of(graph_->try_blocks(), [&](const CFGBlock* dispatch) {
    return unit_.checker().locator().place(tried_by(*dispatch)).range.contains(offset);
  });
}

/// Whatever comes first in a `try` may throw.
void Body::enter_try_blocks(const clang::Stmt& statement) {
  const clang::SourceManager& sources = unit_.context().getSourceManager();
  for (const CFGBlock* dispatch : graph_->try_blocks()) {
    const clang::SourceRange tried = tried_by(*dispatch);
    if (entered_try_blocks_.contains(dispatch) || statement.getBeginLoc().isInvalid() ||
        !sources.isPointWithin(statement.getBeginLoc(), tried.getBegin(), tried.getEnd())) {
      continue;
    }
    entered_try_blocks_.insert(dispatch);
    const BlockId inside = code_.add_block();
    code_.end_block(Op::branch, {}, {inside, block_for(*dispatch)});
    code_.continue_in(inside);
  }
}

/// A call in a `try` may throw, which destroys the locals of that `try` and goes to its handlers.
void Body::unwind_after(const clang::CallExpr& call) {
  const clang::FunctionDecl* const callee = call.getDirectCallee();
  const clang::FunctionProtoType* const signature = callee != nullptr ? signature_of(callee->getType()) : nullptr;
  const bool is_safe =
      signature != nullptr &&
      (is_in_library_namespace(*callee, "sluice") || callee->isExternC() ||
       (!clang::isUnresolvedExceptionSpec(signature->getExceptionSpecType()) && signature->isNothrow()));
  if (is_safe || deferred_.contains(&call) || call.getBeginLoc().isInvalid()) return;
  const clang::SourceManager& sources = unit_.context().getSourceManager();
  const auto holds = [&](clang::SourceRange range, clang::SourceLocation point) {
    return sources.isPointWithin(point, range.getBegin(), range.getEnd());
  };
  const CFGBlock* innermost = nullptr;
  for (const CFGBlock* dispatch : graph_->try_blocks()) {
    if (holds(tried_by(*dispatch), call.getBeginLoc()) &&
        (innermost == nullptr || holds(tried_by(*innermost), tried_by(*dispatch).getBegin())))
      innermost = dispatch;
  }
  if (innermost == nullptr) return;
  const BlockId onward = code_.add_block();
  const BlockId unwinding = code_.add_block();
  code_.end_block(Op::branch, {}, {onward, unwinding});
  code_.continue_in(unwinding);
  for (const auto& [local, scope] : llvm::reverse(scopes_)) {
    if (holds(tried_by(*innermost), scope.getBegin()) && holds(scope, call.getBeginLoc()) && !roles_.contains(local))
      model_.destroy(variable(*local));
  }
  code_.end_block(Op::jump, {}, {block_for(*innermost)});
  code_.continue_in(onward);
}

void Body::note_start(const clang::Stmt& statement) {
  const frontend::Locator& locator = unit_.checker().locator();
  const frontend::Spot start =
      locator.spot(unit_.context().getSourceManager().getExpansionLoc(statement.getBeginLoc()));
  if (start && start.file == locator.spot(function_->getLocation()).file) code_.note_statement(start.offset);
}

void Body::translate_element(const clang::CFGElement& element) {
  if (const auto statement = element.getAs<clang::CFGStmt>()) {
    enter_try_blocks(*statement->getStmt());
    note_start(*statement->getStmt());
    translate_statement(*statement->getStmt());
    if (const auto* call = dyn_cast<clang::CallExpr>(statement->getStmt())) unwind_after(*call);
  } else if (const auto initialiser = element.getAs<clang::CFGInitializer>()) {
    const clang::CXXCtorInitializer& written = *initialiser->getInitializer();
    code_.site = unit_.site(written.getSourceLocation());
    initialise(initialised_by(written), *written.getInit());
  } else if (const auto local = element.getAs<clang::CFGAutomaticObjDtor>()) {
    const clang::VarDecl& declaration = *local->getVarDecl();
    if (roles_.contains(&declaration)) return;  // its value has been pushed
    code_.site = unit_.site(declaration.getLocation());
    model_.destroy(variable(declaration));
  } else if (const auto temporary = element.getAs<clang::CFGTemporaryDtor>()) {
    const clang::Expr& made = *temporary->getBindTemporaryExpr();
    if (!allocations_.contains(&made)) return;
    code_.site = unit_.site(made.getSourceRange());
    model_.destroy({allocations_[&made], made.getType(), true});
  } else if (const auto member = element.getAs<clang::CFGMemberDtor>()) {
    model_.destroy(model_.member({this_, {}, true}, *member->getFieldDecl()));
  } else if (const auto base = element.getAs<clang::CFGBaseDtor>()) {
    const QualType type = base->getBaseSpecifier()->getType();
    const clang::CXXDestructorDecl* const destructor = type->getAsCXXRecordDecl()->getDestructor();
    if (types_.kind(type) == TypeKind::own && destructor != nullptr) model_.call(*destructor, {this_});
  }
}

void Body::translate_statement(const clang::Stmt& statement) {
  if (const auto* expression = dyn_cast<clang::Expr>(&statement)) {
    if (!deferred_.contains(expression)) evaluate(*expression);
  } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(&statement)) {
    for (const clang::Decl* each : declarations->decls()) {
      if (const auto* declared = dyn_cast<clang::VarDecl>(each)) declare(*declared);
    }
  } else if (llvm::isa<clang::AsmStmt>(statement)) {
    code_.note_library_use("asm", false);
  } else if (const auto* handler = dyn_cast<clang::CXXCatchStmt>(&statement)) {
    if (handler->getExceptionDecl() != nullptr)
      bound_[handler->getExceptionDecl()] = code_.emit(Op::allocate, {}, Flag::external);
  } else if (const auto* leave = dyn_cast<clang::ReturnStmt>(&statement); leave != nullptr && leave->getRetValue()) {
    const ValueId value = evaluate(*leave->getRetValue());
    if (result_ != none)
      model_.store({code_.emit_numbered(Op::local, result_), function_->getReturnType(), true}, value);
  }
}

void Body::declare(const clang::VarDecl& declaration) {
  const clang::Expr* const initialiser = declaration.getInit();
  if (declaration.hasExternalStorage() || (declaration.isStaticLocal() && initialiser == nullptr)) return;
  if (declaration.hasGlobalStorage() && declaration.hasConstantInitialization() &&
      !types_.holds_pointers(declaration.getType()))
    return;
  const SiteId site = unit_.site(declaration.getLocation());
  if (declaration.hasGlobalStorage()) {
    const ValueId address = code_.emit_named(Op::global, unit_.global(declaration));
    code_.site = site;
    code_.emit_optional(false, [&] {
      code_.emit(Op::lock, {address}, Flag::informal | Flag::initialiser);
      plan(initialiser, [address] { return address; });
      initialise({address, declaration.getType(), true, false, site}, *initialiser);
      code_.emit(Op::unlock, {address}, Flag::informal);
    });
    code_.emit(Op::lock, {address}, Flag::informal | Flag::shared);  // as for `call_once`
  } else if (declaration.getType()->isReferenceType() && initialiser != nullptr) {
    const ValueId address = evaluate(*initialiser);
    bound_[&declaration] = address;
  } else {
    Operand object = variable(declaration);
    object.site = site;
    initialiser != nullptr ? initialise(object, *initialiser) : model_.store(object, code_.unknown());
  }
  if (const auto role = roles_.find(&declaration); role != roles_.end()) play_role(declaration, role->second);
}

Operand Body::variable(const clang::VarDecl& declaration) {
  const QualType type = declaration.getType().getNonReferenceType();
  if (const auto bound = bound_.find(&declaration); bound != bound_.end()) return {bound->second, type, true};
  if (declaration.hasGlobalStorage()) {
    const Operand object{code_.emit_named(Op::global, unit_.global(declaration)), declaration.getType(), true};
    return {declaration.getType()->isReferenceType() ? model_.load(object) : object.value, type, true};
  }
  const auto [entry, is_new] = variables_.try_emplace(&declaration);
  if (is_new) {
    const bool is_written = !declaration.isImplicit() && !declaration.getName().starts_with("sluice_");
    entry->second = code_.add_variable(
        {is_written ? declaration.getNameAsString() : "", unit_.site(declaration.getLocation()), unit_.type_name(type)},
        types_.is_scalar(type));
  }
  return {code_.emit_numbered(Op::local, entry->second), type, true};
}

Operand Body::this_object() {
  if (aggregate_) return {aggregate_(), {}, true};
  if (this_ == none) return {code_.unknown(), {}, true};
  if (captured_this_ == nullptr) return {this_, {}, true};
  const Operand kept = model_.member({this_, {}, true}, *captured_this_);
  return {kept.type->isPointerType() ? model_.load(kept) : kept.value, {}, true};
}

Operand Body::initialised_by(const clang::CXXCtorInitializer& initialiser) {
  Operand object{this_, initialiser.getInit()->getType(), true};
  if (initialiser.isMemberInitializer()) return model_.member(object, *initialiser.getMember());
  if (!initialiser.isIndirectMemberInitializer()) return object;
  for (const clang::NamedDecl* link : initialiser.getIndirectMember()->chain())
    object = model_.member(object, *llvm::cast<clang::FieldDecl>(link));
  return object;
}

}  // namespace sluice::analysis
