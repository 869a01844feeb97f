#include "analysis/model/hooks.hpp"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SetVector.h>

#include "analysis/model/types.hpp"
#include "frontend/clang/versions.hpp"

namespace sluice::analysis {
namespace {

/// Whether a class compares or hashes for a library's function: as a `std::hash` does, or a container's comparator.
bool is_policy(const clang::CXXRecordDecl& record, const clang::FunctionDecl& library_function) {
  if (record.isInStdNamespace()) return true;
  const auto* const member = llvm::dyn_cast<clang::CXXMethodDecl>(&library_function);
  if (member == nullptr) return false;
  const clang::QualType owner = frontend::versions::type_of(*member->getParent());
  const auto ends_its_name = [&](const char* suffix) { return class_name(owner).ends_with(suffix); };
  const auto is_it = [&](clang::QualType argument) { return argument->getAsCXXRecordDecl() == &record; };
  return llvm::any_of(std::array{"set", "map", "priority_queue"}, ends_its_name) &&
         llvm::any_of(llvm::drop_begin(type_arguments(owner)), is_it);
}

/// Whether a member works on an object that the library keeps to itself, such as its copy of an iterator or allocator.
/// Without that object's members, its indices and locks would be unknown, and correct code would seem to race.
bool needs_hidden_object(const clang::CXXMethodDecl& method) {
  const bool compares =
      llvm::is_contained({clang::OO_Less, clang::OO_Greater, clang::OO_EqualEqual}, method.getOverloadedOperator());
  return !method.isStatic() && !method.getParent()->field_empty() && !compares &&
         (!method.isConst() || method.getOverloadedOperator() == clang::OO_Call);
}

bool is_hook(const clang::FunctionDecl& function, const clang::FunctionDecl& library_function) {
  if (function.isTrivial() || llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(function)) return false;
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  if (method != nullptr && (method->isVirtual() || needs_hidden_object(*method))) return false;
  switch (function.getOverloadedOperator()) {
    case clang::OO_Call: return is_policy(*method->getParent(), library_function);
    case clang::OO_New:
    case clang::OO_Delete:
    case clang::OO_Array_New:
    case clang::OO_Array_Delete: return false;
    default: break;
  }
  const std::string name = function.getNameAsString();
  return !name.starts_with("lock") && !name.starts_with("unlock") && !name.starts_with("try_lock");
}

}  // namespace

/// The program's functions that a body calls, and the templates that it so much as names: a library that erases types
/// takes their addresses.
const Hooks::Functions& Hooks::named_in(const clang::FunctionDecl& library_function) {
  const auto [entry, is_new] = named_.try_emplace(&library_function);
  if (!is_new) return entry->second;
  const clang::FunctionDecl* definition = nullptr;
  llvm::SmallVector<const clang::Stmt*> pending{library_function.getBody(definition)};
  if (const auto* const constructor = llvm::dyn_cast_or_null<clang::CXXConstructorDecl>(definition)) {
    for (const clang::CXXCtorInitializer* each : constructor->inits()) pending.push_back(each->getInit());
  }
  while (!pending.empty()) {
    const clang::Stmt* const code = pending.pop_back_val();
    if (code == nullptr || llvm::isa<clang::UnaryExprOrTypeTraitExpr, clang::CXXNoexceptExpr>(code)) continue;
    llvm::append_range(pending, code->children());
    const clang::Decl* named = nullptr;
    if (const auto* const call = llvm::dyn_cast<clang::CallExpr>(code)) named = call->getDirectCallee();
    if (const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(code)) named = name->getDecl();
    if (const auto* const made = llvm::dyn_cast<clang::CXXConstructExpr>(code)) named = made->getConstructor();
    const auto* const function = llvm::dyn_cast_or_null<clang::FunctionDecl>(named);
    if (function == nullptr || function->isTemplated()) continue;
    const bool is_template = function->hasBody() && (function->isTemplateInstantiation() || function->isDefaulted());
    if (described_.is_users_function(*function) ? llvm::isa<clang::CallExpr>(code) : is_template)
      entry->second.push_back(function);
  }
  return entry->second;
}

Hooks::Functions Hooks::of(const clang::FunctionDecl& library_function) {
  if (!library_function.isTemplateInstantiation() || described_.is_users_function(library_function) ||
      is_in_library_namespace(library_function, "sluice"))
    return {};
  const auto [entry, is_new] = hooks_.try_emplace(&library_function);
  if (!is_new) return entry->second;
  llvm::SetVector<const clang::FunctionDecl*> reached;
  reached.insert(&library_function);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const clang::FunctionDecl& function = *reached[next];
    if (!described_.is_users_function(function)) {
      const Functions& named = named_in(function);
      reached.insert(named.begin(), named.end());
    } else if (is_hook(function, library_function)) {
      entry->second.push_back(&function);
    }
  }
  return entry->second;
}

}  // namespace sluice::analysis
