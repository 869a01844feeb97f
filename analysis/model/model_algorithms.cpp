// Algorithms access their ranges, and call what they are given.
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>

#include "analysis/model/model.hpp"

namespace sluice::analysis {
namespace {

using clang::QualType;

/// The type of a parameter as its template has it. Null for what goes to `...`.
QualType written_parameter(const LibraryCall& call, std::size_t index) {
  const clang::FunctionTemplateDecl* const generic = call.callee->getPrimaryTemplate();
  const clang::FunctionDecl& written = generic != nullptr ? *generic->getTemplatedDecl() : *call.callee;
  if (index >= call.callee->getNumParams() || written.getNumParams() == 0) return {};
  const auto last = static_cast<std::size_t>(written.getNumParams() - 1);
  return written.getParamDecl(static_cast<unsigned>(std::min(index, last)))->getType().getNonPackExpansionType();
}

/// Calls the copy constructor for a parameter that is a value. What a callable does to a deep copy must not count for
/// the element.
Operand pass_as(QualType parameter, const Operand& argument, Model& model, Types& types) {
  const clang::CXXRecordDecl* const record = parameter->getAsCXXRecordDecl();
  if (record == nullptr || types.kind(parameter) != TypeKind::own || !record->hasDefinition() ||
      !record->hasNonTrivialCopyConstructor() || argument.type.isNull() ||
      !record->getASTContext().hasSameUnqualifiedType(parameter, argument.type.getNonReferenceType()))
    return argument;
  const Operand copy = model.temporary(parameter);
  model.construct(copy, argument);
  return copy;
}

}  // namespace

bool LibraryCall::takes_anything(std::size_t index) const {
  const QualType written = written_parameter(*this, index);
  return !written.isNull() && !written->isLValueReferenceType() &&
         written.getNonReferenceType()->isTemplateTypeParmType();
}

bool Model::is_iterator(const LibraryCall& call, std::size_t index) {
  return index < call.arguments.size() && is_position(call.arguments[index]) &&
         (kind(call.arguments[index]) != TypeKind::scalar || call.takes_anything(index));
}

/// The length of the range that starts at an iterator. Moves `index` to its last argument.
ValueId Model::length_at(const LibraryCall& call, std::size_t& index, std::size_t output,
                         llvm::ArrayRef<Stretch> earlier) {
  const std::vector<Operand>& all = call.arguments;
  const std::size_t last = index + (call.has(Trait::has_middle) && is_iterator(call, index + 2) ? 2 : 1);
  if (index < output && last < output && is_iterator(call, last) && same(all[index].type, all[last].type))
    return code_.emit(Op::subtract, {value_of(all[last]), value_of(all[std::exchange(index, last)])});
  if (call.has(Trait::takes_count) && all.size() > 1) return value_of(all[1]);
  if (earlier.empty()) return code_.constant(1);
  const bool merges = earlier.size() > 1 && !call.is({"transform", "partition_copy"});
  return merges ? code_.emit(Op::add, {earlier[0].length, earlier[1].length}) : earlier[0].length;
}

/// The index of the first iterator through which an algorithm writes its results, or the number of arguments.
std::size_t Model::first_output(const LibraryCall& call) {
  std::size_t output = call.arguments.size();
  for (std::size_t i = 0; call.has(Trait::has_output) && i < call.arguments.size(); ++i)
    output = is_iterator(call, i) ? i : output;
  return call.is({"partition_copy"}) ? output - 1 : output;
}

/// Finds the ranges among the arguments of an algorithm, and marks the arguments that they take.
std::vector<Model::Stretch> Model::find_stretches(const LibraryCall& call, std::vector<bool>& is_taken) {
  const bool is_standard = is_in_library_namespace(*call.callee, "std");
  const bool takes_ranges =
      is_standard && !call.object && (llvm::isa<clang::CXXMethodDecl>(call.callee) || call.is({"erase_if"}));
  const std::vector<Operand>& all = call.arguments;
  const std::size_t output = is_standard ? first_output(call) : all.size();

  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Operand& start = all[i];
    const TypeKind model = kind(start);
    const bool is_range = takes_ranges && (is_container(model) || model == TypeKind::view);
    if (is_taken[i] || (!is_range && !is_iterator(call, i))) continue;
    if (is_range) note_caching(start);
    Stretch stretch{pointee(start)};
    stretch.first = stretch.any.value;
    const bool is_changed = is_standard ? (stretches.empty() || call.is({"swap_ranges"})) &&
                                              (call.has(Trait::reorders_range) || call.has(Trait::fills_range))
                                        : !stretch.any.type.isNull() && !stretch.any.type.isConstQualified();
    stretch.is_written = i >= output || model == TypeKind::inserter || is_changed;
    const bool runs_backwards =
        (i == output && call.has(Trait::runs_backwards)) || class_name(start.type) == "reverse_iterator";
    const std::size_t first = i;
    stretch.length = is_range ? length_of(start) : length_at(call, i, output, stretches);
    for (std::size_t each = first; each <= i; ++each) is_taken[each] = !call.is({"erase_if"});
    const ValueId from =
        runs_backwards ? code_.emit(Op::subtract, {stretch.first, code_.unknown()}, Flag::pointer) : stretch.first;
    if (model == TypeKind::inserter || model == TypeKind::bit_pointer || model == TypeKind::packed) {
      stretch.first = none;
    } else {
      stretch.any.value = code_.emit(Op::between, {from, code_.offset(from, stretch.length)});
    }
    if (class_name(start.type) == "move_iterator" ||
        (stretches.empty() && !call.object && !call.is({"merge"}) && call.has(Trait::moves_source)))
      move_from(stretch.any);
    stretches.push_back(stretch);
  }
  return stretches;
}

