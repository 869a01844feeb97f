// Calls and constructions, of the program's own functions and of a library's.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>

#include <cstring>

#include "analysis/extract/body.hpp"
#include "analysis/model/scan_format.hpp"

namespace sluice::analysis {
namespace {

using clang::Expr;
using llvm::dyn_cast;

bool is_virtual_call(const clang::CallExpr& call) {
  const auto* const method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(call.getDirectCallee());
  const auto* const member = dyn_cast<clang::MemberExpr>(call.getCallee()->IgnoreParenImpCasts());
  return method != nullptr && method->isVirtual() && (member == nullptr || !member->hasQualifier());
}

/// For an object that acts as a function, such as `std::ranges::sort`: its name.
std::optional<std::string> name_of_function_object(const clang::CallExpr& call) {
  const auto* const written = dyn_cast<clang::CXXOperatorCallExpr>(&call);
  if (written == nullptr || written->getOperator() != clang::OO_Call) return std::nullopt;
  const auto* const name = dyn_cast<clang::DeclRefExpr>(call.getArg(0)->IgnoreParenImpCasts());
  const auto* const variable = name != nullptr ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  if (variable == nullptr || !variable->isFileVarDecl() || !is_in_library_namespace(*variable, "std"))
    return std::nullopt;
  return variable->getNameAsString();
}

}  // namespace

std::optional<Operand> Body::object_of(const clang::CallExpr& call) {
  const auto* const method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(call.getDirectCallee());
  const Expr* object = nullptr;
  if (const auto* member = dyn_cast<clang::CXXMemberCallExpr>(&call)) {
    object = member->getImplicitObjectArgument();
  } else if (llvm::isa<clang::CXXOperatorCallExpr>(call) && method != nullptr &&
             method->isImplicitObjectMemberFunction()) {
    object = call.getArg(0);
  }
  if (object == nullptr) return std::nullopt;
  Operand result = operand(*object);
  // A member may come from a base that the library keeps to itself.
  const clang::QualType written = object->IgnoreParenBaseCasts()->getType();
  const bool is_pointer = result.type->isPointerType();
  if (is_pointer)
    result = {result.value, result.type->getPointeeType(), true, false, unit_.site(object->getSourceRange())};
  const clang::QualType derived = is_pointer ? written->getPointeeType() : written;
  if (types_.kind(derived) != TypeKind::own) result.type = derived;
  return result;
}

/// A base has the address of the whole object, whose other members an assignment to it leaves as they are.
bool Body::may_assign_to_base(const clang::CallExpr& call) {
  const auto* const member_call = dyn_cast<clang::CXXMemberCallExpr>(&call);
  const Expr* const target = member_call != nullptr ? member_call->getImplicitObjectArgument() : call.getArg(0);
  const Expr* const bare = target->IgnoreParenCasts();
  const auto* const dereference = dyn_cast<clang::UnaryOperator>(bare);
  return !unit_.context().hasSameUnqualifiedType(bare->getType(), target->getType()) ||
         (dereference != nullptr && llvm::isa<clang::CXXThisExpr>(dereference->getSubExpr()->IgnoreParenImpCasts()));
}

ValueId Body::evaluate_call(const clang::CallExpr& call) {
  const clang::FunctionDecl* const callee = call.getDirectCallee();
  if (callee != nullptr && callee->getIdentifier() != nullptr && callee->getName() == "mark" &&
      is_in_library_namespace(*callee, "sluice")) {
    pass_mark(call);
    return code_.unknown();
  }
  if (call.isUnevaluatedBuiltinCall(unit_.context())) return code_.unknown();
  const std::optional<Operand> object = object_of(call);
  llvm::ArrayRef<const Expr*> arguments(call.getArgs(), call.getNumArgs());
  if (llvm::isa<clang::CXXOperatorCallExpr>(call) && callee != nullptr && (object || callee->isStatic()) &&
      llvm::isa<clang::CXXMethodDecl>(callee)) {
    arguments = arguments.drop_front();
  }
  const bool is_own = callee != nullptr && (unit_.is_own(*callee) || frontend::is_deduced(*callee) ||
                                            callee->hasAttr<clang::AcquireCapabilityAttr>() ||
                                            callee->hasAttr<clang::ReleaseCapabilityAttr>());
  if (callee != nullptr && !is_own && !is_virtual_call(call)) return call_library(call, object, arguments);
  if (callee != nullptr && !is_own && object && types_.kind(object->type) != TypeKind::own)
    return call_library(call, object, arguments);

  if (object && callee != nullptr && callee->isTrivial() && arguments.size() == 1) {
    const Operand source = operand(*arguments[0]);
    code_.site = unit_.site(call.getSourceRange());
    may_assign_to_base(call) ? model_.copy_members(*object, source) : model_.copy(*object, source);
    return object->value;
  }
  if (const auto* conversion = llvm::dyn_cast_or_null<clang::CXXConversionDecl>(callee);
      object && conversion != nullptr && conversion->getParent()->isLambda()) {
    return code_.emit_named(Op::function, unit_.adapter(object->type, *signature_of(call.getType()), false));
  }

  std::vector<ValueId> operands;
  if (object) operands.push_back(object->value);
  const bool makes_object = call.isPRValue() && call.getType()->isRecordType();
  const ValueId destination = makes_object ? destination_of(call) : none;
  if (makes_object) operands.push_back(destination);
  for (const Expr* argument : arguments) operands.push_back(evaluate(*argument));
  ValueId target = none;
  if (callee == nullptr) {
    const auto* const selection = dyn_cast<clang::BinaryOperator>(call.getCallee()->IgnoreParens());
    target = evaluate(selection != nullptr && selection->isPtrMemOp() ? *selection->getRHS() : *call.getCallee());
  }
  code_.site = unit_.site(call.getSourceRange());
  if (frontend::stream_types_of(callee)) {
    start_filter(call, operands, is_virtual_call(call));
    return code_.unknown();
  }
  if (callee == nullptr) operands.insert(operands.begin(), target);
  const ValueId result =
      callee != nullptr ? model_.call(*callee, operands, is_virtual_call(call)) : code_.emit(Op::call, operands);
  if (object && callee != nullptr && operands.size() == 1) note_lockable(*callee, object->value);
  return makes_object ? destination : result;
}

/// A guard takes such a class as one lock, so a direct call must count for that too.
void Body::note_lockable(const clang::FunctionDecl& member, ValueId object) {
  if (member.getIdentifier() == nullptr || !member.getReturnType()->isVoidType()) return;
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&member);
  if (member.getName() == "lock" &&
      (method == nullptr || !Model::orders_nothing(method->getFunctionObjectParameterType())))
    code_.emit(Op::lock, {object}, Flag::informal);
  if (member.getName() == "unlock") code_.emit(Op::unlock, {object}, Flag::informal);
}

