// A graph becomes nested braced initialisers, which evaluate their operands from left to right and keep
// temporaries alive until the statement has run.
#include <fmt/format.h>

#include "codegen/lowering.hpp"
#include "frontend/syntax/view.hpp"

namespace sluice::codegen {
namespace {

using frontend::FilterId;
using frontend::GraphKind;
using frontend::Replication;
using frontend::Split;
using frontend::Statement;

std::string split_value(Split split) { return rt(split == Split::broadcast ? "Broadcast{}" : "FirstCome{}"); }

}  // namespace

/// The filter whose streams a statement may use.
std::optional<FilterId> Lowering::filter_of(const Statement& statement) const {
  return facts_.in_lambda.contains(statement.range.begin) ? std::nullopt : statement.filter;
}

std::string Lowering::surroundings_at(std::optional<FilterId> id, Offset offset) const {
  if (!id) return rt("closed");
  return self_at(*id, offset) + (tree_.filters[*id].work ? ".output()" : ".streams()");
}

void Lowering::lower_statement(const Statement& statement) {
  const Offset start = statement.range.begin;
  if (statement.kind == Statement::Kind::addfilter) {
    lower_graph(statement.graph);
    edits_.replace(statement.keyword,
                   fmt::format("{}.add({}, ", name_at("block", statement.block), tuning_.additions.at(start)));
    edits_.replace(statement.semicolon, ");");
    return;
  }

  const std::optional<FilterId> id = filter_of(statement);
  Text head = "{ " + declare_site(start, statement.filter && facts_of(*statement.filter).sends_from_lambda);
  if (!statement.stop.empty())
    head = head + ("const ::std::stop_token " + name_at("stop", start) + " = (") + statement.stop + "); ";
  const Text arguments = Text(surroundings_at(id, start) + ", ") + options_of(statement);
  if (statement.kind == Statement::Kind::block) {
    lower_block(statement, head, arguments);
    return enclose_in_macro(statement, edits_);
  }

  lower_graph(statement.graph);
  if (id) {
    const frontend::Connector& markers = tree_.filters[*id].arrow;
    if (markers.joins_first_come && facts_.writing.contains(start)) {
      edits_.wrap(statement.graph.range, rt("JoinedFirstCome{"), "}");
    }
    if (markers.split != Split::unmarked && facts_.reading.contains(start)) {
      edits_.wrap(statement.graph.range, rt("SplitInto{") + split_value(markers.split) + ", ", "}");
    }
  }
  if (!statement.semicolon.empty()) edits_.erase(statement.semicolon);
  edits_.wrap(statement.range, head + (id ? "if (!" : "") + rt("run(") + arguments + ", ",
              id ? fmt::format(")) {}; }}", leave_at(*id, start)) : "); }");
  enclose_in_macro(statement, edits_);
}

Text Lowering::options_of(const Statement& statement) const {
  const Offset start = statement.range.begin;
  Text options = fmt::format("{}Options{{.site = {}", runtime, site_at(start));
  const auto add = [&](const char* field, Range given, const Text& value) {
    if (!given.empty() || spells_defaults())
      options = options + fmt::format(", .{} = ", field) + (given.empty() ? "{}" : value);
  };
  add("capacity", statement.capacity, Text(rt("capacity(")) + statement.capacity + ")");
  add("memory", statement.memory, Text(rt("memory(")) + statement.memory + ")");
  add("stop_token", statement.stop, '&' + name_at("stop", start));
  add("latency", statement.latency, Text(rt("latency(")) + statement.latency + ")");
  return options + "}";
}

void Lowering::lower_block(const Statement& statement, const Text& head, const Text& arguments) {
  const Offset start = statement.range.begin;
  const std::optional<FilterId> id = filter_of(statement);
  const std::string name = name_at("block", start);
  std::string markers;
  std::string run = name + ".run()";
  if (statement.graph.kind == GraphKind::pipeline) {
    edits_.replace(statement.keyword, head + (rt("PipelineBlock ") + name + "{") + arguments + "};");
  } else {
    const char* const kind = statement.graph.kind == GraphKind::branches ? "branches" : "alternatives";
    edits_.replace(
        statement.keyword,
        head + fmt::format("{0}LaneBlock {1}{{{0}Plan::Kind::{2}, ", runtime, name, kind) + arguments + "};");
    const bool reads = facts_.reading.contains(start);
    const bool writes = facts_.writing.contains(start);
    const frontend::Connector header = id ? tree_.filters[*id].arrow : frontend::Connector{};
    if (reads && header.split != Split::unmarked)
      markers += fmt::format(" {}.split({});", name, split_value(header.split));
    if (writes && header.joins_first_come) markers += fmt::format(" {}.join_first_come();", name);
    run = fmt::format("{}.run(/*has_streams=*/{})", name, reads || writes);
  }
  edits_.wrap(
      statement.range, {},
      markers + (id ? fmt::format(" if (!{}) {}; }}", run, leave_at(*id, start)) : fmt::format(" {}; }}", run)));
}

void Lowering::lower_lone_call(const frontend::LoneCall& call) {
  const Offset start = call.range.begin;
  const std::optional<FilterId> id = call.is_in_filter ? tree_.filter_around(start) : std::nullopt;
  const std::string around = surroundings_at(id, start);
  const bool has_site = id && tuning_.statements.contains(start);
  const std::string site = has_site ? site_at(start) : "";
  const std::string options =
      spells_defaults() ? fmt::format("{}Options{{{}, 0, 0, nullptr, 0}}", runtime, has_site ? site : "nullptr")
                        : fmt::format("{}Options{{{}}}", runtime, site);
  std::string before = call.is_certain ? fmt::format("{}run({}, {}, ", runtime, around, options) : "(";
  std::string after = call.is_certain ? ")" : fmt::format(", {}IfFilter{{{}, {}}})", runtime, around, options);
  if (id) {  // the user's own semicolon ends this, so an `else` behind it still finds its `if`
    before = fmt::format("do {{ {}if (!{}", has_site ? declare_site(start, /*hides_senders=*/false) : "", before);
    after += fmt::format(") {}; }} while (false)", leave_at(*id, start));
  } else if (!call.is_certain) {
    before = "(void)" + before;
  }
  edits_.wrap(call.range, before, after);
}

void Lowering::lower_graph(const frontend::Graph& graph) {
  for (std::size_t i = 0; i < graph.operands.size(); ++i) {
    const frontend::Operand& operand = graph.operands[i];
    lower_operand(operand);
    if (i < graph.connectors.size() && graph.connectors[i].joins_first_come) {
      edits_.wrap(operand.range, rt("JoinedFirstCome{"), "}");
    }
    if (i == 0) continue;
    const frontend::Connector& connector = graph.connectors[i - 1];
    const Range before{graph.operands[i - 1].range.end, connector.range.begin};
    edits_.replace({tree_.file->text(before) == " " ? before.begin : connector.range.begin, connector.range.end}, ",");
    if (connector.split == Split::keyed) {
      edits_.wrap(connector.key, rt("ByKey{"), "},");
      edits_.wrap({connector.key.begin, operand.range.end}, rt("SplitInto{"), "}");
    } else if (connector.split != Split::unmarked) {
      edits_.wrap(operand.range, rt("SplitInto{") + split_value(connector.split) + ", ", "}");
    }
  }
  switch (graph.kind) {
    case GraphKind::single: break;
    case GraphKind::pipeline:
      if (!lower_chains(graph)) edits_.wrap(graph.range, rt("Pipeline{"), "}");
      break;
    case GraphKind::branches: edits_.wrap(graph.range, rt(graph.is_zipped ? "Zipped{" : "Branches{"), "}"); break;
    case GraphKind::alternatives: edits_.wrap(graph.range, rt("Alternatives{"), "}"); break;
  }
}

bool Lowering::lower_chains(const frontend::Graph& pipeline) {
  bool is_whole = false;
  for (const frontend::Operand& operand : pipeline.operands) {
    const auto found = tuning_.chains.find(operand.range.begin);
    if (found == tuning_.chains.end()) continue;
    const analysis::Chain& chain = found->second;
    for (const frontend::OpenableCall& call : chain.calls) {
      if (call.needs_twin) edits_.replace(call.name, call.scope + twin_name(tree_.file->text(call.name), call.filter));
    }
    const bool is_loop = chain.form != analysis::Chain::Form::inlined;
    const char* const loop = chain.form == analysis::Chain::Form::loop ? "Loop" : "Reduction";
    edits_.wrap(chain.range, rt(is_loop ? fmt::format("{}{{::std::{}_type{{}}, ", loop, chain.is_brief) : "Inlined{"),
                "}");
    is_whole = is_loop || chain.calls.size() == pipeline.operands.size();
  }
  return is_whole;
}

void Lowering::lower_operand(const frontend::Operand& operand) {
  if (operand.graph) {
    edits_.erase(operand.core.first_byte());
    edits_.erase(operand.core.last_byte());
    lower_graph(*operand.graph);
  }
  if (operand.replication == Replication::exact) {
    edits_.replace({operand.suffix.begin, operand.count.begin + 1}, ", " + rt("instances("));
    edits_.replace(operand.count.last_byte(), ")");
  } else if (operand.replication != Replication::none) {
    edits_.replace(operand.suffix,
                   ", " + rt(operand.replication == Replication::tuned ? "tuned_count" : "chosen_count"));
  }
  if (operand.replication != Replication::none)
    edits_.wrap({operand.core.begin, operand.range.end}, rt("Replicated{"), "}");
  if (!operand.label.empty()) {
    edits_.erase(operand.label.first_byte());
    edits_.replace(operand.label.last_byte(), ",");
    const auto confined = facts_.confined_labels.find(operand.label.inside().begin);
    const bool is_confined = confined != facts_.confined_labels.end() && confined->second;
    edits_.wrap(operand.range, rt("Labelled{"), is_confined ? ", /*confined=*/true}" : "}");
  }
}

}  // namespace sluice::codegen
