#include "analysis/model/types.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>

#include "frontend/clang/versions.hpp"

namespace sluice::analysis {
namespace {

using clang::QualType;

const clang::CXXRecordDecl* record_of(QualType type) {
  return type.isNull() ? nullptr : type.getNonReferenceType()->getAsCXXRecordDecl();
}

const clang::NamedDecl* find_member(const clang::CXXRecordDecl& record, clang::DeclarationName name) {
  if (!record.hasDefinition()) return nullptr;
  if (const auto found = record.getDefinition()->lookup(name); !found.empty())
    return found.front()->getUnderlyingDecl();
  for (const clang::CXXBaseSpecifier& base : record.getDefinition()->bases()) {
    const clang::CXXRecordDecl* const inherited = record_of(base.getType());
    if (const clang::NamedDecl* const found = inherited != nullptr ? find_member(*inherited, name) : nullptr)
      return found;
  }
  return nullptr;
}

QualType member_type(const clang::CXXRecordDecl& record, llvm::StringRef name) {
  const auto* const alias =
      llvm::dyn_cast_or_null<clang::TypedefNameDecl>(find_member(record, &record.getASTContext().Idents.get(name)));
  return alias != nullptr ? alias->getUnderlyingType().getCanonicalType() : QualType();
}

bool has_type(const clang::CXXRecordDecl& record, llvm::StringRef name) { return !member_type(record, name).isNull(); }

}  // namespace

llvm::StringRef library_namespace(const clang::Decl& declaration) {
  llvm::StringRef name;
  for (const clang::DeclContext* scope = declaration.getDeclContext(); scope != nullptr; scope = scope->getParent()) {
    if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(scope)) name = space->getName();
  }
  return name == "__gnu_cxx" || name == "__gnu_debug" ? "std" : name;
}

std::optional<std::int64_t> member_constant(QualType type, llvm::StringRef name) {
  const clang::CXXRecordDecl* const record = record_of(type);
  if (record == nullptr) return std::nullopt;
  const auto* const found =
      llvm::dyn_cast_or_null<clang::EnumConstantDecl>(find_member(*record, &record->getASTContext().Idents.get(name)));
  return found != nullptr ? found->getInitVal().tryExtValue() : std::nullopt;
}

llvm::StringRef class_name(QualType type) {
  const clang::CXXRecordDecl* const record = record_of(type);
  if (record == nullptr) return {};
  if (const clang::TypedefNameDecl* const alias = record->getTypedefNameForAnonDecl()) return alias->getName();
  return record->getIdentifier() != nullptr ? record->getName() : "";
}

std::vector<QualType> type_arguments(QualType type) {
  std::vector<QualType> types;
  const auto* const record = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(record_of(type));
  if (record == nullptr) return types;
  for (const clang::TemplateArgument& argument : record->getTemplateArgs().asArray()) {
    const bool is_pack = argument.getKind() == clang::TemplateArgument::Pack;
    for (const clang::TemplateArgument& each : is_pack ? argument.getPackAsArray() : llvm::ArrayRef(argument)) {
      if (each.getKind() == clang::TemplateArgument::Type) types.push_back(each.getAsType());
    }
  }
  return types;
}

bool is_in_library_namespace(const clang::Decl& declaration, llvm::StringRef outermost) {
  return library_namespace(declaration) == outermost;
}

const library::FunctionModel& model_of(const clang::FunctionDecl& function, llvm::StringRef name) {
  using library::Origin;
  // Clang takes `std::move` and its like for built in.
  if (is_in_library_namespace(function, "std")) return library::find_function(Origin::standard, name);
  return library::find_function(function.isExternC() || function.getBuiltinID() != 0 ? Origin::c : Origin::other, name);
}

bool is_number(QualType type) { return !type.isNull() && type->isIntegerType() && !type->isEnumeralType(); }

bool is_byte(QualType type) { return !type.isNull() && (type->isAnyCharacterType() || type->isStdByteType()); }

bool is_text(QualType type) {
  return !type.isNull() && type->isAnyCharacterType() && !type->isSpecificBuiltinType(clang::BuiltinType::UChar);
}

bool is_stream(QualType type) {
  const clang::CXXRecordDecl* const record = record_of(type);
  return record != nullptr && has_type(*record, "iostate");
}

TypeKind Types::kind(QualType type) {
  if (!type.isNull() && type->isArrayType()) return TypeKind::array;
  const clang::CXXRecordDecl* const record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
  if (record == nullptr) return TypeKind::scalar;
  const auto [entry, is_new] = kinds_.try_emplace(record);
  if (is_new) entry->second = classify(*record);
  return entry->second;
}

library::Role Types::role(QualType type) {
  const clang::CXXRecordDecl* const record = record_of(type);
  const std::optional<library::ClassModel> model = record != nullptr ? described_.class_model(*record) : std::nullopt;
  return model ? model->role : library::Role::none;
}

