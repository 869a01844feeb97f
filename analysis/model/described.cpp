#include "analysis/model/described.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>

#include "analysis/model/types.hpp"
#include "frontend/basic/messages.hpp"
#include "frontend/clang/versions.hpp"

namespace sluice::analysis {
namespace {

using library::Description;
using library::Effect;

/// The text of a declaration's `SLUICE_MODEL`.
std::optional<llvm::StringRef> annotation_of(const clang::Decl& declaration) {
  for (const auto* each : declaration.getMostRecentDecl()->specific_attrs<clang::AnnotateAttr>()) {
    if (llvm::StringRef text = each->getAnnotation(); text.consume_front("sluice model 1: ")) return text;
  }
  return std::nullopt;
}

bool has_operand(const clang::FunctionDecl& function, const Effect& effect) {
  if (effect.operand == Effect::object) return llvm::isa<clang::CXXMethodDecl>(function);
  return effect.operand == Effect::result || effect.operand < function.getNumParams() || function.isVariadic();
}

std::string path_of(const clang::Decl& declaration) {
  const clang::SourceManager& sources = declaration.getASTContext().getSourceManager();
  return '/' + sources.getFilename(sources.getFileLoc(declaration.getLocation())).str();
}

}  // namespace

const Description* Described::library_of(const clang::Decl& declaration) {
  const auto [entry, is_new] = libraries_.try_emplace(&declaration);
  if (!is_new) return entry->second;
  const llvm::StringRef space = library_namespace(declaration);
  // What a source adds to a library's namespace, such as a specialisation, is the program's own.
  const frontend::Spot spot = locator_.spot(declaration.getLocation());
  if (space == "std" || (spot && (spot.file->is_sluice || spot.file == locator_.unit().files.data()))) return nullptr;
  const auto found = llvm::find_if(descriptions_, [&](const Description& each) {
    return (each.namespaces.is_empty() || each.namespaces.matches(space)) &&
           (each.headers.is_empty() || each.headers.matches(path_of(declaration)));
  });
  return entry->second = found != descriptions_.end() ? &*found : nullptr;
}

bool Described::is_users_function(const clang::FunctionDecl& function) {
  const clang::FunctionDecl* const definition = function.getDefinition();
  return function.getBuiltinID() == 0 && is_users(definition != nullptr ? *definition : *function.getFirstDecl());
}

bool Described::is_users(const clang::Decl& declaration) {
  return locator_.is_users(declaration.getLocation()) && library_of(declaration) == nullptr;
}

bool Described::is_annotated(const clang::FunctionDecl& function) {
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  return annotation_of(function) || (method != nullptr && annotation_of(*method->getParent()));
}

void Described::report(const clang::NamedDecl& declaration, llvm::Error error) const {
  locator_.unit().diagnostics.error(locator_.place(declaration.getLocation()), frontend::message::bad_model,
                                    declaration.getNameAsString(), llvm::toString(std::move(error)));
}

std::optional<library::ClassModel> Described::class_model(const clang::CXXRecordDecl& record) {
  const auto [entry, is_new] = classes_.try_emplace(&record);
  if (is_new) entry->second = find_class_model(record);
  return entry->second;
}

std::optional<library::ClassModel> Described::find_class_model(const clang::CXXRecordDecl& record) {
  if (const std::optional<llvm::StringRef> text = annotation_of(record)) {
    llvm::Expected<library::ClassModel> model = library::parse_class_model(*text);
    if (model) return *model;
    report(record, model.takeError());
  }
  const Description* const owner = library_of(record);
  if (owner == nullptr) return std::nullopt;
  const clang::QualType type = frontend::versions::type_of(record);
  const std::vector<clang::QualType> arguments = type_arguments(type);
  const std::string name = class_name(type).str();
  const std::string instance = arguments.empty() ? name : fmt::format("{}<{}>", name, class_name(arguments[0]).str());
  for (const auto& [names, model] : owner->classes) {
    if (names.matches(name) || names.matches(instance)) return model;
  }
  return std::nullopt;
}

llvm::ArrayRef<Effect> Described::effects_of(const clang::FunctionDecl& function, clang::QualType object) {
  const auto [entry, is_new] = effects_.try_emplace({&function, class_name(object)});
  if (is_new) entry->second = find_effects(function, object);
  return entry->second;
}

std::vector<Effect> Described::find_effects(const clang::FunctionDecl& function, clang::QualType object) {
  if (const std::optional<llvm::StringRef> text = annotation_of(function)) {
    llvm::Expected<std::vector<Effect>> effects = library::parse_effects(*text);
    if (!effects) {
      report(function, effects.takeError());
    } else if (llvm::all_of(*effects, [&](const Effect& each) { return has_operand(function, each); })) {
      return *effects;
    } else {
      report(function, llvm::createStringError("names an operand that the function does not have"));
    }
  }
  const Description* const owner = library_of(function);
  if (owner == nullptr) return {};
  const std::string name = function.getNameAsString();
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  const std::string declared = method != nullptr ? method->getParent()->getNameAsString() + "::" + name : name;
  const std::string called = object.isNull() ? declared : class_name(object).str() + "::" + name;
  for (const auto& [names, effects] : owner->functions) {
    if (names.matches(declared) || names.matches(called)) {
      // A pattern may fit overloads that lack an operand.
      std::vector<Effect> fitting;
      llvm::copy_if(effects, std::back_inserter(fitting),
                    [&](const Effect& each) { return has_operand(function, each); });
      return fitting;
    }
  }
  return {};
}

bool Described::is_input(const clang::FieldDecl& pointer) {
  const Description* const owner = library_of(pointer);
  const clang::QualType record = frontend::versions::type_of(*pointer.getParent());
  return owner != nullptr && owner->input_members.matches(class_name(record).str() + "::" + pointer.getNameAsString());
}

}  // namespace sluice::analysis
