#include "frontend/syntax/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace sluice::frontend {

std::vector<Range> SyntaxTree::tokens_in(Range range) const {
  const auto first = std::ranges::lower_bound(tokens, range.begin, {}, &Range::begin);
  return {first, std::ranges::lower_bound(first, tokens.end(), range.end, {}, &Range::begin)};
}

std::string SyntaxTree::spell(Range range) const {
  std::string text;
  Offset end = 0;
  for (const Range token : tokens_in(range)) {
    if (!text.empty() && token.begin != end) text += ' ';
    text += file->text(token);
    end = token.end;
  }
  return text;
}

// Filters are listed in the order of their starts.
std::optional<FilterId> SyntaxTree::filter_around(Offset offset) const {
  auto filter = std::ranges::upper_bound(filters, offset, {}, [](const Filter& each) { return each.name.begin; });
  while (filter != filters.begin()) {
    --filter;
    if (filter->body.value_or(Range{}).contains(offset)) return filter - filters.begin();
  }
  return std::nullopt;
}

std::optional<FilterId> SyntaxTree::filter_named_at(Offset offset) const {
  const auto filter = std::ranges::upper_bound(filters, offset, {}, [](const Filter& each) { return each.name.end; });
  if (filter == filters.end() || !filter->name.contains(offset)) return std::nullopt;
  return filter - filters.begin();
}

Range constraint_of(const SyntaxTree& tree, Range deduced) {
  return deduced.empty() ? deduced : Range{deduced.begin, tree.tokens_in(deduced).back().begin};
}

namespace {

class Describer {
 public:
  explicit Describer(const SyntaxTree& tree) : tree_(tree) {}

  std::string describe() {
    for (const Filter& filter : tree_.filters) add_filter(filter);
    for (const Push& push : tree_.pushes) add_push(push);
    for (const Statement& statement : tree_.statements) add_statement(statement);
    for (const auto& block : tree_.synchronized_blocks) {
      add({block.keyword.begin, block.body.end}, "synchronized " + tree_.spell(block.object));
    }
    for (const Range specifier : tree_.synchronized_specifiers) add(specifier, "synchronized member");

    std::ranges::stable_sort(lines_, {}, [](const Line& line) { return std::pair(line.range.begin, ~line.range.end); });
    std::string text;
    std::vector<Offset> open_ends;
    for (Line& line : lines_) {
      while (!open_ends.empty() && open_ends.back() <= line.range.begin) open_ends.pop_back();
      std::ranges::replace_if(line.text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
      const auto [row, column] = tree_.file->position(line.range.begin);
      text += fmt::format("{:{}}{} <{}:{}>\n", "", 2 * open_ends.size(), line.text, row, column);
      open_ends.push_back(line.range.end);
    }
    return text;
  }

 private:
  struct Line {
    Range range;
    std::string text;
  };

  void add(Range range, std::string text) { lines_.push_back({range, std::move(text)}); }

  void add_filter(const Filter& filter) {
    if (filter.kind == Filter::Kind::inline_stage) return;  // its operand stands for it
    const std::string name = filter.kind == Filter::Kind::lambda ? "lambda" : tree_.spell(filter.name);
    add(filter.range,
        fmt::format("filter {}{}: {} {} {}{}{}{}", name, tree_.spell(filter.parameters), tree_.spell(filter.input),
                    tree_.spell(filter.arrow.range), tree_.spell(filter.output), filter.is_pinned ? ", pinned" : "",
                    filter.is_remote ? ", remote" : "", filter.body ? "" : ", declared"));
    if (filter.work) add(filter.work->range(), "work " + tree_.spell(filter.work->variable));
  }

  void add_push(const Push& push) { add(push.range, tree_.spell({push.range.begin, push.range.end - 1})); }

  static const char* name_of(GraphKind kind) {
    switch (kind) {
      case GraphKind::pipeline: return "pipeline";
      case GraphKind::branches: return "branches";
      default: return "alternatives";
    }
  }

  void add_statement(const Statement& statement) {
    std::string text = statement.kind == Statement::Kind::addfilter ? "addfilter" : "statement";
    if (statement.kind == Statement::Kind::block) text = fmt::format("{} block", name_of(statement.graph.kind));
    if (!statement.capacity.empty()) text += ", capacity " + tree_.spell(statement.capacity);
    if (!statement.memory.empty()) text += ", memory " + tree_.spell(statement.memory);
    if (!statement.stop.empty()) text += ", stop " + tree_.spell(statement.stop);
    if (!statement.latency.empty()) text += ", latency " + tree_.spell(statement.latency);
    add(statement.range, text);
    if (statement.kind != Statement::Kind::block) add_graph(statement.graph);
  }

  void add_graph(const Graph& graph) {
    if (graph.kind != GraphKind::single) add(graph.range, name_of(graph.kind));
    for (std::size_t i = 0; i < graph.operands.size(); ++i) {
      add_operand(graph.operands[i], i > 0 ? graph.connectors[i - 1] : Connector{},
                  i < graph.connectors.size() ? graph.connectors[i] : Connector{});
    }
  }

  void add_operand(const Operand& operand, const Connector& before, const Connector& after) {
    std::string text = operand.graph ? "group" : "call " + tree_.spell(operand.core);
    if (operand.inline_stage) text = "inline stage " + tree_.spell(tree_.filters[*operand.inline_stage].parameters);
    if (!operand.label.empty()) text += ", label " + tree_.spell(operand.label.inside());
    if (operand.replication != Replication::none) text += ", replicated " + tree_.spell(operand.suffix);
    if (before.split == Split::first_come) text += ", split first-come";
    if (before.split == Split::broadcast) text += ", broadcast";
    if (before.split == Split::keyed) text += ", split by " + tree_.spell(before.key.inside());
    if (after.joins_first_come) text += ", joined first-come";
    if (after.zips) text += ", zipped";
    add(operand.range, text);
    if (operand.graph) add_graph(*operand.graph);
  }

  const SyntaxTree& tree_;
  std::vector<Line> lines_;
};

}  // namespace

std::string describe(const SyntaxTree& tree) { return Describer(tree).describe(); }

bool SyntaxTree::is_in_macro(Offset offset) const {
  const auto found = std::ranges::lower_bound(macro_arguments, offset, {}, &Range::end);
  return found != macro_arguments.end() && found->begin <= offset;
}

}  // namespace sluice::frontend
