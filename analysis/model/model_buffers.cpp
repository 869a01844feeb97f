// Buffers that a library reads or fills through a pointer. The IR has one access for each, with the number of elements
// or the mark of a C string, so that the scratch proof can tell whether a read stays within what was filled.
#include <clang/AST/ASTContext.h>
#include <llvm/ADT/Sequence.h>

#include "analysis/model/model.hpp"

namespace sluice::analysis {
namespace {

using clang::QualType;
using library::Buffer;
using library::Length;

/// Null for what goes to `...`.
QualType parameter_type(const LibraryCall& call, std::size_t index) {
  return index < call.callee->getNumParams() ? call.callee->getParamDecl(index)->getType() : QualType();
}

}  // namespace

/// Whether an argument only says where the buffer before it ends, as in `to_chars(first, last, 1)`.
bool Model::is_end_of_range(const LibraryCall& call, std::size_t index) {
  const auto ends_here = [&](const std::optional<Buffer>& buffer, Length::Kind kind) {
    return buffer && buffer->length.kind == kind && buffer->argument + 1 == index;
  };
  return ends_here(call.model().reads, Length::Kind::up_to_argument) ||
         ends_here(call.model().fills, Length::Kind::up_to_result);
}

ValueId Model::read_buffer(ValueId first, Flags flags, ValueId count) {
  return count == none ? code_.emit(Op::load, {first}, flags | Flag::unseen)
                       : code_.emit(Op::load, {first, count}, flags | Flag::unseen);
}

/// Without a model, the signature decides. Bytes with one number behind them are that many, and text with none is a C
/// string to the standard library. Of any other pointer, all that it leads to may be read.
ValueId Model::read_argument(const LibraryCall& call, std::size_t index) {
  const Operand& argument = call.arguments[index];
  const std::optional<Buffer>& described = call.model().reads;
  if (is_end_of_range(call, index)) return value_of(argument);
  if (kind(argument) == TypeKind::array && !call.has(Trait::reads_strings)) return load(argument);
  if (argument.type.isNull() || !argument.type->isPointerType()) return read(argument);
  const Operand first = pointee(argument);
  if (described && described->argument == index)
    return read_buffer(first.value, {}, count_of(call, first, described->length, none));
  if (!is_byte(first.type)) return read(argument);

  const QualType declared = parameter_type(call, index);
  const bool may_be_string = declared.isNull() || !declared->isPointerType() || is_text(declared->getPointeeType());
  const auto has_number_at = [&](std::size_t each) { return is_number(parameter_type(call, each)); };
  const bool has_numbers = llvm::any_of(llvm::seq(index, call.arguments.size()), has_number_at) ||
                           (index > 0 && same(parameter_type(call, index - 1), unit_.context().getSizeType()));
  // With a position and a count, as in `text.find(p, 0, n)`, the pointer is to no string.
  const bool is_known_string =
      call.has(Trait::reads_strings) && !(call.object && has_number_at(index + 1) && has_number_at(index + 2));
  const bool is_standard =
      !call.is_own && (call.callee->getBuiltinID() != 0 || is_in_library_namespace(*call.callee, "std"));
  if (may_be_string && (is_known_string || (is_standard && !has_numbers)))
    return read_buffer(first.value, Flag::terminated);
  const bool has_length = has_number_at(index + 1) && !has_number_at(index + 2) &&
                          (!may_be_string || same(parameter_type(call, index + 1), unit_.context().getSizeType()));
  return read_buffer(first.value, {}, has_length ? value_of(call.arguments[index + 1]) : none);
}

/// The second load tells the proof that the string reaches as far as the result says.
ValueId Model::measure_string(ValueId first) {
  const ValueId length =
      code_.emit_named(Op::compute, unit_.names().add("strlen"), read_buffer(first, Flag::terminated));
  read_buffer(first, Flag::terminated | Flag::quiet, code_.emit(Op::add, {length, code_.constant(1)}));
  return length;
}

/// `object` is what the function may write through that argument.
std::optional<Model::Effects::Filled> Model::filled_through(const LibraryCall& call, std::size_t index,
                                                            const Operand& object) {
  const std::optional<Buffer>& filled = call.model().fills;
  if (!filled || !call.arguments[index].type->isPointerType()) return std::nullopt;
  if (filled->argument == index && (is_byte(object.type) || !filled->length.is_terminated()))
    return {{object, filled->length, 0}};
  if (filled->argument != Buffer::variadic || index < call.callee->getNumParams() || object.type->isPointerType())
    return std::nullopt;
  const std::size_t output = index - call.callee->getNumParams();
  if (!is_byte(object.type)) return {{object, filled->length, output}};
  if (output < call.scanned.size()) return {{object, call.scanned[output], output}};
  return std::nullopt;
}

/// Returns the number of elements. `succeeds` is as `success_of` gives it.
ValueId Model::fill_buffer(const LibraryCall& call, const Operand& first, Length length, ValueId value,
                           ValueId succeeds) {
  const bool is_scanned_number = length.is_terminated() && !is_byte(first.type);
  ValueId count = is_scanned_number ? code_.constant(1) : count_of(call, first, length, value);
  if (succeeds != none) count = code_.emit(Op::choose, {succeeds, count, code_.constant(0)});
  code_.emit(Op::store, {first.value, value, count},
             flag_if(!is_scanned_number, Flag::unseen) | Flag::covers |
                 flag_if(length.is_terminated() && !is_scanned_number, Flag::terminated) |
                 flag_if(call.model().fails_by != library::Failure::never, Flag::may_fail));
  return count;
}

/// `value` is the call's result.
ValueId Model::count_of(const LibraryCall& call, const Operand& first, Length length, ValueId value) {
  // Another library may have a function of the same name with fewer arguments.
  const auto given = [&](std::size_t index) {
    return index < call.arguments.size() ? value_of(call.arguments[index]) : code_.unknown();
  };
  const auto in_elements = [&](ValueId bytes) {
    if (is_byte(first.type) || first.type.isNull() || first.type->isIncompleteType()) return bytes;
    return code_.emit(Op::divide,
                      {bytes, code_.constant(unit_.context().getTypeSizeInChars(first.type).getQuantity())});
  };
  const auto with_terminator = [&](ValueId characters) { return code_.emit(Op::add, {characters, code_.constant(1)}); };
  switch (length.kind) {
    case Length::Kind::constant: return in_elements(code_.constant(length.number));
    case Length::Kind::argument: return in_elements(given(length.number));
    case Length::Kind::two_arguments:
      return in_elements(code_.emit(Op::multiply, {given(length.number), given(length.number + 1)}));
    case Length::Kind::pointee:
      if (length.number >= call.arguments.size()) return code_.unknown();
      return in_elements(load(pointee(call.arguments[length.number]), Flag::quiet));
    case Length::Kind::up_to_argument: return code_.emit(Op::subtract, {given(length.number), first.value});
    case Length::Kind::result: return in_elements(value);
    case Length::Kind::result_times_argument:
      return in_elements(code_.emit(Op::multiply, {value, given(length.number)}));
    case Length::Kind::up_to_result: return depend({value});
    case Length::Kind::stream_count:
      return call.object ? in_elements(count_read(*call.object, given(length.number), value)) : code_.unknown();
    case Length::Kind::string: return with_terminator(depend({value}));
    case Length::Kind::printed: return with_terminator(value);
    case Length::Kind::printed_within: return lesser(with_terminator(value), given(length.number));
  }
  llvm_unreachable("a kind of length has no rule");
}

/// For a result such as that of `to_chars`.
void Model::set_result_member(const LibraryCall& call, unsigned index, ValueId value) {
  const clang::CXXRecordDecl* const record = call.result->getAsCXXRecordDecl();
  if (call.destination == none || record == nullptr) return;
  for (const clang::FieldDecl* field : record->fields()) {
    if (field->getFieldIndex() == index)
      store(member({call.destination, call.result, true}, *field), value, Flag::quiet);
  }
}

}  // namespace sluice::analysis
