// A filter stays a function, so overloading, templates, `virtual` and linking come from C++. It returns a Call
// that holds its arguments, and its body as a lambda that runs once for each instance.
//
// A Call hides the lambda's type. So the text of a filter that is inlined somewhere becomes its open twin, which
// deduces its type, and the filter itself follows as a function that calls the twin.
//
// A generic filter is a lambda, an inline stage, or one with `auto` in its header. It returns a function that makes its
// body for a given kind of handle. See detail/deduce.hpp.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <vector>

#include "codegen/lowering.hpp"
#include "frontend/syntax/view.hpp"

namespace sluice::codegen {
namespace {

using frontend::FilterId;
using frontend::Parameter;

std::string name_of(const Parameter& parameter, std::size_t index) {
  return parameter.name.empty() ? fmt::format("sluice_parameter_{}", index) : parameter.name;
}

/// Formats each parameter with {name} and {dots}, and joins the results with commas.
std::string for_each(const std::vector<Parameter>& parameters, const std::string& format) {
  std::vector<std::string> parts;
  parts.reserve(parameters.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    parts.push_back(fmt::format(fmt::runtime(format), fmt::arg("name", name_of(parameters[i], i)),
                                fmt::arg("dots", parameters[i].is_pack ? "..." : "")));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

Text call_type(const Text& input, const Text& output, const Text& parameters) {
  return Text(rt("Call<")) + input + ", " + output + ", void" + parameters + ">";
}

std::string parameter_types(const std::vector<Parameter>& parameters) {
  return '(' + for_each(parameters, "decltype({name}){dots}") + ')';
}

std::string passed_parameters(const std::vector<Parameter>& parameters) {
  return for_each(parameters, rt("pass<decltype({name})>({name}){dots}"));
}

/// A filter that is no function has no name in its symbols, so a variable tells it (tools/debugger, frames.py).
std::string name_for_debugger(const frontend::SyntaxTree& tree, const frontend::Filter& filter) {
  if (filter.kind == frontend::Filter::Kind::function) return "";
  return fmt::format("SLUICE_NAME({}_{}) ", filter.kind == frontend::Filter::Kind::lambda ? "lambda" : "work",
                     tree.file->position(filter.range.begin).line);
}

}  // namespace

void Lowering::lower_header(FilterId id, const Text& result) {
  const frontend::Filter& filter = tree_.filters[id];
  if (!filter.keyword.empty()) {
    const bool is_adjacent =
        filter.keyword.end + 1 == filter.input.begin && tree_.file->text()[filter.keyword.end] == ' ';
    edits_.erase({filter.keyword.begin, is_adjacent ? filter.input.begin : filter.keyword.end});
  }
  edits_.replace({filter.input.begin, filter.output.end}, result);
  for (const auto& [index, parameter] : llvm::enumerate(facts_of(id).parameters)) {
    if (parameter.name.empty()) edits_.insert(parameter.name_offset, ' ' + name_of(parameter, index));
  }
}

void Lowering::lower_generic_filter(FilterId id) {
  const frontend::Filter& filter = tree_.filters[id];
  const std::vector<Parameter>& parameters = facts_of(id).parameters;
  const bool is_inline = filter.kind == frontend::Filter::Kind::inline_stage;
  if (!is_inline) lower_header(id, facts_of(id).needs_inline ? "inline auto" : "auto");
  if (!filter.body) return;

  Text input = filter.deduces_input ? Text(rt("Deduced")) : Text(filter.input);
  if (is_inline && filter.work && filter.work->is_typed)
    input = Text(rt("DeducedOr<void")) + filter.work->variable + ">";
  const std::string kind = name_at("handle", filter.range.begin);
  // GCC would count each capture of the body as a run of the line that first uses the variable.
  const char* const uncounted =
      options_.coverage == Coverage::arcs ? " __attribute__((no_profile_instrument_function))" : "";
  const Text before =
      Text(is_inline ? "" : " return ") + rt("deduce<") + input + ", " +
      (filter.deduces_output ? Text(rt("Deduced")) : Text(filter.output)) +
      fmt::format(", void{}>([&](auto {}){} {{ SLUICE_BEGIN_OPEN SLUICE_BEGIN_PARAMETERS\n",
                  parameter_types(parameters), kind, uncounted) +
      fmt::format("using sluice_input [[maybe_unused]] = typename decltype({})::type::Input; ", kind) +
      fmt::format("return {}{}{{{}, ", runtime, filter.is_remote ? "MadeRemote" : "Made", traits_of(id));
  const std::string after = fmt::format("}}; SLUICE_END_OPEN }}{}{}){}", parameters.empty() ? "" : ", ",
                                        passed_parameters(parameters), is_inline ? "" : "; ");
  wrap_statements(id, is_inline ? filter.range : filter.body->inside(), before,
                  fmt::format("typename decltype({})::type", kind), after);
}

void Lowering::lower_filter(FilterId id) {
  const frontend::Filter& filter = tree_.filters[id];
  const frontend::FilterFacts& facts = facts_of(id);
  const bool becomes_virtual = !facts.bridges.empty() && !filter.is_marked_virtual;
  const char* const specifier = is_open(id) && tuning_.opened.at(id).needs_static ? "static " : "";
  const bool draws_warning = (facts.has_c_linkage || becomes_virtual) && !is_open(id);

  lower_header(id,
               Text(becomes_virtual ? "virtual " : specifier) + (draws_warning ? "SLUICE_BEGIN_HEADER auto" : "auto"));
  if (!facts.own_name.empty()) edits_.replace(filter.last_name, facts.own_name);
  const Text types = facts.is_known ? Text(parameter_types(facts.parameters)) : Text(filter.parameters);
  if (is_open(id)) {
    edits_.replace(filter.last_name, twin_name(tree_.file->text(filter.last_name), id));
    add_closed_form(id, tuning_.opened.at(id));
  } else {
    edits_.insert(filter.qualifiers.end, Text(" -> ") + call_type(filter.input, filter.output, types) +
                                             (draws_warning ? " SLUICE_END_HEADER " : " "));
  }
  if (filter.body) lower_body(id, *filter.body);
  if (!facts.bridges.empty() && !filter.override_word.empty()) edits_.erase(filter.override_word);
  for (const frontend::Bridge& bridge : facts.bridges) add_bridge(id, bridge);
}

std::string Lowering::traits_of(FilterId id) const {
  const frontend::Filter& filter = tree_.filters[id];
  std::vector<std::string> traits;
  if (filter.work) traits.push_back(rt("has_work_block"));
  if (filter.is_pinned || form_of(id) == Form::loop) traits.push_back(rt("own_thread"));
  if (filter.is_remote) traits.push_back(rt("is_remote"));
  const auto planned = tuning_.traits.find(id);
  const analysis::FilterTraits found = planned != tuning_.traits.end() ? planned->second : analysis::FilterTraits();
  std::vector<frontend::Push> pushes;
  llvm::copy_if(tree_.pushes, std::back_inserter(pushes),
                [&](const frontend::Push& push) { return push.filter == id; });
  const auto is_plain = [&](const frontend::Push& push) {
    return push.kind != frontend::Push::Kind::teleport && !facts_.in_lambda.contains(push.range.begin);
  };
  const bool has_plain_body = form_of(id) == Form::coroutine && !found.runs_statements &&
                              !facts_of(id).has_detached_lambda && llvm::all_of(pushes, is_plain);
  // Nothing that could throw may follow the push, or its element would pass for that of an action that is over.
  const bool ends_with_push = has_plain_body && found.always_pushes && pushes.size() == 1 && filter.work &&
                              tree_.tokens_in({pushes[0].range.end, filter.work->body.end}).size() == 1;
  for (const auto& [holds, name] : {std::pair{found.is_switchable, "switchable"},
                                    {found.has_state, "has_state"},
                                    {found.keeps_order, "keeps_order"},
                                    {found.may_leave, "may_leave"},
                                    {found.may_be_closed, "may_be_closed"},
                                    {found.uses_thread_locals, "uses_thread_locals"},
                                    {found.pushes_unasked, "pushes_unasked"},
                                    {has_plain_body, "has_plain_body"},
                                    {ends_with_push, "pushes_once"},
                                    {facts_of(id).sends_from_lambda, "sends_from_lambda"}}) {
    if (holds) traits.push_back(rt(name));
  }
  llvm::append_range(traits, spell_pace(found.pace));
  if (facts_of(id).sends_anywhere) traits.push_back(rt("sends_anywhere"));
  if (facts_of(id).hides_filters) traits.push_back(rt("hides_filters"));
  if (!facts_of(id).named_teleports.empty()) traits.push_back(rt("names_teleports"));
  if (facts_of(id).has_detached_lambda) traits.push_back(rt("is_sought"));
  if (file_.is_library_filter(id, "reduce")) traits.push_back(rt("regroups"));
  return traits.empty() ? "0U" : fmt::to_string(fmt::join(traits, " | "));
}

void Lowering::lower_body(FilterId id, Range body) {
  const frontend::Filter& filter = tree_.filters[id];
  const std::vector<Parameter>& parameters = facts_of(id).parameters;
  const Text before = parameters.empty() ? " " : " SLUICE_BEGIN_PARAMETERS ";
  const std::string arguments = parameters.empty() ? "" : ", " + passed_parameters(parameters);
  if (!is_open(id)) {
    const Text call = filter.is_remote ? Text(rt("remote<")) +
                                             call_type(filter.input, filter.output, parameter_types(parameters)) + ">("
                                       : Text("{");
    return wrap_statements(id, body.inside(), before + "return " + call + traits_of(id) + ", ",
                           Text(rt("SelfOf<")) + filter.input + ", " + filter.output + " >",
                           arguments + (filter.is_remote ? "); " : "}; "));
  }
  wrap_statements(id, body.inside(),
                  Text(" SLUICE_BEGIN_OPEN") + before +
                      "using sluice_call = " + call_type(filter.input, filter.output, parameter_types(parameters)) +
                      fmt::format("; return {}open<sluice_call>({}, ", runtime, traits_of(id)),
                  "auto", arguments + "); SLUICE_END_OPEN ");
}

void Lowering::wrap_statements(FilterId id, Range statements, const Text& before, const Text& self, const Text& after) {
  const frontend::Filter& filter = tree_.filters[id];
  const frontend::FilterFacts& facts = facts_of(id);
  std::string parameters;
  std::string constants;  // a const parameter could not be moved into a coroutine's frame, so it is a local
  for (std::size_t i = 0; i < facts.parameters.size(); ++i) {
    const Parameter& parameter = facts.parameters[i];
    const std::string name = name_of(parameter, i);
    const char* const unused = parameter.may_be_unused || parameter.name.empty() ? "[[maybe_unused]] " : "";
    if (parameter.is_const_object) {
      parameters += fmt::format(", ::std::remove_cv_t<decltype({0})> sluice_const_{0}", name);
      constants += fmt::format(" {1}const auto {0} = ::std::move(sluice_const_{0});", name, unused);
    } else {
      parameters += fmt::format(", {1}decltype({0}){2} {0}", name, unused, parameter.is_pack ? "..." : "");
    }
  }

  // Within `extern "C"`, GCC gives the parts of a coroutine one name. It instantiates a template outside of that.
  const bool is_deferred =
      facts.has_c_linkage && form_of(id) == Form::coroutine && !is_open(id) && !filter.is_generic();
  // Another rank makes the lambda of a remote filter from its type, so that one captures nothing.
  Text head =
      before + (filter.is_remote ? "[]" : "[&]") + (is_deferred ? "<int = 0>" : "") + "([[maybe_unused]] " + self +
      fmt::format(" sluice_self{}){} {{{}{}", parameters, form_of(id) == Form::coroutine ? " -> " + rt("Body") : "",
                  constants + name_for_debugger(tree_, filter),
                  !facts.parameters.empty() || filter.is_generic() ? " SLUICE_END_PARAMETERS " : "");
  Text tail = Text("}") + after;
  // GCC counts a coroutine's end as a run of the line with its first `co_return`, so that must not be the user's.
  if (options_.coverage == Coverage::arcs && form_of(id) == Form::coroutine)
    head = head + " if ([[maybe_unused]] bool sluice_never = false) co_return;";
  if (facts.has_detached_lambda)
    head = head + " static char sluice_definition; sluice_self.answer_to(&sluice_definition);";
  if (!facts.named_teleports.empty())
    head = head + fmt::format(" sluice_self.uses({});", fmt::join(facts.named_teleports, ", "));
  if (!facts.function_name.empty()) {  // which in the lambda would be "operator()"
    const std::string define =
        fmt::format("\n#define __func__ \"{0}\"\n#define __FUNCTION__ \"{0}\"\n", facts.function_name);
    const std::string undefine = "\n#undef __func__\n#undef __FUNCTION__\n";
    head = head + define;
    tail = Text(undefine) + tail;
    for (const Range scope : facts.inner_scopes) edits_.wrap(scope, undefine, define);
  }
  if (filter.work) lower_work(id, *filter.work);
  edits_.wrap(statements, head, tail);
}

void Lowering::lower_work(FilterId id, const frontend::WorkBlock& work) {
  const bool is_plain = work.binding == frontend::Binding::rvalue ||
                        (work.binding == frontend::Binding::by_type && !facts_of(id).binds_by_type);
  const auto planned = tuning_.traits.find(id);
  const bool is_brief_sink = planned != tuning_.traits.end() && planned->second.pace.is_brief &&
                             planned->second.is_sink && !planned->second.watches;
  const frontend::Filter& filter = tree_.filters[id];
  const auto elements = [&](const char* self, const std::string& range) {
    const char* const untracked = is_brief_sink && range == "batch" ? ", /*IsTracked=*/false" : "";
    const Text variable = is_plain ? Text("void") : binding_argument(work, work.binding);
    // The handle of an open filter has no known type, but an `auto` variable must have one, as it had before.
    if (is_open(id) || filter.is_generic()) {
      const Text deduced = filter.deduces_input
                               ? Text("sluice_input")
                               : Text("typename " + rt("Given<")) + filter.input + " >::template Or<sluice_input>";
      const Text input = is_open(id) ? Text("typename sluice_call::Input") : deduced;
      return range == "batch"
                 ? Text(rt("BatchOf<")) + input + ", " + variable + fmt::format("{}>({}.position())", untracked, self)
                 : Text(rt("StreamOf<")) + input + ", " + variable + fmt::format(">({}.instance())", self);
    }
    if (is_plain && *untracked == '\0') return Text(fmt::format("{}.{}()", self, range));
    return Text(fmt::format("{}.template {}<", self, range)) + variable + untracked + ">()";
  };
  // A lambda or an inline stage may stand in another filter's work block.
  const bool may_shadow = filter.kind != frontend::Filter::Kind::function;
  const std::string start = may_shadow ? "SLUICE_BEGIN_PARAMETERS " : "";
  edits_.insert(work.body.begin + 1, may_shadow ? " SLUICE_ACTION SLUICE_END_PARAMETERS " : " SLUICE_ACTION ");
  if (form_of(id) == Form::loop) {
    edit_work_head(work, start + "sluice_work: SLUICE_TRY { ", elements("sluice_self", "stream"), edits_);
    edits_.wrap(work.range(), {},
                " sluice_self.end_batch(); } SLUICE_CATCH_ALL { " + rt("record_failure(); }") +
                    " [[maybe_unused]] sluice_stopped: if (sluice_self.reads_on()) { goto sluice_work; }"
                    " if (!sluice_self.end_stream()) { return; }");
    // The check stands at the label, since the `goto` may come from a macro, and must first end its action.
    for (const auto& [offset, is_in_block] : facts_of(id).exit_labels)
      edits_.insert(offset, fmt::format(" if (sluice_self.reads_on_at_label()) {{ goto sluice_work; }}"
                                        " else if (!sluice_self.pass_label()) {{ return; }}{}",
                                        is_in_block ? "" : " else "));
    return;
  }
  const std::vector<std::string>& outer = facts_of(id).outer_variables;
  const std::string shown = outer.empty() ? "" : fmt::format("SLUICE_SHOW({}) ", fmt::join(outer, ", "));
  // `co_await` is a statement of its own on named objects, since GCC 12 miscompiles other uses.
  edit_work_head(work,
                 start + "auto sluice_work = [&](decltype(sluice_self) sluice_action) { " +
                     name_for_debugger(tree_, filter) + shown,
                 elements("sluice_action", "batch"), edits_);
  // A filter that leaves is never resumed. Only a label makes Clang count the epilogue apart from the prologue.
  const char* const label = options_.coverage == Coverage::regions ? " [[maybe_unused]] sluice_epilogue:;" : "";
  edits_.wrap(work.range(), {}, Text(" sluice_action.end_batch(); }; co_await sluice_self.work(sluice_work);") + label);
}

/// Without the word `filter` and Sluice's attributes.
Text Lowering::copy_without_marks(const frontend::Filter& filter, Range range) const {
  std::vector<Range> marks = tree_.attributes;
  if (!filter.keyword.empty()) marks.push_back(filter.keyword);
  std::ranges::sort(marks);
  Text text;
  for (const Range mark : marks) {
    if (range.contains(mark.begin)) text = text + Range{std::exchange(range.begin, mark.end), mark.begin} + " ";
  }
  return text + range;
}

void Lowering::add_closed_form(FilterId id, const frontend::Opening& opening) {
  const frontend::Filter& filter = tree_.filters[id];
  const std::vector<Parameter>& parameters = facts_of(id).parameters;
  Text text = Text(" ") + copy_without_marks(filter, {opening.head, filter.input.begin}) + " auto " + filter.last_name +
              " [[maybe_unused]] ";
  Offset copied = filter.parameters.begin;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!parameters[i].name.empty()) continue;
    text = text + Range{std::exchange(copied, parameters[i].name_offset), parameters[i].name_offset} +
           (' ' + name_of(parameters[i], i) + ' ');
  }
  const Offset body = filter.body.value_or(Range()).begin;
  edits_.wrap(filter.range, {},
              text + copy_without_marks(filter, {copied, filter.qualifiers.end}) + " -> " +
                  call_type(filter.input, filter.output, parameter_types(parameters)) + " " +
                  Range{filter.qualifiers.end, body} +
                  fmt::format(" {{ return {}{}({}); }}", twin_name(tree_.file->text(filter.last_name), id),
                              opening.template_arguments, passed_parameters(parameters)));
}

/// An override with other stream types is a new virtual filter, and this is what overrides the old one.
void Lowering::add_bridge(FilterId id, const frontend::Bridge& bridge) {
  const frontend::Filter& filter = tree_.filters[id];
  const frontend::FilterFacts& facts = facts_of(id);
  Text parameters;
  for (std::size_t i = 0; i < facts.parameters.size(); ++i) {
    const Parameter& parameter = facts.parameters[i];
    if (i > 0) parameters = parameters + ", ";
    if (parameter.name.empty()) {
      parameters =
          parameters + Range{parameter.range.begin, parameter.name_offset} + (' ' + name_of(parameter, i) + ' ');
      parameters = parameters + Range{parameter.name_offset, std::max(parameter.name_offset, parameter.range.end)};
    } else {
      parameters = parameters + parameter.range;
    }
  }
  const Text type = bridge.dependent_base.empty()
                        ? call_type(bridge.input, bridge.output, parameter_types(facts.parameters))
                        : fmt::format("decltype({}::{}({}))", bridge.dependent_base, bridge.name,
                                      passed_parameters(facts.parameters));
  edits_.wrap(filter.range, {},
              Text(" auto " + bridge.name + "(") + parameters + ") " + filter.qualifiers + " -> " + type +
                  " override { return " + type +
                  fmt::format("({}({})); }}", facts.own_name, passed_parameters(facts.parameters)));
}

}  // namespace sluice::codegen
