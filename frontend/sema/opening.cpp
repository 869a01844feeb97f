// Whether a filter's body can move to a twin beside it, and a call can go there, with no change of meaning.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frontend/sema/deduction.hpp"

namespace sluice::frontend {
namespace {

/// The twin's body is a template, and each instantiation would have statics of its own.
bool bears_instantiation(const clang::Stmt* statement) {
  if (statement == nullptr) return true;
  const auto is_repeatable = [](const clang::Decl* declaration) {
    const auto* const variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (variable == nullptr) return !llvm::isa<clang::RecordDecl, clang::FunctionDecl>(declaration);
    return variable->hasLocalStorage() && !variable->getType()->isVariablyModifiedType();
  };
  const auto* const declarations = llvm::dyn_cast<clang::DeclStmt>(statement);
  return (declarations == nullptr || llvm::all_of(declarations->decls(), is_repeatable)) &&
         llvm::all_of(statement->children(), bears_instantiation);
}

bool has_destructors(const clang::Stmt* statement) {
  if (statement == nullptr) return false;
  const auto needs_one = [](const clang::Decl* declaration) {
    const auto* const variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    return variable != nullptr &&
           (variable->getType()->isDependentType() ||
            variable->getType().getNonReferenceType().isDestructedType() != clang::QualType::DK_none);
  };
  const auto* const declarations = llvm::dyn_cast<clang::DeclStmt>(statement);
  return (declarations != nullptr && llvm::any_of(declarations->decls(), needs_one)) ||
         llvm::any_of(statement->children(), has_destructors);
}

/// The twin would not be a friend.
bool is_friend(const clang::FunctionDecl& function) {
  const auto says_friend = [](const clang::Decl* each) { return each->getFriendObjectKind() != clang::Decl::FOK_None; };
  const auto has_friend = [&](const auto* each) { return llvm::any_of(each->redecls(), says_friend); };
  const clang::FunctionTemplateDecl* const generic = function.getDescribedFunctionTemplate();
  return has_friend(&function) ||
         (generic != nullptr && (has_friend(generic) || llvm::any_of(generic->specializations(), has_friend)));
}

/// Whether the definition says all that there is to say about the filter, and nothing that is for it alone.
bool can_have_twin(const clang::FunctionDecl& filter) {
  const auto is_ours = [](const clang::Attr* each) { return llvm::isa<clang::AnnotateAttr, clang::UnusedAttr>(each); };
  const auto adds_something = [&](const clang::FunctionDecl* declaration) {
    const auto gives_default = [](const clang::ParmVarDecl* each) {
      return each->hasDefaultArg() && !each->hasInheritedDefaultArg();
    };
    return !llvm::all_of(declaration->attrs(), is_ours) ||
           (declaration != &filter && llvm::any_of(declaration->parameters(), gives_default));
  };
  if (filter.getIdentifier() == nullptr || filter.getQualifierLoc() || filter.isExternC() ||
      filter.getStorageClass() == clang::SC_Extern || llvm::any_of(filter.redecls(), adds_something) ||
      (filter.isTemplated() && !filter.isFirstDecl()) ||
      filter.getTemplateSpecializationKind() == clang::TSK_ExplicitSpecialization || is_friend(filter))
    return false;
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&filter);
  if (method != nullptr &&
      (method->isVirtual() || method->getRefQualifier() != clang::RQ_None ||
       method->getParent()->isLocalClass() != nullptr || method->getParent()->hasAnyDependentBases()))
    return false;
  return bears_instantiation(filter.getBody());
}

std::optional<std::string> own_template_arguments(const clang::FunctionDecl& filter) {
  const clang::FunctionTemplateDecl* const generic = filter.getDescribedFunctionTemplate();
  if (generic == nullptr) return "";
  std::vector<std::string> arguments;
  for (const clang::NamedDecl* parameter : *generic->getTemplateParameters()) {
    if (parameter->isImplicit()) continue;  // from an `auto` parameter, and deduced again
    if (parameter->getIdentifier() == nullptr || (!arguments.empty() && arguments.back().ends_with("...")))
      return std::nullopt;
    arguments.push_back(parameter->getNameAsString() + (parameter->isParameterPack() ? "..." : ""));
  }
  return fmt::format("<{}>", fmt::join(arguments, ", "));
}

/// The twin's type is deduced, so its body must have been compiled by then. Within a class, only member functions
/// are compiled behind it.
bool is_compiled_before(const clang::FunctionDecl& filter, clang::SourceLocation call) {
  const clang::SourceManager& sources = filter.getASTContext().getSourceManager();
  if (!sources.isBeforeInTranslationUnit(filter.getEndLoc(), call)) return false;
  const clang::DeclContext* outermost = &filter;
  while (outermost->getParent()->isRecord()) outermost = outermost->getParent();
  if (sources.isBeforeInTranslationUnit(llvm::cast<clang::Decl>(outermost)->getEndLoc(), call)) return true;
  return llvm::any_of(filter.getParent()->decls(), [&](const clang::Decl* member) {
    const clang::FunctionDecl* const function = member->getAsFunction();
    const clang::Stmt* const body = function != nullptr ? function->getBody() : nullptr;
    return body != nullptr && sources.isPointWithin(call, body->getBeginLoc(), body->getEndLoc());
  });
}

/// How to reach a function's namespace from anywhere, unless a part of the way has no name.
std::optional<std::string> scope_of(const clang::NamedDecl& function) {
  if (!function.getDeclContext()->isFileContext() || function.isInAnonymousNamespace()) return std::nullopt;
  std::string scope = "::";
  llvm::raw_string_ostream stream(scope);
  function.printNestedNameSpecifier(stream);
  return scope;
}

struct CalledName {
  clang::SourceLocation location;
  std::string scope;
};

/// Where a call names its filter, if the twin's name can take that place.
CalledName name_in(const clang::CallExpr& call) {
  const clang::Expr* const callee = call.getCallee()->IgnoreParenImpCasts();
  const auto is_direct = [](const clang::NamedDecl* found) { return !llvm::isa<clang::UsingShadowDecl>(found); };
  if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(callee)) {
    if (is_direct(name->getFoundDecl())) return {name->getLocation(), ""};
    const std::optional<std::string> scope = scope_of(*name->getDecl());
    if (scope && !name->hasQualifier()) return {name->getLocation(), *scope};
  }
  const auto* const member = llvm::dyn_cast<clang::MemberExpr>(callee);
  if (member != nullptr && is_direct(member->getFoundDecl().getDecl())) return {member->getMemberLoc(), ""};
  return {};
}

