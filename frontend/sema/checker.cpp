#include "frontend/sema/checker.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Sema/Sema.h>

#include "frontend/clang/versions.hpp"

namespace sluice::frontend {
namespace {

bool is_in_namespace(const clang::Decl& declaration, llvm::StringRef name) {
  const auto* const space = llvm::dyn_cast<clang::NamespaceDecl>(declaration.getDeclContext());
  return space != nullptr && space->getQualifiedNameAsString() == name;
}

bool is_named(const clang::NamedDecl* declaration, llvm::StringRef space, llvm::StringRef name) {
  return declaration != nullptr && declaration->getIdentifier() != nullptr && declaration->getName() == name &&
         is_in_namespace(*declaration, space);
}

template <class Declaration>
Declaration* find_in(clang::ASTContext& context, const clang::DeclContext& scope, llvm::StringRef name) {
  return scope.lookup(&context.Idents.get(name)).find_first<Declaration>();
}

}  // namespace

std::optional<StreamTypes> stream_types_of(const clang::FunctionDecl* function) {
  if (function == nullptr) return std::nullopt;
  const auto* const alias = versions::as_template_id(function->getDeclaredReturnType());
  if (alias == nullptr || !is_named(alias->getTemplateName().getAsTemplateDecl(), "sluice::view", "Filter")) {
    return std::nullopt;
  }
  const auto arguments = alias->template_arguments();
  const auto is_type = [](const clang::TemplateArgument& each) {
    return each.getKind() == clang::TemplateArgument::Type;
  };
  if (arguments.size() != 2 || !llvm::all_of(arguments, is_type)) return std::nullopt;
  // How a template computes its stream types is of no interest to its user.
  const auto type_of = [&](const clang::TemplateArgument& argument) {
    const clang::QualType type = argument.getAsType();
    return (function->isTemplateInstantiation() ? type.getCanonicalType() : type).getUnqualifiedType();
  };
  return StreamTypes{type_of(arguments[0]), type_of(arguments[1])};
}

clang::QualType fallback_of(clang::QualType input) {
  const auto* const record =
      llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(input->getAsCXXRecordDecl());
  return is_named(record, "sluice::detail", "ConvertibleTo") ? record->getTemplateArgs()[0].getAsType()
                                                             : clang::QualType();
}

bool is_deduced(clang::QualType type) {
  return is_named(type->getAsCXXRecordDecl(), "sluice::detail", "Deduced") || !fallback_of(type).isNull();
}

bool StreamTypes::is_deduced() const { return frontend::is_deduced(input) || frontend::is_deduced(output); }

bool is_deduced(const clang::FunctionDecl& function) {
  const std::optional<StreamTypes> types = stream_types_of(&function);
  return types && types->is_deduced();
}

Checker::Checker(clang::Sema& sema, Locator& locator, Translator& translator)
    : sema_(sema), locator_(locator), translator_(translator) {}

clang::ASTContext& Checker::context() const { return sema_.getASTContext(); }

std::optional<StreamTypes> Checker::types_of(const clang::FunctionDecl& function) const {
  const auto* const deduced = deduced_bodies.find(&function);
  return deduced != deduced_bodies.end() ? deduced->second.types : stream_types_of(&function);
}

const clang::FunctionDecl& Checker::body_of(const clang::CallExpr& call, const clang::FunctionDecl* caller) const {
  const clang::FunctionDecl* const deduced = deduced_calls.lookup({&call, caller});
  return deduced != nullptr ? *deduced : *call.getDirectCallee();
}

Diagnostic& Checker::add_instantiation_note(Diagnostic& diagnostic) const {
  if (function_ == nullptr || !function_->isTemplateInstantiation() || deduced_bodies.contains(function_))
    return diagnostic;
  const Place origin = locator_.place(function_->getPointOfInstantiation());
  if (origin.file == nullptr) return diagnostic;
  std::string name;
  llvm::raw_string_ostream out(name);
  function_->getNameForDiagnostic(out, context().getPrintingPolicy(), /*Qualified=*/true);
  return diagnostic.note(origin, message::note_instantiated, in_users_words(locator_.with_users_columns(name)));
}

std::optional<Marked> Checker::as_marked(const clang::Stmt* statement) const {
  const auto* const compound = llvm::dyn_cast_or_null<clang::CompoundStmt>(statement);
  const auto* const call =
      compound != nullptr ? llvm::dyn_cast_or_null<clang::CallExpr>(compound->body_front()) : nullptr;
  if (call == nullptr || !is_named(call->getDirectCallee(), "sluice::view", "mark")) return std::nullopt;
  const Spot spot = locator_.spot(call->getBeginLoc());
  if (!spot.is_inserted) return std::nullopt;
  const auto argument = [&](unsigned index) {
    return static_cast<unsigned>(call->getArg(index)->EvaluateKnownConstInt(context()).getZExtValue());
  };
  return Marked{static_cast<Mark>(argument(0)), argument(1), spot.file, compound};
}

std::string Checker::spell(clang::QualType type) const {
  return in_users_words(locator_.with_users_columns(type.getAsString(context().getPrintingPolicy())));
}

bool Checker::same(clang::QualType left, clang::QualType right) const {
  return context().hasSameUnqualifiedType(left, right);
}

bool Checker::connects(clang::QualType from, clang::QualType to) {
  if (from->isVoidType() || to->isVoidType()) return false;
  // A reference has had its error where the filter was declared.
  from = from.getNonReferenceType();
  to = to.getNonReferenceType();
  return same(from, to) || instantiates("connects", {from, to});
}

bool Checker::is_complete(clang::QualType type) const {
  const clang::SourceManager& sources = context().getSourceManager();
  return sema_.isCompleteType(sources.getLocForEndOfFile(sources.getMainFileID()), type);
}

clang::QualType Checker::teleported_type(clang::QualType type) {
  const auto* const record = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (!is_named(record, "sluice", "teleport")) return {};
  return record->getTemplateArgs()[0].getAsType().getUnqualifiedType();
}

std::vector<clang::QualType> Checker::alternatives_of(clang::QualType type) {
  const auto* const record = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  std::vector<clang::QualType> alternatives;
  if (record == nullptr || !record->isInStdNamespace() || record->getName() != "variant") return alternatives;
  for (const clang::TemplateArgument& each : record->getTemplateArgs()[0].pack_elements())
    alternatives.push_back(each.getAsType());
  return alternatives;
}

clang::QualType Checker::tuple_of(const std::vector<clang::QualType>& types) const {
  auto* const tuple = find_in<clang::ClassTemplateDecl>(context(), *sema_.getStdNamespace(), "tuple");
  const clang::SourceLocation location = tuple->getLocation();
  clang::TemplateArgumentListInfo arguments(location, location);
  for (const clang::QualType type : types)
    arguments.addArgument(sema_.getTrivialTemplateArgumentLoc(type, {}, location));
  return versions::instantiate_type(sema_, tuple, arguments).getCanonicalType();
}

std::optional<Serialiser> Checker::serialiser_of(clang::QualType type) {
  const clang::FunctionDecl* const probe = instantiate("serialises", {type});
  if (probe == nullptr) return std::nullopt;
  std::vector<const clang::FunctionDecl*> functions;
  for (const clang::Stmt* statement : probe->getBody()->children()) {
    const auto* const call =
        llvm::dyn_cast<clang::CallExpr>(llvm::cast<clang::Expr>(statement)->IgnoreUnlessSpelledInSource());
    const clang::FunctionDecl* const callee = call != nullptr ? call->getDirectCallee() : nullptr;
    if (callee == nullptr || !llvm::isa<clang::CXXMethodDecl>(callee) || callee->isOverloadedOperator() ||
        callee->getNumParams() == 0)
      return std::nullopt;
    functions.push_back(callee);
  }
  return Serialiser{functions[0], functions[1]};
}

const clang::FunctionDecl* Checker::lookup_of(clang::QualType type) {
  const clang::FunctionDecl* const probe = instantiate("looks_up", {type});
  if (probe == nullptr) return nullptr;
  const clang::Expr* const statement = llvm::cast<clang::Expr>(*probe->getBody()->child_begin())->IgnoreParenCasts();
  return llvm::cast<clang::CallExpr>(statement->IgnoreImplicit())->getDirectCallee();
}

/// Traits are not enough: a `vector<unique_ptr<T>>` claims to be copyable until the copy is instantiated.
const clang::FunctionDecl* Checker::instantiate(const char* probe, const std::vector<clang::QualType>& types) {
  std::vector<void*> key;
  llvm::SmallVector<clang::TemplateArgument> arguments;
  for (const clang::QualType type : types) {
    const clang::QualType canonical = type.getCanonicalType().getUnqualifiedType();
    key.push_back(canonical.getAsOpaquePtr());
    arguments.emplace_back(canonical);
  }
  const auto [answer, is_new] = answers_.try_emplace({probe, key}, nullptr);
  if (!is_new) return answer->second;

  clang::ASTContext& ast = context();
  const auto* const sluice = find_in<clang::NamespaceDecl>(ast, *ast.getTranslationUnitDecl(), "sluice");
  auto* const pattern =
      find_in<clang::FunctionTemplateDecl>(ast, *find_in<clang::NamespaceDecl>(ast, *sluice, "view"), probe);
  clang::FunctionDecl* function = nullptr;
  const bool is_clean = translator_.succeeds_quietly([&] {
    const clang::SourceLocation location = pattern->getLocation();
    function = sema_.InstantiateFunctionDeclaration(pattern, clang::TemplateArgumentList::CreateCopy(ast, arguments),
                                                    location);
    if (function != nullptr) sema_.InstantiateFunctionDefinition(location, function, /*Recursive=*/true);
  });
  return answer->second = is_clean ? function : nullptr;
}

}  // namespace sluice::frontend
