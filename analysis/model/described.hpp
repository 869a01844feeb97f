// Finds what model files and `SLUICE_MODEL` say of a declaration.
#pragma once

#include <clang/AST/DeclCXX.h>
#include <llvm/ADT/DenseMap.h>

#include <map>

#include "analysis/library/descriptions.hpp"
#include "frontend/clang/session.hpp"

namespace sluice::analysis {

class Described {
 public:
  Described(const frontend::Locator& locator, const library::Descriptions& descriptions)
      : locator_(locator), descriptions_(descriptions) {}

  /// The described library that a declaration belongs to, however its header was found. Null if there is none.
  const library::Description* library_of(const clang::Decl& declaration);
  /// Whether the program's own files declare it.
  bool is_users(const clang::Decl& declaration);
  /// A function goes by its definition, if it has one.
  bool is_users_function(const clang::FunctionDecl& function);
  /// Whether `SLUICE_MODEL` stands on a function or on its class, so that a call does not depend on its body.
  static bool is_annotated(const clang::FunctionDecl& function);

  std::optional<library::ClassModel> class_model(const clang::CXXRecordDecl& record);
  /// `object` is the type that a member is called on, which may derive from the member's class.
  llvm::ArrayRef<library::Effect> effects_of(const clang::FunctionDecl& function, clang::QualType object = {});
  bool is_input(const clang::FieldDecl& pointer);

 private:
  std::optional<library::ClassModel> find_class_model(const clang::CXXRecordDecl& record);
  std::vector<library::Effect> find_effects(const clang::FunctionDecl& function, clang::QualType object);
  void report(const clang::NamedDecl& declaration, llvm::Error error) const;

  const frontend::Locator& locator_;
  const library::Descriptions& descriptions_;
  llvm::DenseMap<const clang::Decl*, const library::Description*> libraries_;
  llvm::DenseMap<const clang::Decl*, std::optional<library::ClassModel>> classes_;
  std::map<std::pair<const clang::Decl*, llvm::StringRef>, std::vector<library::Effect>> effects_;
};

}  // namespace sluice::analysis
