#include "tools/format/masks.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "frontend/basic/invariant.hpp"
#include "frontend/syntax/parse.hpp"

namespace sluice::format {
namespace {

using frontend::Connector;
using frontend::Filter;
using frontend::Operand;
using frontend::Replication;
using frontend::Statement;

Range point(Offset offset) { return {offset, offset}; }
std::size_t width_of(Range range) { return range.end - range.begin; }
std::string tildes(std::size_t count) { return std::string().append(count, '~'); }

/// From each `// clang-format off` to its `on`.
std::vector<Range> unformatted_regions(const frontend::SyntaxTree& tree) {
  static const llvm::Regex comment(R"(/(/ clang-format (off|on)(:|[[:space:]]*$)|\* clang-format (off|on) \*/))",
                                   llvm::Regex::Newline);
  const llvm::StringRef text = tree.file->text();
  std::vector<Range> regions;
  bool is_off = false;
  llvm::SmallVector<llvm::StringRef> found;
  for (llvm::StringRef rest = text; comment.match(rest, &found); rest = text.substr(found[0].end() - text.begin())) {
    const auto offset = static_cast<Offset>(found[0].begin() - text.begin());
    const auto token = std::ranges::upper_bound(tree.tokens, offset, {}, &Range::end);
    if ((token != tree.tokens.end() && token->contains(offset)) || found[0].contains("off") == is_off) continue;
    is_off = !is_off;
    if (is_off) regions.push_back({offset, static_cast<Offset>(text.size())});
    if (!is_off) regions.back().end = offset;
  }
  return regions;
}

class Masker {
 public:
  Masker(const frontend::SyntaxTree& tree, const std::set<Range>& broken)
      : tree_(tree), text_(tree.file->text()), broken_(broken), unformatted_(unformatted_regions(tree)) {}

  Masking run() {
    for (const Filter& filter : tree_.filters) mask_filter(filter);
    for (const frontend::Push& push : tree_.pushes) mask_push(push);
    for (const Statement& statement : tree_.statements) mask_statement(statement);
    for (const frontend::SynchronizedBlock& block : tree_.synchronized_blocks)
      mask_as_lambda(block.keyword, Gap::keep, block.body.end);
    mask_other_operators();
    std::ranges::stable_sort(result_.masks, {}, &Mask::original);
    const auto overlap = [](const Mask& one, const Mask& next) { return one.original.end > next.original.begin; };
    SLUICE_CHECK(std::ranges::adjacent_find(result_.masks, overlap) == result_.masks.end());
    std::ranges::sort(result_.chains, {},
                      [](const Chain& each) { return std::pair(each.range.begin, ~each.range.end); });
    return std::move(result_);
  }

 private:
  llvm::StringRef text(Range range) const { return tree_.file->text(range); }

  bool is_unformatted(Offset offset) const {
    const auto region = std::ranges::upper_bound(unformatted_, offset, {}, &Range::end);
    return region != unformatted_.end() && region->contains(offset);
  }

  void add(Mask mask) {
    if (is_unformatted(mask.original.begin)) {
      if (mask.has_own_line) return;
      mask = {mask.original, mask.stand_in, text(mask.original).str()};
    }
    result_.masks.push_back(std::move(mask));
  }

  void replace(Range range, std::string stand_in, Gap before, Gap after) {
    add({range, std::move(stand_in), text(range).str(), before, after});
  }

  void insert(Offset offset, std::string stand_in) {
    replace(point(offset), std::move(stand_in), Gap::join, Gap::keep);
  }

  /// Has the token at `offset` start a line. A comment or a directive since `previous` may do that already.
  void break_line(Offset previous, Offset offset) {
    const llvm::StringRef gap = text({previous, offset});
    if (gap.contains("//") || gap.contains('#')) return;
    add({{static_cast<Offset>(previous + gap.rtrim().size()), offset}, "//", "", Gap::join, Gap::keep, true});
  }

  /// A statement's semicolon, or else one more character, makes up for the blank behind the keyword.
  void mask_as_lambda(Range keyword, Gap before, std::optional<Offset> statement_end) {
    replace(keyword, '[' + std::string(width_of(keyword) - (statement_end ? 2 : 1), '_') + ']', before, Gap::blank);
    if (statement_end) insert(*statement_end, ";");
  }

