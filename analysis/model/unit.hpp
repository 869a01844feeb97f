// What the functions of one translation unit share while they are extracted: names, sites, and the work left.
#pragma once

#include <clang/AST/Mangle.h>
#include <llvm/ADT/DenseSet.h>

#include <deque>
#include <functional>

#include "analysis/ir/outline.hpp"
#include "analysis/model/hooks.hpp"
#include "analysis/model/types.hpp"
#include "frontend/sema/checker.hpp"

namespace sluice::frontend {
struct WrittenFilter;
}  // namespace sluice::frontend

namespace sluice::analysis {

class Builder;

/// The translation of bodies builds on the models, so analysis/extract/ supplies it in a subclass.
class UnitExtractor {
 public:
  UnitExtractor(const frontend::Checker& checker, const library::Descriptions& libraries, Outlines& outlines);
  virtual ~UnitExtractor() = default;

  Module run();

  const frontend::Checker& checker() const { return checker_; }
  clang::ASTContext& context() const { return checker_.context(); }
  Described& described() { return described_; }
  Types& types() { return types_; }
  Hooks& hooks() { return hooks_; }
  Names& names() { return module_.names; }

  /// Whether a call is of the program's own code, and not of a library's or of a model.
  bool is_own(const clang::FunctionDecl& function);

  /// Whether a library's function is known to use a `thread_local`, by its name or by its body in a header.
  bool uses_thread_locals(const clang::FunctionDecl& library_function);

  // Each of these names something, and sees to it that it is extracted.
  NameId function(const clang::FunctionDecl& function);
  NameId global(const clang::VarDecl& variable);
  NameId virtual_table(const clang::CXXRecordDecl& record);
  /// A global that the program does not declare.
  NameId hidden_global(const std::string& name, bool is_safe);
  /// A function of type `signature` that calls a `callable`, which is stored at its first argument if `is_stored`.
  NameId adapter(clang::QualType callable, const clang::FunctionProtoType& signature, bool is_stored);
  /// What a pointer to a virtual member points to: a function that makes the virtual call.
  NameId virtual_thunk(const clang::CXXMethodDecl& method);

  NameId symbol(const clang::NamedDecl& declaration);
  /// None for a member that has no step of its own.
  NameId step(const clang::FieldDecl& field);
  /// Whether its union has a wider member.
  bool is_narrow_union_member(const clang::FieldDecl& field);
  NameId type_name(clang::QualType type);

  SiteId site(clang::SourceRange range);
  SiteId site(const frontend::UnitFile& file, frontend::Range range);
  bool allows_race(const clang::Decl& declaration);
  void allow_race(SiteId site);
  /// Returns the record of how an access is written, or null if it has no place.
  AccessForm* form_at(SiteId site);
  FileOutline& outline_of(const frontend::UnitFile& file) { return *file_of(file).outline; }

 private:
  struct KnownFile {
    FileId id = none;
    std::vector<frontend::Range> permits;
    FileOutline* outline = nullptr;
  };

  /// Returns false if Clang has no CFG for it.
  virtual bool translate_body(const clang::FunctionDecl& definition, Builder& builder) = 0;
  virtual void translate_initialiser(const clang::VarDecl& variable, Builder& builder) = 0;
  virtual void record_outline(const clang::FunctionDecl& definition) = 0;

  KnownFile& file_of(const frontend::UnitFile& file);
  void find_definitions(const clang::DeclContext& scope);
  void extract_function(const clang::FunctionDecl& declaration);
  void name_generic_filter(const clang::FunctionDecl& header, const frontend::WrittenFilter& written, Function& result);
  void extract_initialiser(const clang::VarDecl& variable);
  std::string private_name(llvm::StringRef name);

  const frontend::Checker& checker_;
  Outlines& outlines_;
  Described described_;
  Types types_;
  Hooks hooks_;
  clang::ASTNameGenerator mangler_;
  Module module_;
  std::deque<std::function<void()>> pending_;
  std::map<const frontend::UnitFile*, KnownFile> files_;
  std::vector<FileOutline*> outlines_by_file_;
  llvm::DenseMap<const clang::Decl*, NameId> symbols_;
  llvm::DenseMap<const clang::Decl*, NameId> steps_;
  llvm::DenseMap<const clang::RecordDecl*, std::uint64_t> union_widths_;  // in bits
  llvm::DenseMap<const clang::Type*, NameId> type_names_;
  llvm::DenseMap<const clang::FunctionDecl*, bool> thread_local_users_;
  llvm::DenseSet<NameId> requested_;
  unsigned private_names_ = 0;
};

/// As messages show it.
std::string display_name(const clang::FunctionDecl& function);

}  // namespace sluice::analysis
