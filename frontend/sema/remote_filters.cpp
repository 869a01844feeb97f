// The rules about the header of a `[[sluice::remote]]` filter, and the types that can be sent to another process.
// They match what detail/wire.hpp can write. What the body does with globals is for analysis/checks/remote.hpp.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

#include "frontend/clang/versions.hpp"
#include "frontend/sema/deduction.hpp"

namespace sluice::frontend {
namespace {

using Part = SentRecord::Part;

/// For a standard container or wrapper: how many of its first template arguments are the values that it holds. Any
/// others are comparators, allocators and the like. 0 for any other class.
std::size_t count_held(const clang::CXXRecordDecl& record) {
  if (!record.isInStdNamespace()) return 0;
  const auto is_any = [&](std::initializer_list<llvm::StringRef> names) {
    return llvm::is_contained(names, record.getName());
  };
  if (is_any({"basic_string", "vector", "deque", "list", "forward_list", "array", "optional", "unique_ptr", "set",
              "multiset", "unordered_set", "unordered_multiset"}))
    return 1;
  if (is_any({"map", "multimap", "unordered_map", "unordered_multimap", "pair", "stack", "queue", "priority_queue"}))
    return 2;
  return is_any({"tuple", "variant"}) ? SIZE_MAX : 0;
}

bool is_path(const clang::CXXRecordDecl& record) {
  const std::string name = record.getQualifiedNameAsString();
  return name.starts_with("std::") && name.ends_with("filesystem::path");
}

bool is_address(clang::QualType type) {
  return type->isPointerType() || type->isReferenceType() || type->isMemberPointerType() || type->isFunctionType();
}

bool may_be_derived(const Checker& checker, clang::QualType type) {
  const clang::CXXRecordDecl* const record = checker.is_complete(type) ? type->getAsCXXRecordDecl() : nullptr;
  return record != nullptr && record->isPolymorphic() && !record->isEffectivelyFinal();
}

bool has_part(const SentRecord& record, const std::string& name) {
  return llvm::any_of(record.parts, [&](const Part& part) { return part.name == name; });
}

bool has_parts_of(const SentRecord& record, const SentRecord& other) {
  return llvm::all_of(other.parts, [&](const Part& part) { return has_part(record, part.name); });
}

/// Decides whether a type can be sent. If not, `notes` lead from it to the cause.
class SendingCheck {
 public:
  /// Adds to `code` what sending the type calls.
  SendingCheck(Checker& checker, SendingCode& code) : checker_(checker), code_(code) {}

  Diagnostic notes;

  /// `place` is the nearest to the type that the user has written.
  bool can_send(clang::QualType written, const Place& place) {
    const clang::QualType type = checker_.context().getBaseElementType(written).getUnqualifiedType();
    if (is_address(type)) return notes.note(place, message::note_address, checker_.spell(type)), false;
    if (!visited_.insert(type.getCanonicalType().getTypePtr()).second) return true;
    if (checker_.has_serialiser(type)) return can_send_own(type, place);
    const clang::CXXRecordDecl* const declared = type->getAsCXXRecordDecl();
    if (declared == nullptr)
      return type.isTriviallyCopyableType(checker_.context()) || refuse(type, place, "is no value");
    if (!checker_.is_complete(type)) return refuse(type, place, "is not defined");
    const clang::CXXRecordDecl& record = *declared->getDefinition();
    if (count_held(record) > 0) return can_send_held(type, record, place);
    if (is_path(record) || (is_plain(type) && checker_.moves(type))) return true;
    if (record.isLambda())
      return can_send_members(type, record, place) && refuse(type, place, "captures more than plain values");
    if (record.isInStdNamespace() &&
        llvm::is_contained({"basic_string_view", "span", "shared_ptr", "reference_wrapper"}, record.getName()))
      return notes.note(place, message::note_not_an_owner, checker_.spell(type)), false;
    if (is_in_system_header(record) && (!record.isAggregate() || record.isInStdNamespace()))
      return refuse(type, place, "is neither a plain value nor a standard container");
    if (!record.isAggregate() || record.isUnion())
      return refuse(type, place_of(record, place), "is neither a plain value nor an aggregate struct");
    return can_send_members(type, record, place);
  }

 private:
  bool refuse(clang::QualType type, const Place& place, const char* reason) {
    notes.note(place, message::note_needs_serialiser, checker_.spell(type), reason);
    return false;
  }

  bool is_in_system_header(const clang::Decl& declaration) const {
    return checker_.context().getSourceManager().isInSystemHeader(declaration.getLocation());
  }

  Place place_of(const clang::Decl& declaration, const Place& otherwise) const {
    return is_in_system_header(declaration) ? otherwise : checker_.place(declaration);
  }