  void mask_filter(const Filter& filter) {
    if (filter.kind == Filter::Kind::inline_stage) return;
    mask_header(filter);
    if (!filter.work || !filter.body) return;
    mask_as_lambda(filter.work->keyword, Gap::keep, filter.work->body.end);
    // The work block gets a line of its own, even if it is all that the filter does.
    const Range before{filter.body->begin + 1, filter.work->keyword.begin};
    if (filter.kind == Filter::Kind::function && text(before).trim().empty()) break_line(before.begin, before.end);
  }

  void mask_header(const Filter& filter) {
    if (!filter.keyword.empty() && text({filter.keyword.end, filter.input.begin}).trim().empty()) {
      const std::size_t width = width_of(filter.keyword) + width_of(filter.arrow.range) - 1;
      replace(filter.keyword, std::string(width, '_') + '<', Gap::keep, Gap::blank);
    } else {
      if (!filter.keyword.empty()) replace(filter.keyword, "static", Gap::keep, Gap::keep);
      replace(point(filter.input.begin), " _<", Gap::keep, Gap::join);
    }
    replace(filter.arrow.range, ",", Gap::blank, Gap::blank);
    replace(point(filter.output.end), "> ", Gap::join, Gap::blank);
  }

  void mask_push(const frontend::Push& push) {
    if (push.kind == frontend::Push::Kind::by_return) return;
    replace(push.keyword, "_ +=", Gap::keep, Gap::blank);
    if (push.looks_like_call && text(push.value.inside()).ltrim().starts_with('(')) {
      // `push ((a, b));` needs both pairs, of which RemoveParentheses would take one.
      replace(push.value.first_byte(), "~", Gap::keep, Gap::none);
      replace(push.value.last_byte(), "++", Gap::none, Gap::keep);
    }
    if (push.kind != frontend::Push::Kind::teleport) return;
    const bool is_broken = note_chain({{push.value.begin, push.teleport.end}, push.teleport.begin});
    mask_connector({push.value.end, push.teleport.begin}, {push.arrow, false, frontend::Split::unmarked, {}},
                   is_broken);
  }

  /// Behind a condition, InsertBraces would take an attribute for the condition's, and put a brace between it and its
  /// statement.
  void mask_attributes(const Statement& statement) {
    const Offset inside = std::ranges::max(statement.attribute_arguments(), {}, &Range::begin).begin;
    if (inside == 0) return;
    auto first = std::ranges::lower_bound(tree_.tokens, statement.range.begin, {}, &Range::begin);
    for (int depth = 0; first != tree_.tokens.begin() && (depth > 0 || text(first[-1]) == "]");) {
      --first;
      depth += static_cast<int>(text(*first) == "]") - static_cast<int>(text(*first) == "[");
    }
    const bool is_controlled =
        first != tree_.tokens.begin() && llvm::is_contained({")", "else", "do"}, text(first[-1]));
    const Range all{first->begin, statement.range.begin};
    if (is_controlled && first->begin < inside && !text(all).contains("//") && !text(all).contains('{'))
      add({all, tildes(text(all).rtrim().size() + 1), text(all).rtrim().str(), Gap::keep, Gap::blank});
  }

  void mask_statement(const Statement& statement) {
    mask_attributes(statement);
    if (statement.kind == Statement::Kind::block) {
      return statement.is_in_macro ? mask_as_lambda(statement.keyword, Gap::keep, std::nullopt)
                                   : mask_as_lambda(statement.keyword, Gap::blank, statement.body.end);
    }
    if (!statement.keyword.empty())
      replace(statement.keyword, tildes(width_of(statement.keyword) + 1), Gap::keep, Gap::blank);
    mask_graph(statement.graph);
  }

  /// Returns whether it is broken.
  bool note_chain(Chain chain) {
    if (broken_.contains(chain.range)) return true;
    if (!is_unformatted(chain.range.begin)) result_.chains.push_back(chain);
    return false;
  }

  void mask_graph(const frontend::Graph& graph, bool is_nested = false) {
    const bool is_broken = !graph.connectors.empty() && note_chain({graph.range, graph.operands.back().range.begin});
    for (const auto& [index, operand] : llvm::enumerate(graph.operands)) {
      if (operand.inline_stage) mask_inline_stage(operand.core, is_nested);
      mask_operand(operand);
      if (index < graph.connectors.size())
        mask_connector({operand.range.end, graph.operands[index + 1].range.begin}, graph.connectors[index], is_broken);
    }
  }

