// The stream constructs of one file, as ranges of its text. Everything between them is C++.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frontend/basic/source.hpp"

namespace sluice::frontend {

/// An index into SyntaxTree::filters.
using FilterId = std::uint32_t;

enum class Split : std::uint8_t { unmarked, first_come, broadcast, keyed };
enum class GraphKind : std::uint8_t { single, pipeline, branches, alternatives };
enum class Replication : std::uint8_t { none, tuned, chosen, exact };

/// Whether the suffix is `+` or `:[+]`, which leave the number of instances to Sluice.
inline bool leaves_count_open(Replication suffix) {
  return suffix == Replication::tuned || suffix == Replication::chosen;
}

/// What stands between two operands.
struct Connector {
  Range range;  // without the key
  bool joins_first_come = false;
  Split split = Split::unmarked;
  Range key;  // with its parentheses
  bool zips = false;
};

struct Operand;

struct Graph {
  GraphKind kind = GraphKind::single;
  Range range;
  std::vector<Operand> operands;
  std::vector<Connector> connectors;
  bool is_zipped = false;  // branches before a `&=>`
};

struct Operand {
  Range range;
  Range label;  // with its brackets; empty if there is none
  Range core;   // the call, or the graph with its parentheses
  std::optional<Graph> graph;
  Replication replication = Replication::none;
  Range suffix;  // `+` or `:[...]`
  Range count;   // with its brackets
  std::optional<FilterId> inline_stage;
};

/// How a work block takes its element, as far as the text tells.
enum class Binding : std::uint8_t { lvalue, rvalue, by_type };

struct WorkBlock {
  Range keyword;
  Range variable;  // with its parentheses
  bool is_named = true;
  bool is_typed = true;  // the declaration has no `auto`
  Binding binding = Binding::rvalue;
  Range body;

  Range range() const { return {keyword.begin, body.end}; }
};

/// An inline stage has no header: its name is the word `work`, and its body is its work block. A lambda's range starts
/// at its `->`, which also stands for its name.
struct Filter {
  enum class Kind : std::uint8_t { function, lambda, inline_stage };

  Kind kind = Kind::function;
  Range range;
  Range keyword;  // empty if left out
  Range input;
  Connector arrow;
  Range output;
  bool deduces_input = false;  // it is `auto`, perhaps behind a concept
  bool deduces_output = false;
  Range name;        // with any class names before it
  Range last_name;   // without them
  Range parameters;  // with their parentheses
  Range qualifiers;  // `const`, `&`, `noexcept`: what comes before a trailing return type
  Range override_word;
  bool is_marked_virtual = false;
  bool is_pinned = false;
  bool is_replicable = false;
  bool is_remote = false;
  std::optional<Range> body;
  std::optional<WorkBlock> work;
  bool is_in_macro = false;  // in an argument of one

  bool is_deduced() const { return deduces_input || deduces_output; }
  /// Whether its body is lowered to a template, for any kind of handle.
  bool is_generic() const { return is_deduced() || kind != Kind::function; }
};

/// `push value;`, `push value => teleport;` or `return value;`.
struct Push {
  enum class Kind : std::uint8_t { output, teleport, by_return };

  Kind kind = Kind::output;
  FilterId filter = 0;
  Range range;  // from the keyword to the semicolon
  Range keyword;
  Range value;
  bool value_is_name = false;
  bool looks_like_call = false;  // as `push(x);` does
  bool value_has_comma = false;  // outside any brackets but angle brackets
  Range arrow;
  Range teleport;
};

struct Statement {
  enum class Kind : std::uint8_t { graph, block, addfilter };

  Kind kind = Kind::graph;
  std::optional<FilterId> filter;  // whose body holds it, lambdas included
  Range range;
  Range keyword;   // `addfilter`, or the operator of a block
  Graph graph;     // of a block, only the kind
  Range body;      // of a block
  Range capacity;  // these four are the arguments of its attributes
  Range memory;
  Range stop;
  Range latency;
  Offset block = 0;          // for `addfilter`: where its block starts
  Range semicolon;           // empty at the end of a macro's argument
  bool is_in_macro = false;  // directly in such an argument, whose commas it must not add to

  std::array<Range, 4> attribute_arguments() const { return {capacity, memory, stop, latency}; }
};

struct SynchronizedBlock {
  Range keyword;
  Range object;  // with its parentheses
  Range body;
};

struct Directive {
  Range range;
  Offset next_line = 0;
  bool ends_branch = false;  // #elif, #else or #endif
};

/// A #line of the user's own.
struct LineNumbering {
  Offset from;
  std::optional<unsigned> first;  // unknown if a macro gives it
};

struct SyntaxTree {
  SourceRef file;
  std::vector<Range> tokens;  // those that the C++ compiler will see, in order

  std::vector<Filter> filters;
  std::vector<Push> pushes;
  std::vector<Statement> statements;
  std::vector<SynchronizedBlock> synchronized_blocks;
  std::vector<Range> synchronized_specifiers;
  std::vector<Range> attributes;       // the text of `sluice::` attributes, which C++ must not see
  std::vector<Range> macro_arguments;  // the list of each use, in order; none lies in another
  std::vector<Range> teleport_names;   // unqualified, and so perhaps the program's own

  std::vector<Directive> directives;
  std::vector<LineNumbering> numberings;
  std::vector<Offset> skipped_branches;  // the starts of those that hold stream constructs

  std::vector<Range> broken;  // statements with a syntax error, which later phases leave out
  bool has_zip = false;
  bool has_matching_brackets = false;
  bool is_usable = true;  // false if errors leave too little to check the C++

  bool is_in_macro(Offset offset) const;
  bool has_constructs() const {
    return !filters.empty() || !statements.empty() || !synchronized_blocks.empty() ||
           !synchronized_specifiers.empty() || !attributes.empty();
  }

  /// The tokens in a range.
  std::vector<Range> tokens_in(Range range) const;
  /// Their text on one line.
  std::string spell(Range range) const;
  /// The innermost filter whose body holds `offset`.
  std::optional<FilterId> filter_around(Offset offset) const;
  /// The filter whose name holds `offset`.
  std::optional<FilterId> filter_named_at(Offset offset) const;
};

/// Of a stream type that is `auto`: the concept before that word, which may be empty.
Range constraint_of(const SyntaxTree& tree, Range deduced);

/// The constructs as an indented tree, one a line.
std::string describe(const SyntaxTree& tree);

}  // namespace sluice::frontend
