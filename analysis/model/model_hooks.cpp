// Calls the hooks of a library's call (`hooks.hpp`), such as the `operator<` of what it sorts.
//
// The call's own model says what it writes. So a hook gets the call's objects only where it takes them as constants,
// and temporaries otherwise. What it adds is its use of globals, of `mutable` members, and of what pointers lead to.
#include <clang/AST/ASTContext.h>

#include "analysis/model/model.hpp"

namespace sluice::analysis {
namespace {

using clang::QualType;

/// A class that is taken by value, and has a copy constructor, shares nothing with the call's object.
bool shares_as_constant(QualType parameter, const clang::ASTContext& context) {
  const QualType target = parameter->getPointeeType();
  return target.isNull() ? parameter.isTriviallyCopyableType(context) : target.isConstQualified();
}

}  // namespace

void Model::add_with_contents(const Operand& operand, std::vector<Operand>& all, unsigned depth) {
  constexpr unsigned deepest = 4;  // a JSON value holds values of its own type, without end
  if (operand.type.isNull() || operand.type->isReferenceType() || depth > deepest) return;
  all.push_back(operand);
  all.back().is_moved = false;
  const TypeKind model = kind(operand);
  if (model == TypeKind::tuple) {
    for (std::size_t i = 0; i < type_arguments(operand.type).size(); ++i)
      add_with_contents(component(operand, i), all, depth + 1);
  } else if ((is_container(model) || model == TypeKind::view) && model != TypeKind::packed) {
    Operand any = pointee(operand);
    any.value = code_.emit(Op::between, {any.value, code_.offset(any.value, length_of(operand))});
    add_with_contents(any, all, depth + 1);
  }
}

/// The objects that a call reads, and their elements.
std::vector<Operand> Model::inputs_of(const LibraryCall& call) {
  std::vector<Operand> inputs;
  std::vector<bool> is_taken(call.arguments.size());
  for (const Stretch& stretch : find_stretches(call, is_taken)) {
    const bool is_output = stretch.is_written && !call.has(Trait::reorders_range);
    if (!is_output && stretch.first != none) add_with_contents(stretch.any, inputs);
  }
  for (const auto& [index, argument] : llvm::enumerate(call.arguments)) {
    if (!is_taken[index] && !written_through(call, index)) add_with_contents(argument, inputs);
  }
  const bool reads_object = call.is_const() || call.has(Trait::looks_up) || call.is({"sort", "merge", "unique"});
  if (call.object && reads_object) add_with_contents(*call.object, inputs);
  return inputs;
}

/// Gives `input` to each parameter that takes it. Returns false, with no call, if it has one and none does.
bool Model::call_hook(const clang::FunctionDecl& hook, const std::optional<Operand>& input) {
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&hook);
  const bool has_this = method != nullptr && method->isImplicitObjectMemberFunction();
  std::vector<QualType> parameters;
  if (has_this) parameters.push_back(unit_.context().getLValueReferenceType(method->getFunctionObjectParameterType()));
  llvm::append_range(parameters, signature_of(hook.getType())->getParamTypes());
  const auto takes_input = [&](QualType each) {
    return input && shares_as_constant(each, unit_.context()) && same(each, input->type);
  };
  if (input && llvm::none_of(parameters, takes_input)) return false;
  code_.emit_optional(false, [&] {
    llvm::SmallVector<Operand> arguments;
    for (const QualType each : parameters)
      arguments.push_back(takes_input(each) ? *input : temporary(each.getNonReferenceType()));
    call_through(code_.emit_named(Op::function, unit_.function(hook)), *signature_of(hook.getType()),
                 has_this ? in_memory(arguments[0]).value : none, Operands(arguments).drop_front(has_this ? 1 : 0));
  });
  return true;
}

void Model::call_hooks(const LibraryCall& call) {
  const Hooks::Functions hooks = unit_.hooks().of(*call.callee);
  if (hooks.empty()) return;
  const std::vector<Operand> inputs = inputs_of(call);
  for (const clang::FunctionDecl* hook : hooks) {
    bool is_called = false;
    for (const Operand& input : inputs) is_called |= call_hook(*hook, input);
    if (!is_called) call_hook(*hook, std::nullopt);
  }
}

}  // namespace sluice::analysis
