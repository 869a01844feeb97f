// Finds the records that elements hold, so that generated code can weigh them by their members (detail/weight.hpp).
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

#include "frontend/clang/versions.hpp"
#include "frontend/sema/checker.hpp"

namespace sluice::frontend {
namespace {

/// Adds the members of a record and its bases. Returns false unless code outside the record can name each of them.
bool add_members(const clang::CXXRecordDecl& record, std::vector<const clang::FieldDecl*>& members) {
  bool is_open = !record.isUnion();
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    const clang::CXXRecordDecl& inherited = *base.getType()->getAsCXXRecordDecl();
    is_open &=
        inherited.isEmpty() || (add_members(inherited, members) && base.getAccessSpecifier() == clang::AS_public);
  }
  for (const clang::FieldDecl* field : record.fields()) {
    if (field->isBitField()) continue;
    is_open &= field->getAccess() == clang::AS_public && field->getIdentifier() != nullptr && !field->isDeprecated() &&
               !field->getType()->isReferenceType();
    members.push_back(field);
  }
  return is_open;
}

const clang::CXXRecordDecl* record_in(clang::QualType type) {
  return type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
}

/// Whether a type names a class that is defined only after `place`, if at all, as a pimpl does. Asking for the size of
/// a template that holds one could be an error.
bool names_incomplete(clang::QualType type, clang::SourceLocation place) {
  const clang::CXXRecordDecl* const record = record_in(type);
  if (record == nullptr) return false;
  if (!llvm::isa<clang::ClassTemplateSpecializationDecl>(record)) {
    const clang::CXXRecordDecl* const definition = record->getDefinition();
    return definition == nullptr ||
           record->getASTContext().getSourceManager().isBeforeInTranslationUnit(place, definition->getLocation());
  }
  bool is_found = false;
  for_each_argument(*record,
                    [&](clang::QualType argument) { is_found = is_found || names_incomplete(argument, place); });
  return is_found;
}

clang::SourceLocation end_of(const clang::CXXRecordDecl& record) {
  const auto* const instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&record);
  const bool is_instantiated = instance != nullptr && instance->getPointOfInstantiation().isValid();
  return is_instantiated ? instance->getPointOfInstantiation() : record.getEndLoc();
}

}  // namespace

void for_each_argument(const clang::CXXRecordDecl& record, llvm::function_ref<void(clang::QualType)> visit) {
  const auto* const instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&record);
  if (instance == nullptr) return;
  for (const clang::TemplateArgument& argument : instance->getTemplateArgs().asArray()) {
    const bool is_pack = argument.getKind() == clang::TemplateArgument::Pack;
    for (const clang::TemplateArgument& each : is_pack ? argument.pack_elements() : llvm::ArrayRef(argument)) {
      if (each.getKind() == clang::TemplateArgument::Type) visit(each.getAsType());
    }
  }
}

void note_element(Checker& checker, clang::QualType type) {
  const clang::CXXRecordDecl* const declared = record_in(type);
  if (type->isDependentType() || declared == nullptr || !checker.noted_records.insert(declared).second) return;
  // The standard containers and wrappers show what they hold in their template arguments.
  for_each_argument(*declared, [&](clang::QualType argument) { note_element(checker, argument); });
  const clang::CXXRecordDecl* const record = declared->getDefinition();
  if (record == nullptr || record->isInvalidDecl() || record->isInStdNamespace() || record->getIdentifier() == nullptr)
    return;

  std::vector<const clang::FieldDecl*> members;
  bool is_open = add_members(*record, members);
  std::set<std::string> names;
  for (const clang::FieldDecl* member : members) {
    const bool hides_another = !names.insert(member->getNameAsString()).second;
    is_open = is_open && !hides_another && !names_incomplete(member->getType(), end_of(*record));
  }
  if (!is_open) names.clear();
  const auto size = checker.context().getTypeSizeInChars(versions::type_of(*record)).getQuantity();
  const auto [known, is_new] = checker.unit().element_records.try_emplace({record->getName().str(), size}, names);
  if (!is_new && known->second != names) known->second.clear();
  for (const clang::FieldDecl* member : is_open ? members : decltype(members)())
    note_element(checker, member->getType());
}

}  // namespace sluice::frontend
