#include "analysis/extract/definitions.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Sema/Sema.h>

#include "analysis/extract/extract.hpp"
#include "analysis/model/unit.hpp"

namespace sluice::analysis {
namespace {

using llvm::dyn_cast;
using Visit = llvm::function_ref<void(const clang::FunctionDecl&)>;

void visit_declaration(const frontend::Checker& checked, const clang::Decl* declaration, Visit visit) {
  if (const auto* granted = dyn_cast<clang::FriendDecl>(declaration)) declaration = granted->getFriendDecl();
  if (const auto* generic = llvm::dyn_cast_or_null<clang::TemplateDecl>(declaration))
    declaration = generic->getTemplatedDecl();
  if (declaration == nullptr) return;
  const frontend::Spot spot = checked.locator().spot(declaration->getLocation());
  const auto* const instance = dyn_cast<clang::CXXRecordDecl>(declaration);
  if (!spot || spot.file->is_system ||
      (instance != nullptr && clang::isTemplateInstantiation(instance->getTemplateSpecializationKind())))
    return;
  const auto* const function = dyn_cast<clang::FunctionDecl>(declaration);
  if (function != nullptr && function->doesThisDeclarationHaveABody() && !function->isImplicit() &&
      !function->isDefaulted() && !function->isConsteval())
    visit(*function);
  if (const auto* scope = dyn_cast<clang::DeclContext>(declaration)) {
    for (const clang::Decl* inner : scope->noload_decls()) visit_declaration(checked, inner, visit);
  }
}

clang::PrintingPolicy policy_for_code(const clang::ASTContext& context) {
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = 1;
  return policy;
}

std::string name_in_code(const clang::FunctionDecl& function) {
  std::string name;
  llvm::raw_string_ostream stream(name);
  function.getNameForDiagnostic(stream, policy_for_code(function.getASTContext()), /*Qualified=*/true);
  return name;
}

std::string obstacle_to_calling(const clang::FunctionDecl& function) {
  if (function.isTemplated()) return "it is a template; name its arguments, as in 'sort<int>'";
  if (llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(function))
    return "it is a constructor or a destructor";
  if (function.getParentFunctionOrMethod() != nullptr) return "it is local to another function";
  return function.isMain() ? "it is the whole program; leave out '--function', or add '--'" : "";
}

std::string work_variable_of(const frontend::Checker& checked, const clang::FunctionDecl& filter) {
  for (const clang::Stmt* statement : filter.getBody()->children()) {
    const auto* const loop = dyn_cast<clang::CXXForRangeStmt>(statement);
    if (loop == nullptr || !checked.locator().spot(loop->getForLoc()).is_inserted) continue;
    const llvm::StringRef name = loop->getLoopVariable()->getName();
    if (!name.empty() && !name.starts_with("sluice_")) return name.str();
  }
  return "element";
}

Callable describe_callable(const frontend::Checker& checked, const clang::FunctionDecl& function) {
  const auto spell = [&](clang::QualType type) {
    return type->isVoidType() ? "" : type.getCanonicalType().getAsString(policy_for_code(checked.context()));
  };
  Callable result;
  result.place = checked.place(function);
  result.key = {checked.locator().spot(function.getLocation()).file->real_path, result.place.range.begin};
  result.name = name_in_code(function);
  result.obstacle = obstacle_to_calling(function);
  const auto* const method = dyn_cast<clang::CXXMethodDecl>(&function);
  if (method != nullptr && method->isImplicitObjectMemberFunction())
    result.object = spell(method->getFunctionObjectParameterReferenceType());
  for (const clang::ParmVarDecl* each : function.parameters())
    result.parameters.push_back({each->getNameAsString(), spell(each->getType()), each->hasDefaultArg()});
  result.result = spell(function.getReturnType());
  if (const auto streams = frontend::stream_types_of(&function)) {
    result.is_filter = true;
    result.element = {work_variable_of(checked, function), spell(streams->input), false};
    result.result = spell(streams->output);
  }
  return result;
}

}  // namespace

void for_each_definition(const frontend::Checker& checked, Visit visit) {
  for (const clang::Decl* each : checked.context().getTranslationUnitDecl()->noload_decls())
    visit_declaration(checked, each, visit);
}

const clang::FunctionDecl* wanted_specialisation(const frontend::Checker& checked) {
  clang::ASTContext& context = checked.context();
  const auto* const alias =
      context.getTranslationUnitDecl()->lookup(&context.Idents.get(wanted_alias)).find_first<clang::TypeAliasDecl>();
  const auto* const type = alias != nullptr ? alias->getUnderlyingType()->getAs<clang::DecltypeType>() : nullptr;
  const auto* const address = type != nullptr ? dyn_cast<clang::UnaryOperator>(type->getUnderlyingExpr()) : nullptr;
  auto* const function =
      address != nullptr
          ? llvm::dyn_cast_or_null<clang::FunctionDecl>(address->getSubExpr()->getReferencedDeclOfCallee())
          : nullptr;
  if (function == nullptr) return nullptr;
  if (function->isImplicitlyInstantiable() && !function->hasBody())
    checked.sema().InstantiateFunctionDefinition(alias->getLocation(), function, /*Recursive=*/true);
  const clang::FunctionDecl* const definition = function->getDefinition();
  return definition != nullptr && checked.locator().is_users(definition->getLocation()) ? definition : nullptr;
}

std::vector<Callable> find_callables(const frontend::Checker& checked, llvm::StringRef name) {
  if (const clang::FunctionDecl* const wanted = wanted_specialisation(checked))
    return {describe_callable(checked, *wanted)};
  std::vector<Callable> found;
  const std::string ending = name.starts_with("::") ? name.str() : "::" + name.str();
  for_each_definition(checked, [&](const clang::FunctionDecl& function) {
    const std::string whole = "::" + name_in_code(function);
    if (name.starts_with("::") ? whole == ending : whole.ends_with(ending))
      found.push_back(describe_callable(checked, function));
  });
  return found;
}

}  // namespace sluice::analysis