  /// Whether its bytes are all that there is to it.
  bool is_plain(clang::QualType written) {
    const clang::QualType type = checker_.context().getBaseElementType(written);
    if (is_address(type) || !type.isTriviallyCopyableType(checker_.context()) || checker_.has_serialiser(type))
      return false;
    const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl();
    const auto is_plain_base = [&](const clang::CXXBaseSpecifier& base) { return is_plain(base.getType()); };
    const auto is_plain_field = [&](const clang::FieldDecl* field) { return is_plain(field->getType()); };
    return record == nullptr ||
           (llvm::all_of(record->bases(), is_plain_base) && llvm::all_of(record->fields(), is_plain_field));
  }

  bool can_send_held(clang::QualType type, const clang::CXXRecordDecl& record, const Place& place) {
    std::vector<clang::QualType> arguments;
    for_each_argument(record, [&](clang::QualType argument) { arguments.push_back(argument); });
    if (record.getName() == "unique_ptr" && !owns_one_object(type, arguments[0], arguments[1], place)) return false;
    for (const auto& [index, argument] : llvm::enumerate(arguments)) {
      if (index < count_held(record) && !can_send(argument, place)) return false;
      // The other side makes its own.
      const clang::CXXRecordDecl* const policy =
          checker_.is_complete(argument) ? argument->getAsCXXRecordDecl() : nullptr;
      if (index >= count_held(record) && (policy == nullptr || !policy->isEmpty()))
        return refuse(type, place, "has a comparator, hash or allocator with a value of its own");
    }
    if (const clang::FunctionDecl* const lookup = checker_.lookup_of(type)) code_.lookups.push_back(lookup);
    return true;
  }

  bool owns_one_object(clang::QualType pointer, clang::QualType pointee, clang::QualType deleter, const Place& place) {
    if (pointee->isArrayType()) return refuse(pointer, place, "does not know its length");
    if (may_be_derived(checker_, pointee)) return refuse(pointer, place, "may point to a derived class");
    const clang::CXXRecordDecl* const policy = deleter->getAsCXXRecordDecl();
    return (policy != nullptr && policy->isInStdNamespace()) || refuse(pointer, place, "has a deleter of its own");
  }

  bool can_send_part(clang::QualType whole, clang::QualType part, const Place& place) {
    const std::size_t before = notes.notes.size();
    notes.note(place, message::note_holds, checker_.spell(whole), checker_.spell(part));
    if (!can_send(part, place)) return false;
    notes.notes.resize(before);
    return true;
  }

  bool can_send_members(clang::QualType type, const clang::CXXRecordDecl& record, const Place& place) {
    const auto size = checker_.context().getTypeSizeInChars(type).getQuantity();
    SentRecord sent{{record.getNameAsString(), size}, {}};
    for (const clang::CXXBaseSpecifier& base : record.bases()) {
      if (!can_send_part(type, base.getType(), place_of(record, place))) return false;
      const std::string name = base.getType()->getAsCXXRecordDecl()->getNameAsString();
      if (name.empty() || name == sent.key.first || has_part(sent, name))
        return refuse(type, place_of(record, place), "has a base whose name does not tell it from another class");
      sent.parts.push_back({Part::Kind::base, name, {}});
    }
    for (const clang::FieldDecl* field : record.fields()) {
      if (field->isBitField() && field->getIdentifier() == nullptr) continue;  // padding
      if (field->isAnonymousStructOrUnion())
        return refuse(type, place_of(*field, place), "has an anonymous member beside others that are not plain");
      if (field->getType().isVolatileQualified() || field->hasAttr<clang::PackedAttr>() ||
          record.hasAttr<clang::PackedAttr>())
        return refuse(type, place_of(*field, place), "has a packed or volatile member, and is not plain bytes");
      if (!can_send_part(type, field->getType(), place_of(*field, place))) return false;
      const Part& part = sent.parts.emplace_back(describe(*field));
      if (part.kind == Part::Kind::long_array &&
          !checker_.refills(checker_.context().getBaseElementType(field->getType())))
        return refuse(type, place_of(*field, place),
                      "has a long array whose elements cannot be made empty and assigned");
    }
    if (record.isLambda()) return true;
    const auto looks_alike = [&](const SentRecord& other) {
      const bool shares_name = other.key.first == sent.key.first || other.key.first.empty() || sent.key.first.empty();
      return shares_name && other.key.second == sent.key.second && other != sent &&
             (has_parts_of(sent, other) || has_parts_of(other, sent));
    };
    if (llvm::any_of(checker_.unit().sent_records, looks_alike))
      return refuse(type, place_of(record, place),
                    "has the name, the size and the members of another class that is sent");
    checker_.unit().sent_records.insert(std::move(sent));
    return true;
  }

  Part describe(const clang::FieldDecl& field) const {
    constexpr std::size_t longest_listed_array = 64;
    Part part{Part::Kind::member, field.getNameAsString(), {}};
    const clang::ASTContext& context = checker_.context();
    const clang::ConstantArrayType* array = context.getAsConstantArrayType(field.getType());
    if (array != nullptr && context.getConstantArrayElementCount(array) > longest_listed_array)
      return {Part::Kind::long_array, part.name, {}};
    for (; array != nullptr; array = context.getAsConstantArrayType(array->getElementType()))
      part.extents.push_back(array->getZExtSize());
    return part;
  }