  void mask_connector(Range between, const Connector& connector, bool is_broken) {
    const Range before{between.begin, connector.range.begin};
    const llvm::StringRef behind = text({connector.range.end, between.end});
    const bool is_after_operand = text(before).trim().empty();
    // An operator at the end of a line moves behind that line's comment, so that the comment stays with its operand.
    if (connector.key.empty() && is_after_operand && behind.ltrim().starts_with("//") && !behind.contains('#') &&
        !is_unformatted(connector.range.begin) && !is_unformatted(between.end)) {
      add({connector.range, ",", "", Gap::join, Gap::keep});
      add({point(between.end), tildes(width_of(connector.range) + 1), text(connector.range).str(), Gap::keep,
           Gap::blank});
      return;
    }
    if (!is_broken && is_after_operand && text(before).count('\n') > 1) {
      add({before, ",\n", "", Gap::join, Gap::keep});  // an empty line is no reason to break a graph
    } else {
      insert(between.begin, ",");
    }
    if (is_broken) break_line(between.begin, connector.range.begin);
    // At the start of a line there is no comma to make up for the blank behind the operator.
    const std::size_t width = width_of(connector.range) + (is_broken ? 1 : 0);
    if (connector.key.empty()) {
      const Range taken{connector.range.begin, behind.trim().empty() ? between.end : connector.range.end};
      return add({taken, tildes(width), text(connector.range).str(), Gap::blank, Gap::blank});
    }
    replace(connector.range, tildes(width - 2), Gap::blank, Gap::none);
    replace(connector.key.first_byte(), "~", Gap::none, Gap::none);
    replace(connector.key.last_byte(), " *", Gap::none, Gap::blank);
  }

  /// clang-format would break behind a parenthesis that holds several lambdas, so there each gets a pair of its own.
  void mask_inline_stage(Range stage, bool is_nested) {
    const Range keyword{stage.begin, static_cast<Offset>(stage.begin + std::strlen("work"))};
    replace(keyword, is_nested ? "([__]" : "[___]", Gap::keep, Gap::blank);
    if (is_nested) insert(stage.end, ")");
  }

  void mask_operand(const Operand& operand) {
    if (!operand.label.empty()) {
      const llvm::StringRef inside = text(operand.label.inside());
      const std::string label = '[' + (inside.contains('\n') ? inside : inside.trim()).str() + ']';
      add({operand.label, tildes(label.size() + 1), label, Gap::keep, Gap::blank});
    }
    if (operand.graph) mask_graph(*operand.graph, /*is_nested=*/true);
    if (operand.replication == Replication::tuned) {
      replace(operand.suffix, operand.inline_stage ? "()" : "++", Gap::none, Gap::keep);
    } else if (operand.replication != Replication::none) {
      replace(operand.suffix.first_byte(), "[", Gap::none, Gap::none);
      replace(operand.count.first_byte(), "~", Gap::none, Gap::none);
      if (operand.replication == Replication::chosen)
        replace(tree_.tokens_in(operand.count.inside()).front(), "_", Gap::none, Gap::none);
    }
  }

  /// Those in macros' definitions, in skipped branches and in faulty statements only have to stay whole.
  void mask_other_operators() {
    std::ranges::stable_sort(result_.masks, {}, &Mask::original);
    std::vector<Mask> others;
    for (const Range range : frontend::find_stream_operators(*tree_.file)) {
      const auto next =
          std::ranges::upper_bound(result_.masks, range.begin, {}, [](const Mask& each) { return each.original.end; });
      if (next == result_.masks.end() || next->original.begin >= range.end)
        others.push_back({range, width_of(range) == 2 ? "==" : "<=>", text(range).str()});
    }
    llvm::append_range(result_.masks, others);
  }

  const frontend::SyntaxTree& tree_;
  llvm::StringRef text_;
  const std::set<Range>& broken_;
  std::vector<Range> unformatted_;
  Masking result_;
};

}  // namespace

Masking mask_constructs(const frontend::SyntaxTree& tree, const std::set<Range>& broken) {
  return Masker(tree, broken).run();
}

}  // namespace sluice::format
