#include "analysis/extract/definitions.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/StringExtras.h>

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

TypeShape shape_of(clang::QualType type, const clang::ASTContext& context) {
  using Kind = TypeLevel::Kind;
  TypeShape shape;
  for (;;) {
    if (const clang::ConstantArrayType* const array = context.getAsConstantArrayType(type)) {
      shape.push_back({Kind::array, array->getZExtSize()});
      type = array->getElementType();
    } else if (const clang::ArrayType* const unsized = context.getAsIncompleteArrayType(type)) {
      shape.push_back({Kind::array});
      type = unsized->getElementType();
    } else if (type->isPointerType()) {
      shape.push_back({Kind::pointer});
      type = type->getPointeeType();
    } else {
      break;
    }
  }
  TypeLevel& last = shape.emplace_back();
  if (type->isFunctionType()) last.kind = Kind::function;
  if (type->isVoidType()) last = {Kind::unsigned_integer, 1, /*is_void=*/true};
  if (!type->isRealType() || type->isDependentType()) return shape;
  last = {type->isSignedIntegerOrEnumerationType() ? Kind::signed_integer : Kind::unsigned_integer,
          context.getTypeSize(type) / context.getCharWidth()};
  if (type->isBooleanType()) last.kind = Kind::boolean;
  if (type->isRealFloatingType()) last.kind = Kind::real;
  return shape;
}

Callable describe_callable(const frontend::Checker& checked, const clang::FunctionDecl& function) {
  const auto spell = [&](clang::QualType type) {
    // In C, a struct or an enum may have no name but its typedef's.
    if (checked.context().getLangOpts().CPlusPlus) type = type.getCanonicalType();
    return type->isVoidType() ? "" : type.getAsString(policy_for_code(checked.context()));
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
    result.parameters.push_back({each->getNameAsString(), spell(each->getType()), each->hasDefaultArg(),
                                 shape_of(each->getType(), checked.context())});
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
  if (!context.getLangOpts().CPlusPlus) return nullptr;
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

std::optional<GlobalName> find_global(const frontend::Checker& checked, llvm::StringRef name) {
  clang::ASTContext& context = checked.context();
  const clang::Decl* found = context.getTranslationUnitDecl();
  for (const llvm::StringRef part : llvm::split(name.ltrim(':'), "::")) {
    const auto* const scope = dyn_cast<clang::DeclContext>(found);
    if (scope == nullptr) return std::nullopt;
    found = nullptr;
    // C++ can look a name up in any scope. For C, Clang keeps no such tables.
    if (context.getLangOpts().CPlusPlus) {
      for (const clang::NamedDecl* each : scope->lookup(&context.Idents.get(part))) found = each->getUnderlyingDecl();
    } else {
      for (const clang::Decl* each : scope->decls()) {
        if (llvm::isa<clang::ValueDecl>(each) && llvm::cast<clang::ValueDecl>(each)->getName() == part) found = each;
      }
    }
    if (found == nullptr) return std::nullopt;
  }
  if (const auto* const function = dyn_cast<clang::FunctionDecl>(found))
    return GlobalName{.name = name.str(), .shape = {}, .is_defined = true, .is_generator = function->param_empty()};
  const auto* const variable = dyn_cast<clang::VarDecl>(found);
  if (variable == nullptr) return std::nullopt;
  std::string whole;
  llvm::raw_string_ostream stream(whole);
  variable->printQualifiedName(stream, policy_for_code(context));
  return GlobalName{whole, shape_of(variable->getMostRecentDecl()->getType(), context),
                    variable->hasDefinition() != clang::VarDecl::DeclarationOnly,
                    variable->getTLSKind() != clang::VarDecl::TLS_None};
}

}  // namespace sluice::analysis