  bool can_send_own(clang::QualType type, const Place& place) {
    const std::optional<Serialiser> serialiser = checker_.serialiser_of(type);
    if (!checker_.moves(type)) return notes.note(place, message::unmovable_parameter, checker_.spell(type)), false;
    if (!serialiser)
      return refuse(type, place, "needs 'static void write(Writer&, const T&)' and 'static T read(Reader&)'");
    code_.serialisers.push_back(*serialiser);
    return can_send_in(serialiser->write->getBody(), place) && can_send_in(serialiser->read->getBody(), place);
  }

  /// What a serialiser hands to `write` and asks of `read`, itself or in the functions that it gives its stream to.
  bool can_send_in(const clang::Stmt* code, const Place& place) {
    if (code == nullptr) return true;
    const auto* const call = llvm::dyn_cast<clang::CallExpr>(code);
    const clang::FunctionDecl* const callee = call != nullptr ? call->getDirectCallee() : nullptr;
    const auto* const method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(callee);
    const auto is_stream = [](const clang::CXXRecordDecl* record) {
      return record != nullptr &&
             llvm::is_contained({"sluice::Writer", "sluice::Reader"}, record->getQualifiedNameAsString());
    };
    const auto takes_stream = [&](const clang::ParmVarDecl* parameter) {
      return is_stream(parameter->getType().getNonReferenceType()->getAsCXXRecordDecl());
    };
    if (method != nullptr && is_stream(method->getParent())) {
      const clang::TemplateArgumentList* const arguments = method->getTemplateSpecializationArgs();
      if (arguments != nullptr && !can_send(arguments->get(0).getAsType(), checker_.place(*call))) return false;
    } else if (callee != nullptr && llvm::any_of(callee->parameters(), takes_stream) &&
               visited_.insert(callee).second) {
      if (!can_send_in(callee->getBody(), place)) return false;
    }
    return llvm::all_of(code->children(), [&](const clang::Stmt* child) { return can_send_in(child, place); });
  }

  Checker& checker_;
  SendingCode& code_;
  llvm::DenseSet<const void*> visited_;  // types and functions
};

}  // namespace

void check_remote(Checker& checker, const clang::FunctionDecl& body, const StreamTypes& types) {
  const std::optional<WrittenFilter> written = written_filter(checker, body);
  if (!written) return;
  const clang::FunctionDecl& header = declaration_of(checker, body);
  const std::string name = filter_name(checker, body);
  const auto at = [&](Range range) { return Place{written->file->syntax.file, range}; };
  SendingCode code;
  const auto check_type = [&](const std::string& role, clang::QualType type, const Place& place) {
    SendingCheck check(checker, code);
    if (type->isVoidType() || check.can_send(type, place)) return;
    Diagnostic& error = checker.error(place, message::remote_type, role, name, checker.spell(type));
    error.notes.insert(error.notes.begin(), check.notes.notes.begin(), check.notes.notes.end());
  };

  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&header);
  if (method != nullptr && !method->isStatic()) checker.error(checker.place(header), message::remote_member, name);
  check_type("the input", types.input, at(written->syntax().input));
  check_type("the output", types.output, at(written->syntax().output));
  bool takes_teleport = false;
  for (const auto& [index, parameter] : llvm::enumerate(header.parameters())) {
    const clang::QualType type = parameter->getType();
    const clang::QualType value = type.getNonReferenceType();
    const Place place = checker.place(*parameter);
    const std::string label =
        parameter->getName().empty() ? std::to_string(index + 1) : fmt::format("'{}'", parameter->getName().str());
    if (!Checker::teleported_type(value).isNull()) {
      checker.error(place, message::remote_teleport, name);
      takes_teleport = true;
    } else if (type->isReferenceType() && !value.isConstant(checker.context()) && !value->isFunctionType()) {
      checker.error(place, message::remote_reference, label, name);
    } else if (type->isReferenceType() && may_be_derived(checker, value)) {
      checker.error(place, message::remote_base_reference, label, name, checker.spell(value.getUnqualifiedType()));
    } else if (!type->isReferenceType() && !checker.copies(type)) {
      checker.error(place, message::replica_copies, name, checker.spell(type));
    } else {
      check_type("parameter " + label, value.getUnqualifiedType(), place);
    }
  }
  checker.sending_code[&body] = std::move(code);
  for (const Push& push : written->file->syntax.pushes) {
    if (push.filter == written->id && push.kind == Push::Kind::teleport && !takes_teleport)
      checker.error(at(push.teleport), message::remote_teleport, name);
  }
}

}  // namespace sluice::frontend
