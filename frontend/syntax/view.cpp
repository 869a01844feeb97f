#include "frontend/syntax/view.hpp"

#include <fmt/format.h>

namespace sluice::frontend {
namespace {

std::string mark(Mark kind, std::size_t number) {
  return fmt::format(" ::sluice::view::mark({}, {}); ", static_cast<int>(kind), number);
}

class ViewWriter {
 public:
  explicit ViewWriter(const SyntaxTree& tree) : tree_(tree), edits_(tree) {}

  EditedText write() {
    for (std::size_t i = 0; i < tree_.filters.size(); ++i) write_filter(tree_.filters[i], i);
    for (std::size_t i = 0; i < tree_.pushes.size(); ++i) write_push(tree_.pushes[i], i);
    for (std::size_t i = 0; i < tree_.statements.size(); ++i) write_statement(tree_.statements[i], i);
    for (const SynchronizedBlock& block : tree_.synchronized_blocks) edit_synchronized_block(tree_, block, edits_);
    for (const Range specifier : tree_.synchronized_specifiers) {
      edits_.replace(specifier, fmt::format("__attribute__((annotate(\"{}\")))", synchronized_annotation));
    }
    for (const Range attribute : tree_.attributes) edits_.erase(attribute);
    for (const Range broken : tree_.broken) edits_.replace(broken, "{}");
    return edits_.apply();
  }

 private:
  void write_filter(const Filter& filter, std::size_t number) {
    if (filter.kind != Filter::Kind::inline_stage) write_header(filter);
    if (!filter.body) return;
    Text head = mark(Mark::filter, number);
    // An inline stage may stand in another deduced filter, and a template parameter cannot be hidden.
    const std::string parameter = fmt::format("sluice_input{}", number);
    if (filter.is_deduced()) head = head + "using sluice_input [[maybe_unused]] = " + parameter + "; ";
    if (filter.deduces_input) {
      head = head + "using sluice_in [[maybe_unused]] = sluice_input; ";
    } else {
      const Text input = filter.is_deduced() ? Text("typename ::sluice::detail::Given<") + filter.input +
                                                   " >::template Or<sluice_input>"
                                             : Text(filter.input);
      head = head + "using sluice_in [[maybe_unused]] = ::sluice::view::Element<" + input + " >; ";
    }
    if (!filter.deduces_output)
      head = head + "using sluice_out [[maybe_unused]] = ::sluice::view::Element<" + filter.output + " >; ";
    if (const auto& work = filter.work) {
      edit_work_head(*work, {},
                     Text("::sluice::view::Elements<sluice_in, ") + binding_argument(*work, work->binding) + ">{}",
                     edits_);
    }
    if (!filter.is_deduced()) return edits_.insert(filter.body->begin + 1, head);

    const Range constraint = filter.deduces_input ? constraint_of(tree_, filter.input) : Range();
    head = Text("[&]<") + (constraint.empty() ? Text("class") : Text(constraint)) + " " + parameter + ">() {" + head;
    if (filter.kind == Filter::Kind::inline_stage) {
      edits_.wrap(filter.range, Text("::sluice::view::work(") + head, " })");
    } else {
      edits_.insert(filter.body->begin + 1, Text(" ::sluice::view::defer(") + head);
      edits_.replace(filter.body->last_byte(), "}); }");
    }
  }

  void write_header(const Filter& filter) {
    if (!filter.keyword.empty()) edits_.erase(filter.keyword);
    if (filter.deduces_input) edits_.replace(filter.input, "::sluice::detail::Deduced");
    if (filter.deduces_output) edits_.replace(filter.output, "::sluice::detail::Deduced");
    // Without `typename`, a requires-clause before the filter would take the `::` as its own.
    edits_.wrap({filter.input.begin, filter.output.end}, " typename ::sluice::view::Filter<", " > ");
    edits_.replace(filter.arrow.range, ", ");
  }

  Text pushed_type(const Push& push) const {
    if (push.kind == Push::Kind::teleport) return Text("::sluice::view::Sent<decltype((") + push.teleport + "))>";
    const Filter& filter = tree_.filters[push.filter];
    return filter.deduces_output ? Text(constraint_of(tree_, filter.output)) + " auto" : Text("sluice_out");
  }