TypeKind Types::classify(const clang::CXXRecordDecl& record) const {
  if (const std::optional<library::ClassModel> model = described_.class_model(record)) return model->kind;
  if (described_.is_users(record)) return TypeKind::own;
  const QualType type = frontend::versions::type_of(record);
  const llvm::StringRef name = class_name(type);
  if (const std::optional<TypeKind> known = library::find_class(library_namespace(record), name)) return *known;
  if (name == "vector" && is_in_library_namespace(record, "std") && type_arguments(type)[0]->isBooleanType())
    return TypeKind::packed;
  if (has_type(record, "iterator_category") || has_type(record, "iterator_concept")) return TypeKind::iterator;
  if (has_type(record, "key_type")) return TypeKind::keyed;
  if (has_type(record, "allocator_type") && has_type(record, "value_type")) return TypeKind::sequence;
  const clang::DeclarationName arrow = record.getASTContext().DeclarationNames.getCXXOperatorName(clang::OO_Arrow);
  return has_type(record, "element_type") && find_member(record, arrow) ? TypeKind::shared_pointer : TypeKind::opaque;
}

bool Types::holds_pointers(QualType type) {
  if (type.isNull()) return true;
  const TypeKind model = kind(type);
  if (model == TypeKind::scalar) return type->isPointerType() || type->isReferenceType() || type->isMemberPointerType();
  if (model <= TypeKind::view || model == TypeKind::matrix_view || model == TypeKind::function ||
      model == TypeKind::binder)
    return true;
  if (model == TypeKind::array) return holds_pointers(element(type));
  const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl()->getDefinition();
  if (record == nullptr) return false;
  if (const auto [entry, is_new] = holders_.try_emplace(record, false); !is_new) return entry->second;

  const auto holds = [&](QualType part) { return holds_pointers(part); };
  bool result = false;
  if (model == TypeKind::tuple || model == TypeKind::box || model == TypeKind::atomic) {
    result = class_name(type) == "any" || llvm::any_of(type_arguments(type), holds);
  } else if (is_container(model)) {
    result = model != TypeKind::packed && holds(element(type));
  } else if (model == TypeKind::own || record->isCLike()) {
    result = record->isPolymorphic() ||
             llvm::any_of(record->fields(), [&](const clang::FieldDecl* field) { return holds(field->getType()); }) ||
             llvm::any_of(record->bases(), [&](const clang::CXXBaseSpecifier& base) { return holds(base.getType()); });
  }
  return holders_[record] = result;
}

QualType Types::element(QualType type) {
  if (type.isNull()) return {};
  if (const clang::ArrayType* const array = type->getAsArrayTypeUnsafe()) return array->getElementType();
  const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl();
  if (record == nullptr) return type->getPointeeType();
  if (kind(type) == TypeKind::iterator && has_type(*record, "reference"))
    return member_type(*record, "reference").getNonReferenceType();
  for (const char* name : {"element_type", "container_type", "value_type", "type"}) {
    const bool is_wanted = (llvm::StringRef(name) == "container_type") == (kind(type) == TypeKind::inserter);
    if (is_wanted && has_type(*record, name)) return member_type(*record, name);
  }
  const std::vector<QualType> arguments = type_arguments(type);
  const bool wraps_range = kind(type) == TypeKind::view && !arguments.empty();
  if (!arguments.empty() && described_.class_model(*record)) return arguments[0];
  return wraps_range ? element(arguments[0]) : QualType();
}

std::string Types::step(const clang::FieldDecl& field) {
  const clang::RecordDecl& record = *field.getParent();  // which may be a struct of C, for the profiler
  const QualType type = frontend::versions::type_of(record);
  if (record.isUnion()) return {};
  if (kind(type) == TypeKind::tuple) return tuple_step(field.getFieldIndex());
  if (kind(type) == TypeKind::sequence) return {};  // the array in a std::array
  if (kind(type) == TypeKind::matrix_view && llvm::is_contained({"data", "rows", "cols"}, field.getName()))
    return fmt::format("({})", field.getNameAsString());
  if (record.isLambda()) {
    const clang::LambdaCapture& capture = *llvm::cast<clang::CXXRecordDecl>(record).getCapture(field.getFieldIndex());
    const std::string name = capture.capturesVariable() ? capture.getCapturedVar()->getNameAsString() : "this";
    return fmt::format("capture{}::{}", field.getFieldIndex(), name);
  }
  const clang::FieldDecl* first = &field;
  if (field.isBitField()) {
    first = nullptr;
    for (const clang::FieldDecl* each : record.fields()) {
      if (!each->isBitField() || frontend::versions::bit_width(*each) == 0) {
        first = nullptr;
      } else if (first == nullptr) {
        first = each;
      }
      if (each == &field) break;
    }
  }
  const bool is_named = first != nullptr && first->getIdentifier() != nullptr;
  return fmt::format("{}::{}", class_name(type).str(),
                     is_named ? first->getName().str() : fmt::format("({})", field.getFieldIndex()));
}

std::string Types::tuple_step(std::size_t index) {
  if (index < 2) return index == 0 ? "first" : "second";
  return fmt::format("get<{}>", index);
}

}  // namespace sluice::analysis