/// The one position that an algorithm returns, or none.
ValueId Model::position_in(const LibraryCall& call, llvm::ArrayRef<Stretch> stretches) {
  if (stretches.empty()) return none;
  const Stretch& found = call.has(Trait::has_output) ? stretches.back() : stretches.front();
  return found.first == none
             ? found.any.value
             : code_.emit_numbered(Op::between, 1, {found.first, code_.offset(found.first, found.length)});
}

/// An algorithm that chooses among its elements writes only up to the position that it returns.
Model::Stretch Model::as_written(const LibraryCall& call, Stretch stretch, ValueId returned) {
  if (!call.has(Trait::chooses_elements) || stretch.first == none) return stretch;
  const ValueId end =
      call.is({"partition_copy"})
          ? code_.emit_numbered(Op::between, 1, {stretch.first, code_.offset(stretch.first, stretch.length)})
          : returned;
  stretch.any.value = code_.emit(Op::between, {stretch.first, end});
  return stretch;
}

/// Calls a callable any number of times. Each parameter gets what has its type, or else an element.
std::optional<Operand> Model::call_back(const Operand& callable, llvm::ArrayRef<Stretch> stretches, Operands others) {
  std::optional<Operand> result;
  if (!stretches.empty() && (callable.type->isMemberPointerType() || kind(callable) == TypeKind::binder)) {
    code_.emit_optional(true, [&] { result = invoke(callable, {stretches.front().any, stretches.back().any}); });
    return result && !result->type->isVoidType() ? result : std::nullopt;
  }
  for (const clang::FunctionProtoType* signature : signatures_of(callable.type)) {
    std::vector<Operand> arguments;
    for (const QualType type : signature->getParamTypes()) {
      const std::size_t index = arguments.size();
      std::vector<Operand> candidates;
      if (index < stretches.size() && !stretches[index].is_written) candidates.push_back(stretches[index].any);
      for (const Stretch& stretch : stretches) candidates.push_back(stretch.any);
      // In C, the pointer that is meant for a callback usually follows it.
      const auto* const after = llvm::find_if(others, [&](const Operand& each) { return &each == &callable; });
      if (type->isVoidPointerType() && after != others.end())
        candidates.insert(candidates.end(), after + 1, others.end());
      llvm::append_range(candidates, others);
      const auto fits = llvm::find_if(candidates, [&](const Operand& each) {
        return same(type, each.type) || (type->isVoidPointerType() && is_position(each));
      });
      if (fits != candidates.end()) {
        arguments.push_back(*fits);
      } else {
        arguments.push_back(stretches.empty() ? temporary(type.getNonReferenceType()) : stretches[0].any);
      }
      arguments.back().is_moved = false;
      arguments.back() = pass_as(type, arguments.back(), *this, types_);
    }
    code_.emit_optional(true, [&] {
      const Operand given = invoke(callable, arguments);
      if (!given.type->isVoidType()) result = given;
    });
  }
  return result;
}

/// A move changes its source, unless it is a plain copy. Nothing should rely on what it leaves.
void Model::move_from(const Operand& source) {
  if (source.type.isNull() || source.type.isConstQualified() || !source.type->isRecordType() ||
      source.type->isIncompleteType() || source.type.isTriviallyCopyableType(unit_.context()))
    return;
  store({source.value, {}, true, false, source.site}, code_.unknown(), Flag::partial | Flag::keeps_value);
}

void Model::write_stretch(const LibraryCall& call, const Stretch& stretch, const std::optional<Operand>& source,
                          ValueId value) {
  if (stretch.first == none) {
    if (source && is_container(kind(stretch.any)) && types_.holds_pointers(stretch.any.type))
      add_element(stretch.any, *source);
    store({stretch.any.value, {}, true, false, stretch.any.site}, value, Flag::partial);
    return;
  }
  const bool covers = call.has(Trait::fills_range) || call.has(Trait::has_output);
  store({stretch.any.value, {}, true, false, stretch.any.site}, value, covers ? Flag::covers : Flag::partial);
  if (source && types_.holds_pointers(stretch.any.type) && same(source->type, stretch.any.type))
    copy(stretch.any, *source, Flag::partial | Flag::quiet);
}

}  // namespace sluice::analysis