  void write_push(const Push& push, std::size_t number) {
    edits_.replace(push.keyword, Text("{" + mark(Mark::push, number) + "[[maybe_unused]] ") + pushed_type(push) +
                                     " sluice_element = ");
    // Whether the name is a local, and so really moved, is for the checker to say.
    if (push.value_is_name) edits_.wrap(push.value, "::sluice::view::moved(", ")");
    if (push.kind == Push::Kind::teleport) {
      edits_.replace(push.arrow, ";");
      write_value(push.teleport);
    }
    edits_.replace(push.range.last_byte(), push.kind == Push::Kind::by_return ? "; return; }" : "; }");
  }

  void write_statement(const Statement& statement, std::size_t number) {
    Text head = "{" + mark(Mark::statement, number);
    for (const Range limit : statement.attribute_arguments()) {
      if (!limit.empty()) head = head + value_head(limit) + limit + "); } ";
    }
    if (!statement.keyword.empty()) edits_.erase(statement.keyword);
    if (statement.kind != Statement::Kind::block) write_graph(statement.graph);
    if (!statement.semicolon.empty()) edits_.erase(statement.semicolon);
    edits_.wrap(statement.range, head, mark(Mark::end, number) + "}");
    enclose_in_macro(statement, edits_);
  }

  void write_graph(const Graph& graph) {
    for (const Connector& connector : graph.connectors) {
      edits_.erase(connector.range);
      if (connector.split == Split::keyed) write_bracketed_value(connector.key);
    }
    for (const Operand& operand : graph.operands) write_operand(operand);
  }

  void write_operand(const Operand& operand) {
    if (!operand.label.empty()) write_bracketed_value(operand.label);
    if (operand.graph) {
      erase_brackets(operand.core);
      write_graph(*operand.graph);
    } else {
      edits_.wrap(operand.core, "{" + mark(Mark::call, operand.core.begin), "; }");
    }
    if (operand.replication == Replication::exact) {
      edits_.erase(operand.suffix.first_byte());
      write_bracketed_value(operand.count);
    } else if (operand.replication != Replication::none) {
      edits_.erase(operand.suffix);
    }
  }

  static std::string value_head(Range value) {
    return "{" + mark(Mark::value, value.begin) + "[[maybe_unused]] auto&& sluice_value = (";
  }

  void write_value(Range value) { edits_.wrap(value, value_head(value), "); }"); }

  void write_bracketed_value(Range bracketed) {
    erase_brackets(bracketed);
    write_value(bracketed.inside());
  }

  void erase_brackets(Range bracketed) {
    edits_.erase(bracketed.first_byte());
    edits_.erase(bracketed.last_byte());
  }

  const SyntaxTree& tree_;
  Edits edits_;
};

}  // namespace

EditedText make_view(const SyntaxTree& tree) { return ViewWriter(tree).write(); }

void enclose_in_macro(const Statement& statement, Edits& edits) {
  if (statement.is_in_macro)
    edits.wrap(statement.range, "([&] { ",
               statement.semicolon.empty() && statement.kind != Statement::Kind::block ? " }())" : " }());");
}

void edit_synchronized_block(const SyntaxTree& tree, const SynchronizedBlock& block, Edits& edits) {
  // Each has a name of its own, since nested ones would shadow each other.
  const auto [line, column] = tree.file->position(block.keyword.begin);
  edits.replace(block.keyword,
                fmt::format("{{ const ::sluice::detail::Synchronized sluice_lock_at_{}_{}{{", line, column));
  edits.wrap({block.keyword.begin, block.object.end}, {}, "};");
  edits.wrap({block.keyword.begin, block.body.end}, {}, " }");
}

Text binding_argument(const WorkBlock& work, Binding binding) {
  switch (binding) {
    case Binding::lvalue: return "int&";
    case Binding::rvalue: return "void";
    default: return Text("typename ::sluice::detail::Declared<void") + work.variable + ">::Type";
  }
}

void edit_work_head(const WorkBlock& work, const Text& before, const Text& elements, Edits& edits) {
  edits.replace(work.keyword, before + "for");
  edits.insert(work.variable.begin + 1, "[[maybe_unused]] ");
  edits.replace(work.variable.last_byte(), Text(work.is_named ? " : " : " sluice_unnamed : ") + elements + ")");
}

}  // namespace sluice::frontend
