// A stream keeps its formatting apart from its text, since emptying the text leaves a manipulator in force.
#include <llvm/ADT/StringSwitch.h>

#include "analysis/extract/model.hpp"

namespace sluice::analysis {
namespace {

constexpr const char* base = "(base)";
constexpr const char* notation = "(notation)";
constexpr const char* condition = "(condition)";
constexpr const char* precision = "(precision)";

/// The setting that a manipulator changes, of those that decide how every number is written. Or null.
const char* setting_of(const Operand& manipulator) {
  return llvm::StringSwitch<const char*>(manipulator.function.empty() ? class_name(manipulator.type)
                                                                      : manipulator.function)
      .Cases("hex", "oct", "dec", "_Setbase", base)
      .Cases("fixed", "scientific", "hexfloat", "defaultfloat", notation)
      .Case("_Setprecision", precision)
      .Default(nullptr);
}

}  // namespace

Operand Model::contents(const Operand& object) {
  return is_stream(object.type) ? part(object, step::text, {}) : object;
}

void Model::mark_stream_use(const LibraryCall& call) {
  if (class_name(call.result) == "basic_istream_view" && call.arguments.size() == 1)
    load(contents(call.arguments[0]), Flag::quiet | Flag::consumes | Flag::aliases);
  // A seek from the current position depends on how much was read.
  const bool is_relative = call.is({"seekg"}) && call.arguments.size() == 2 && !is_fixed_origin(call.arguments[1]);
  const bool consumes = is_relative || call.is({"getline", "operator>>", "get", "read", "readsome", "ignore", "peek",
                                                "rdbuf", "tellg", "swap", "unget", "putback"});
  if (!consumes && !call.is({"seekg", "open", "close", "operator="})) return;
  const Operands subject = call.object ? Operands(*call.object) : Operands(call.arguments).take_front();
  if (subject.empty() || !is_stream(subject[0].type)) return;
  for (const Operand& other : call.arguments) {  // which is moved or swapped
    if (is_stream(other.type) && other.value != subject[0].value) load(contents(other), Flag::quiet | Flag::consumes);
  }
  load(contents(subject[0]),
       Flag::quiet | (consumes ? Flag::consumes : Flag::rewinds) | flag_if(call.is({"rdbuf"}), Flag::aliases));
}

/// A read that meets the end, or fails, makes all later ones fail until `clear`, even if the stream gets a new text.
void Model::follow_condition(const LibraryCall& call) {
  const Operands subject = call.object ? Operands(*call.object) : Operands(call.arguments).take_front();
  if (subject.empty() || !is_stream(subject[0].type) || kind(subject[0]) == TypeKind::safe) return;
  if (call.is({"clear"})) store(part(subject[0], condition, {}), code_.constant(0), Flag::quiet | Flag::empties);
  if (!call.is({"getline", "operator>>", "get", "read", "ignore"})) return;
  const ValueId old = load(part(subject[0], condition, {}), Flag::quiet);
  store(contents(subject[0]), old, Flag::quiet | Flag::partial);
  store(part(subject[0], condition, {}), old, Flag::quiet | Flag::partial);
}

/// `beg` and `end` are 0 and 2 in both standard libraries.
bool Model::is_fixed_origin(const Operand& direction) {
  const std::optional<std::int64_t> number = code_.known_number(direction.value);
  return number == 0 || number == 2;
}

void Model::mark_standard_input(const LibraryCall& call) {
  const bool reads_descriptor = call.is({"read", "readv", "fdopen", "dup", "dup2"}) && !call.arguments.empty() &&
                                code_.known_number(call.arguments[0].value) == 0;
  if (reads_descriptor ||
      call.is({"scanf", "vscanf", "wscanf", "getchar", "getchar_unlocked", "getwchar", "system", "popen"}))
    load({hidden_global(standard_input, true), {}, true}, Flag::quiet | Flag::consumes);
}

std::optional<ValueId> Model::call_on_stream(const LibraryCall& call) {
  mark_stream_use(call);
  follow_condition(call);
  if (!call.is({"operator<<"}) || call.arguments.empty()) return std::nullopt;
  const Operand& stream = call.object ? *call.object : call.arguments[0];
  const Operand& item = call.arguments.back();
  if (!is_stream(stream.type) || kind(stream) == TypeKind::safe) return std::nullopt;
  if (const char* const setting = setting_of(item)) {
    const bool is_default = item.function == "dec" || item.function == "defaultfloat";
    store(part(stream, setting, {}), item.function.empty() ? read(item) : code_.unknown(),
          flag_if(is_default, Flag::empties));
    return stream.value;
  }
  std::vector<ValueId> inputs{read(item)};
  if (item.type->isIntegerType() && !item.type->isAnyCharacterType()) inputs.push_back(load(part(stream, base, {})));
  if (item.type->isFloatingType())
    inputs.insert(inputs.end(), {load(part(stream, notation, {})), load(part(stream, precision, {}))});
  store(contents(stream), depend(inputs), Flag::partial);
  return stream.value;
}

}  // namespace sluice::analysis