ValueId Body::call_library(const clang::CallExpr& call, const std::optional<Operand>& object,
                           llvm::ArrayRef<const Expr*> arguments) {
  const clang::FunctionDecl& callee = *call.getDirectCallee();
  LibraryCall modelled{callee.getNameAsString(), &callee, object, {}, call.getType(), call.isGLValue()};
  if (std::optional<std::string> name = name_of_function_object(call)) {
    modelled.name = std::move(*name);
    modelled.object.reset();
  }
  const std::optional<library::Buffer>& filled = modelled.model().fills;
  if (filled && filled->argument == library::Buffer::variadic && callee.getNumParams() > 0)
    modelled.scanned = scanned_lengths(*arguments[callee.getNumParams() - 1], unit_.context());
  for (const Expr* argument : arguments) {
    Operand given = operand(*argument);
    // What a `void*` points to is known from before the conversion.
    const auto* const cast = dyn_cast<clang::ImplicitCastExpr>(argument);
    if (cast != nullptr && cast->getCastKind() == clang::CK_BitCast) given.type = cast->getSubExpr()->getType();
    // So is that of a `char*` that is filled, whose bytes would otherwise count as elements.
    if (const clang::QualType before = argument->IgnoreParenCasts()->getType();
        filled && filled->argument == modelled.arguments.size() && given.type->isPointerType() && !given.is_address) {
      if (before->isPointerType() && !before->isVoidPointerType()) given.type = before;
      if (before->isArrayType()) given.type = unit_.context().getArrayDecayedType(before);
    }
    if (given.type->isPointerType()) given.spelling = unit_.site(argument->getSourceRange());
    const auto* const name = dyn_cast<clang::DeclRefExpr>(argument->IgnoreParenImpCasts());
    if (name != nullptr && llvm::isa<clang::FunctionDecl>(name->getDecl()) && name->getDecl()->isInStdNamespace() &&
        name->getDecl()->getIdentifier() != nullptr)
      given.function = name->getDecl()->getName();
    modelled.arguments.push_back(given);
  }
  if (call.isPRValue() && call.getType()->isRecordType()) modelled.destination = destination_of(call);
  code_.site = unit_.site(call.getSourceRange());
  const ValueId destination = modelled.destination;
  std::vector<Operand> operands = modelled.arguments;
  if (object) operands.push_back(*object);
  note_library_use(callee, operands);
  model_.call_hooks(modelled);
  const ValueId result = model_.call_library(std::move(modelled));
  return destination != none ? destination : result;
}

ValueId Body::evaluate_construction(const clang::CXXConstructExpr& construction) {
  const clang::CXXConstructorDecl& constructor = *construction.getConstructor();
  const ValueId whole = destination_of(construction);
  Operand object{whole, construction.getType(), true};
  while (object.type->isArrayType()) object = {model_.elements(object), types_.element(object.type), true};

  const bool is_modelled =
      types_.kind(object.type) != TypeKind::own && !constructor.hasAttr<clang::AcquireCapabilityAttr>();
  std::vector<Operand> arguments;
  for (const Expr* argument : construction.arguments()) {
    if (!is_modelled || !argument->isDefaultArgument()) arguments.push_back(operand(*argument));
  }
  code_.site = unit_.site(construction.getSourceRange());
  const bool only_seems_moved = constructor.isMoveConstructor() && !arguments[0].is_moved && arguments[0].site != none;
  if (is_modelled) {
    note_library_use(constructor, object);
    model_.call_hooks({constructor.getNameAsString(), &constructor, std::nullopt, arguments, object.type});
    model_.construct(object, arguments);
  } else if ((constructor.isTrivial() && !arguments.empty()) || only_seems_moved) {
    model_.copy(object, arguments[0]);
  } else if (constructor.isTrivial()) {
    model_.store(object, code_.unknown());
  } else {
    if (construction.getConstructionKind() == clang::CXXConstructionKind::Complete) model_.set_dynamic_type(object);
    std::vector<ValueId> operands{object.value};
    for (const Operand& argument : arguments) operands.push_back(argument.value);
    model_.call(constructor, operands);
  }
  return whole;
}

ValueId Body::evaluate_new(const clang::CXXNewExpr& expression) {
  if (const std::optional<const Expr*> count = expression.getArraySize()) evaluate(**count);
  const ValueId address = allocation_of(expression);
  if (const Expr* const initialiser = expression.getInitializer()) {
    code_.site = unit_.site(expression.getSourceRange());
    initialise({address, initialiser->getType(), true}, *initialiser);
  }
  if (!expression.isArray()) return address;
  return code_.emit_named(Op::elements, unit_.type_name(expression.getAllocatedType()), {address});
}

}  // namespace sluice::analysis
