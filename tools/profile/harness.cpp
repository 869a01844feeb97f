#include "tools/profile/harness.hpp"

#include <llvm/ADT/StringExtras.h>

#include "tools/support/failure.hpp"

namespace sluice::profile {
namespace {

using analysis::Callable;
using tools::fail;

/// The parameters, then the object and the element if there are any. The Nth is drawn into `sluice_N`.
std::vector<Callable::Parameter> slots_of(const Callable& target) {
  std::vector<Callable::Parameter> slots = target.parameters;
  if (!target.object.empty()) slots.push_back({"this", target.object, false});
  if (!target.element.type.empty()) {
    const bool is_taken = llvm::any_of(slots, [&](const auto& each) { return each.name == target.element.name; });
    slots.push_back({is_taken ? "element" : target.element.name, target.element.type, false});
  }
  return slots;
}

std::string passed(std::size_t slot) { return fmt::format("static_cast<sluice_type_{0}&&>(sluice_{0})", slot); }

class HarnessWriter {
 public:
  explicit HarnessWriter(const Callable& target)
      : target_(target), slots_(slots_of(target)), is_given_(slots_.size()) {}

  Harness write(const Subject& subject, const std::vector<Input>& inputs) {
    result_.add("#include <sampler/inputs.hpp>");
    result_.define_globals(subject, inputs);
    for (const auto& [index, slot] : llvm::enumerate(slots_))
      result_.add(fmt::format("using sluice_type_{} = {};", index, slot.type));
    if (target_.is_filter) add_neighbours();
    result_.add("extern \"C\" void sluice_sample(unsigned long long sluice_seed, unsigned long long sluice_number) {");
    result_.add("  ::sluice_probe::Sample sluice_inputs(sluice_seed, sluice_number);");
    result_.add(
        "  using ::sluice_probe::uniform, ::sluice_probe::normal, ::sluice_probe::choice, ::sluice_probe::array;");
    result_.add("  auto& rng = sluice_inputs.rng;");
    for (const Input& input : inputs) add_input(input);
    const std::string call = write_call();
    result_.add("  ::sluice_probe::start_counting();");
    if (target_.is_filter) {
      const std::string source = fmt::format("sluice_source(sluice_{}) => ", slots_.size() - 1);
      result_.add(fmt::format("  {}{}{};", target_.element.type.empty() ? "" : source, call,
                              target_.result.empty() ? "" : " => sluice_sink()"));
    } else {
      result_.add(target_.result.empty() ? "  " + call + ';' : "  ::sluice_probe::keep(" + call + ");");
    }
    result_.add("  ::sluice_probe::stop_counting();");
    result_.add("}");
    return result_;
  }

 private:
  void add_neighbours() {
    if (!target_.element.type.empty()) {
      result_.add(fmt::format(
          "static filter void => sluice_type_{0} sluice_source(sluice_type_{0}& sluice_{0}) {{ push {1}; }}",
          slots_.size() - 1, passed(slots_.size() - 1)));
    }
    if (target_.result.empty()) return;
    result_.add(fmt::format("using sluice_result = {};", target_.result));
    result_.add(
        "static filter sluice_result => void sluice_sink() { work (auto&& sluice_each) { "
        "::sluice_probe::keep(sluice_each); } }");
  }

  void add_input(const Input& input) {
    result_.note(input);
    const auto slot = std::ranges::find(slots_, input.name, &Callable::Parameter::name);
    const auto index = static_cast<std::size_t>(slot - slots_.begin());
    const bool is_ours = llvm::is_contained({"rng", "uniform", "normal", "choice", "array"}, input.name);
    const std::string global = (is_ours ? "::" : "") + input.name;
    const std::string type = slot != slots_.end() ? fmt::format("sluice_type_{}", index) : "decltype(" + global + ')';
    const std::string spec =
        input.spec.starts_with('{') ? fmt::format("::std::remove_cvref_t<{}>{}", type, input.spec) : input.spec;
    if (slot == slots_.end() && first_global_.empty()) first_global_ = input.name;
    if (slot == slots_.end())
      return result_.add(fmt::format("  sluice_inputs.set(\"{}\", {}, {});", input.name, global, spec));
    is_given_[index] = true;
    // Later inputs may use this one.
    const bool can_be_named = !is_ours && input.name != "this";
    result_.add(fmt::format("  auto& sluice_{} = sluice_inputs.make<{}>(\"{}\", {});{}", index, type, input.name, spec,
                            can_be_named ? fmt::format(" auto& {} = sluice_{};", input.name, index) : ""));
  }

  /// Also makes what need not be given: the object, and parameters with no name.
  std::string write_call() {
    std::size_t count = target_.parameters.size();
    while (count > 0 && !is_given_[count - 1] && slots_[count - 1].has_default) --count;
    Words arguments;
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (i >= count && i < target_.parameters.size()) continue;
      if (i < count) arguments.push_back(passed(i));
      if (is_given_[i]) continue;
      const std::string& name = slots_[i].name;
      if (!name.empty() && name != "this") fail_for_lack_of(slots_[i], target_, first_global_);
      result_.note({name, "{}"});
      result_.add(fmt::format("  ::std::remove_cvref_t<sluice_type_{0}> sluice_{0}{{}};", i));
    }
    const std::string object = target_.object.empty() ? "" : passed(target_.parameters.size()) + '.';
    return fmt::format("{}::{}({})", object, target_.name, llvm::join(arguments, ", "));
  }

  const Callable& target_;
  std::vector<Callable::Parameter> slots_;
  std::vector<bool> is_given_;
  std::string first_global_;  // which may be a misspelt parameter
  Harness result_;
};

}  // namespace

void Harness::define_globals(const Subject& subject, const std::vector<Input>& inputs) {
  const char* const per_thread = subject.is_in_c ? "__thread " : "thread_local ";
  for (const Input& input : inputs) {
    const auto found = subject.globals.find(input.name);
    if (found == subject.globals.end() || found->second.is_defined) continue;
    note(input);
    const analysis::GlobalName& global = found->second;
    const std::string declaration = is_array(global)
                                        ? fmt::format("__typeof__({0}[0]) {0}[{1}]", global.name, global.shape[0].size)
                                        : fmt::format("__typeof__({0}) {0}", global.name);
    add(fmt::format("__attribute__((weak)) {}{};", global.is_thread_local ? per_thread : "", declaration));
  }
}

void fail_for_lack_of(const Callable::Parameter& slot, const Callable& target, const std::string& first_global) {
  fail("'{}' needs an input for '{}', of type '{}'; add --input '{}=...'{}", target.name, slot.name, slot.type,
       slot.name, first_global.empty() ? "" : ", since '" + first_global + "' is no parameter");
}

Harness write_harness(const Subject& subject, const Callable& target, const std::vector<Input>& inputs) {
  if (!target.obstacle.empty()) fail("cannot call '{}' by itself: {}", target.name, target.obstacle);
  return subject.is_in_c ? write_c_harness(subject, target, inputs) : HarnessWriter(target).write(subject, inputs);
}

std::string list_input_names(const Callable& target) {
  std::string list;
  for (const Callable::Parameter& slot : slots_of(target)) list += slot.name.empty() ? "" : '\'' + slot.name + "', ";
  return list + (list.empty() ? "a global" : "or a global");
}

}  // namespace sluice::profile