std::optional<OpenableCall> open_generic(const Checker& checker, const clang::FunctionDecl& body,
                                         const WrittenFilter& written) {
  const clang::FunctionDecl* const pattern = body.getTemplateInstantiationPattern();
  const clang::Stmt* const text = (pattern != nullptr ? *pattern : body).getBody();
  // Each instantiation would push a lambda type of its own.
  const std::optional<StreamTypes> types = checker.types_of(body);
  const bool pushes_lambda =
      types && checker.spell(types->output.getCanonicalType()).find("(lambda") != std::string::npos;
  if (!bears_instantiation(text) || (written.syntax().deduces_output && pushes_lambda)) return std::nullopt;
  const auto file = static_cast<std::size_t>(written.file - checker.unit().files.data());
  return OpenableCall{{}, file, written.id, {}, has_destructors(text), /*needs_twin=*/false, ""};
}

}  // namespace

std::optional<OpenableCall> find_opening(const Checker& checker, const clang::CallExpr& call,
                                         const clang::FunctionDecl& body) {
  const std::optional<WrittenFilter> written = written_filter(checker, body);
  if (written && written->syntax().is_remote) return std::nullopt;  // inlined, it could not leave its rank
  if (written && written->syntax().is_generic()) return open_generic(checker, body, *written);
  const clang::FunctionDecl& callee = *call.getDirectCallee();
  if (callee.getTemplateSpecializationKind() == clang::TSK_ExplicitSpecialization) return std::nullopt;
  const clang::FunctionDecl* const pattern = callee.getTemplateInstantiationPattern();
  const clang::FunctionDecl* const filter = (pattern != nullptr ? pattern : &callee)->getDefinition();
  const auto [name, scope] = name_in(call);
  if (filter == nullptr || !filter->hasBody() || name.isInvalid() || name.isMacroID() || !can_have_twin(*filter) ||
      !is_compiled_before(*filter, name))
    return std::nullopt;

  const clang::Decl* const generic = filter->getDescribedFunctionTemplate();
  const bool has_template_head = generic != nullptr && generic->getBeginLoc().isValid();  // `auto` needs none
  const clang::SourceLocation first_token = (has_template_head ? generic : filter)->getBeginLoc();
  const Spot head = checker.locator().spot(first_token);
  const Spot defined = checker.locator().spot(filter->getLocation());
  const std::optional<FilterId> id = defined ? defined.file->syntax.filter_named_at(defined.offset) : std::nullopt;
  const std::optional<std::string> arguments = own_template_arguments(*filter);
  if (!id || !arguments || !head || first_token.isMacroID() || filter->getLocation().isMacroID()) return std::nullopt;

  const bool needs_static = !filter->isTemplated() && !filter->isCXXClassMember() && !filter->isInlineSpecified() &&
                            filter->getStorageClass() != clang::SC_Static;
  return OpenableCall{checker.locator().place(name).range,
                      static_cast<std::size_t>(defined.file - checker.unit().files.data()),
                      *id,
                      {head.offset, *arguments, needs_static},
                      has_destructors(filter->getBody()),
                      /*needs_twin=*/true,
                      scope};
}

}  // namespace sluice::frontend
