// Finds the records that elements hold, so that generated code can weigh them by their members (detail/weight.hpp).
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>

#include "frontend/clang/checker.hpp"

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

/// The standard containers and wrappers show what they hold in their template arguments.
void note_arguments(Checker& checker, llvm::ArrayRef<clang::TemplateArgument> arguments) {
  for (const clang::TemplateArgument& argument : arguments) {
    if (argument.getKind() == clang::TemplateArgument::Type) note_element(checker, argument.getAsType());
    if (argument.getKind() == clang::TemplateArgument::Pack) note_arguments(checker, argument.pack_elements());
  }
}

}  // namespace

void note_element(Checker& checker, clang::QualType type) {
  const clang::CXXRecordDecl* const declared = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (type->isDependentType() || declared == nullptr || !checker.noted_records.insert(declared).second) return;
  if (const auto* const instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(declared))
    note_arguments(checker, instance->getTemplateArgs().asArray());
  const clang::CXXRecordDecl* const record = declared->getDefinition();
  if (record == nullptr || record->isInvalidDecl() || record->isInStdNamespace()) return;

  std::vector<const clang::FieldDecl*> members;
  const bool is_open = add_members(*record, members);
  RecordLayout layout{
      static_cast<std::size_t>(checker.context().getTypeSizeInChars(record->getTypeForDecl()).getQuantity()), {}};
  bool hides_member = false;
  for (const clang::FieldDecl* member : members) {
    if (member->isAnonymousStructOrUnion()) checker.unit().sizes_of_variant_records.insert(layout.size);
    hides_member |= !layout.members.insert(member->getNameAsString()).second;
  }
  if (!is_open || hides_member || members.empty()) return;
  checker.unit().element_records.insert(std::move(layout));
  for (const clang::FieldDecl* member : members) note_element(checker, member->getType());
}

}  // namespace sluice::frontend
