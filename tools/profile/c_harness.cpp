// C has no templates that could fit a spec to a type. So this takes the spec apart, and writes the statements that fill
// the input. sampler/c_inputs.cpp draws the numbers.
#include <llvm/ADT/StringExtras.h>

#include "tools/profile/expression.hpp"
#include "tools/profile/harness.hpp"
#include "tools/support/failure.hpp"

namespace sluice::profile {
namespace {

using analysis::Callable;
using Level = analysis::TypeLevel;
using llvm::StringRef;
using Shape = llvm::ArrayRef<Level>;
using Arguments = std::vector<StringRef>;

std::optional<Arguments> arguments_of(StringRef function, StringRef spec) {
  if (!spec.consume_front(function)) return std::nullopt;
  spec = spec.ltrim();
  return spec.consume_front("(") && spec.consume_back(")") ? split_at_commas(spec) : std::nullopt;
}

class InputWriter {
 public:
  InputWriter(const Subject& subject, const Input& input) : subject_(subject), input_(input) {}

  /// Statements that set `target`, which may be const.
  std::string fill(const std::string& target, Shape shape, StringRef spec) {
    for (const char* distribution : {"uniform", "normal"}) {
      if (const auto arguments = arguments_of(distribution, spec))
        return draw(target, shape[0], distribution, *arguments);
    }
    if (const auto arguments = arguments_of("array", spec)) return fill_array(target, shape, *arguments);
    if (const auto arguments = arguments_of("choice", spec)) {
      std::string text = fmt::format("switch (sluice_choose({})) {{ ", arguments->size());
      for (const auto& [index, each] : llvm::enumerate(*arguments))
        text += fmt::format("case {}: {{ {} }} break; ", index, fill(target, shape, each));
      return text + '}';
    }
    const auto named = subject_.globals.find(spec.str());
    const bool is_called = named != subject_.globals.end() && named->second.is_generator && !is_callback(shape);
    return store(target, shape[0], spec.str() + (is_called ? "()" : ""));
  }

 private:
  static bool is_callback(Shape shape) { return shape.size() == 2 && shape[1].kind == Level::Kind::function; }

  [[noreturn]] void refuse(const std::string& why) const {
    tools::fail("cannot use the input '{}={}': {}", input_.name, input_.spec, why);
  }

  static std::string store(const std::string& target, const Level& level, const std::string& value) {
    return fmt::format(
        "{{ __typeof__({0}) sluice_value = {1}; __builtin_memcpy((void*)&{0}, (void*)&sluice_value, "
        "sizeof sluice_value); {2} }}",
        target, value, level.is_number() ? "sluice_show(sluice_value);" : "sluice_say(\"(an object)\");");
  }

  std::string draw(const std::string& target, const Level& level, StringRef name, const Arguments& arguments) const {
    if (!level.is_number())
      refuse(fmt::format("'{0}' gives one number; for several, use array(LENGTH, {0}(...))", name.str()));
    if (arguments.size() != 2) refuse(fmt::format("'{}' takes two numbers", name.str()));
    return store(target, level,
                 fmt::format("sluice_{}('{}', {}, {}, {})", name.str(), "iubf"[static_cast<std::size_t>(level.kind)],
                             level.size, arguments[0].str(), arguments[1].str()));
  }

  std::string fill_array(const std::string& target, Shape shape, const Arguments& arguments) {
    if (shape.size() < 2) refuse("'array' needs an array or a pointer");
    if (arguments.size() != 2) refuse("'array' takes a length, and what each element is");
    const std::string length = fmt::format("sluice_length_{}", ++arrays_);
    const std::string index = fmt::format("sluice_index_{}", arrays_);
    const bool is_pointer = shape[0].kind == Level::Kind::pointer;
    const std::string element = shape[1].is_void ? fmt::format("((unsigned char*){})[{}]", target, index)
                                                 : fmt::format("{}[{}]", target, index);
    std::string text =
        fmt::format("{{ long long {0}, {1}; sluice_mute(1); {2} sluice_mute(-1); sluice_check_length({0}, {3}); ",
                    length, index, fill(length, Level{Level::Kind::signed_integer, sizeof(long long)}, arguments[0]),
                    is_pointer ? "-1" : std::to_string(shape[0].size));
    // One more follows them, which ends a C string.
    if (is_pointer)
      text += fmt::format("*(void**)&{} = __builtin_calloc({} + 1, sizeof {}); ", target, length, element);
    return text +
           fmt::format(
               R"(sluice_say("{{"); for ({0} = 0; {0} < {1}; ++{0}) {{ if ({0}) sluice_say(", "); {2} }} sluice_say("}}"); }})",
               index, length, fill(element, shape.drop_front(), arguments[1]));
  }

  const Subject& subject_;
  const Input& input_;
  int arrays_ = 0;
};

}  // namespace

Harness write_c_harness(const Subject& subject, const Callable& target, const std::vector<Input>& inputs) {
  Harness harness;
  harness.add("#include <sampler/c_inputs.h>");
  harness.define_globals(subject, inputs);
  for (const auto& [index, each] : llvm::enumerate(target.parameters))
    harness.add(fmt::format("static struct {{ __typeof__({}) value; }} sluice_{};", each.type, index));
  harness.add("void sluice_sample(unsigned long long sluice_seed, unsigned long long sluice_number) {");
  // A parameter may have the function's own name, or that of a global, and hides it from its input on.
  harness.add(fmt::format("  __typeof__(&{0}) sluice_target = &{0};", target.name));
  harness.add("  sluice_begin_sample(sluice_seed, sluice_number);");
  std::string first_global;
  for (const Input& input : inputs) {
    const auto slot = std::ranges::find(target.parameters, input.name, &Callable::Parameter::name);
    const bool is_global = slot == target.parameters.end();
    const auto global = subject.globals.find(input.name);
    if (is_global && (global == subject.globals.end() || global->second.shape.empty()))
      tools::fail("'{}' has no input '{}'; expected {}", target.name, input.name, list_input_names(target));
    if (is_global && first_global.empty()) first_global = input.name;
    const std::string place = is_global ? input.name : fmt::format("sluice_{}.value", slot - target.parameters.begin());
    harness.note(input);
    harness.add(
        fmt::format("  sluice_begin_input(\"{}\"); {}{}", input.name,
                    InputWriter(subject, input).fill(place, is_global ? global->second.shape : slot->shape, input.spec),
                    is_global ? "" : fmt::format(" __typeof__({0}) {1} = {0};", place, input.name)));
  }
  Words arguments;
  for (const Callable::Parameter& each : target.parameters) {
    if (!each.name.empty() && std::ranges::count(inputs, each.name, &Input::name) == 0)
      fail_for_lack_of(each, target, first_global);
    arguments.push_back(fmt::format("sluice_{}.value", arguments.size()));
  }
  const std::string call = fmt::format("sluice_target({})", llvm::join(arguments, ", "));
  harness.add("  sluice_start_counting();");
  harness.add(target.result.empty() ? "  " + call + ';'
                                    : fmt::format("  volatile __typeof__({0}) sluice_result = {0};", call));
  harness.add("  sluice_stop_counting();");
  harness.add("}");
  return harness;
}

}  // namespace sluice::profile
