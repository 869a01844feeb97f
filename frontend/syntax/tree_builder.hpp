// Builds the syntax tree from the grammar's parse trees, group by group, and reports syntax errors.
#pragma once

#include <optional>
#include <vector>

#include "frontend/syntax/group_parser.hpp"

namespace sluice::frontend {

/// Whether the tokens end as `f()+` or `f():[n]` do.
bool ends_in_replication(Tokens tokens);

class TreeBuilder {
 public:
  TreeBuilder(SyntaxTree& tree, const Preprocessing* preprocessing, Diagnostics& diagnostics)
      : tree_(tree), preprocessing_(preprocessing), diagnostics_(diagnostics) {}

  void build(Tokens tokens) { read_declarations(tokens); }

 private:
  /// What surrounds a group of statements.
  struct Scope {
    std::optional<FilterId> filter;  // whose body it is in, with no local class between
    bool owns_returns = false;       // no lambda lies between either
    bool is_filter_body = false;
    std::optional<Offset> block;  // the enclosing graph block, with no lambda between
    bool may_be_initialiser = false;
    bool is_in_macro = false;  // in an argument of one, and not yet within a statement there
  };

  struct Attribute {
    std::string_view name;
    Range name_range;
    Range argument;
  };

  /// What has been read before the statement that it applies to.
  struct Prefix {
    bool is_controlled = false;
    std::vector<Attribute> attributes;  // of a parallel statement
  };

  // parse_declarations.cpp
  void read_declarations(Tokens tokens);
  void read_declaration(GroupParser& parser, Grammar::DeclarationContext& declaration);
  void read_other_declaration(Tokens tokens);
  void read_filter(GroupParser& parser, Grammar::FilterDeclarationContext& declaration);
  void read_filter_specifiers(Tokens tokens, Filter& filter);
  void read_stream_types(Tokens input, const Token& arrow, Tokens output, Filter& filter);
  bool is_deduced(Tokens type);
  void read_filter_lambda(Tokens tail);
  /// Returns the scope of its body.
  Scope add_filter(Filter filter);
  std::vector<Attribute> read_attributes(const Token& group);
  void reject_constructs(Tokens tokens);
  void reject_attribute(const Attribute& attribute);
  /// Looks for lambdas, attributes and misplaced operators in text that is otherwise C++.
  void read_cpp(Tokens tokens, const Scope& scope);
  std::vector<std::size_t> keyword_types(Tokens tokens) const;
  bool is_within_limits(Tokens tokens);

  // parse_statements.cpp
  void read_statements(Tokens tokens, const Scope& scope);
  std::vector<std::size_t> statement_types(Tokens tokens, const Scope& scope) const;
  bool read_prefix(GroupParser& parser, Grammar::StatementContext& statement, const Scope& scope, Prefix& prefix);
  void read_statement(GroupParser& parser, Grammar::StatementContext& statement, const Scope& scope, Prefix& prefix);
  bool report_broken_head(std::size_t first, Tokens tokens, const Scope& scope);
  void read_work(GroupParser& parser, Grammar::WorkBlockContext& block, const Scope& scope, const Prefix& prefix);
  std::optional<WorkBlock> read_work_head(Tokens tokens, const std::string& input);
  static void take_attributes(Prefix& prefix, Statement& statement);
  void read_push(GroupParser& parser, Grammar::PushStatementContext& statement, const Scope& scope);
  void add_push(const Push& push, Tokens value);
  void read_return(GroupParser& parser, Grammar::ReturnStatementContext& statement, const Scope& scope);
  void read_block(GroupParser& parser, Grammar::GraphBlockContext& block, const Scope& scope, Prefix& prefix);
  void read_addfilter(GroupParser& parser, Grammar::AddfilterStatementContext& statement, const Scope& scope);
  void read_graph_statement(GroupParser& parser, Grammar::GraphStatementContext& statement, const Scope& scope,
                            Prefix& prefix);
  void read_other_statement(Tokens tokens, const Scope& scope);
  void read_unended_statement(Tokens tokens, const Scope& scope);

  // parse_macros.cpp
  void read_macro_arguments(Tokens arguments);
  bool looks_like_macro(const Token& name) const;

  // missing_semicolons.cpp
  bool report_missing_semicolon(Tokens statement, const Scope& scope);
  bool ends_statement(Tokens tokens, std::size_t last, bool is_in_graph) const;

  // parse_graphs.cpp
  bool is_graph(GroupParser& parser, Grammar::GraphContext& graph) const;
  std::optional<Graph> read_graph(GroupParser& parser, Grammar::GraphContext& graph, const Scope& scope);
  std::optional<Operand> read_operand(GroupParser& parser, Grammar::OperandContext& operand, const Scope& scope);
  std::optional<FilterId> read_inline_stage(Tokens tokens);
  bool read_argument(const Token& group, const char* what, const Scope& scope);
  Connector read_arrow(const Token& arrow, bool in_header);
  void report_malformed_graph(Tokens tokens);

  Place at(Range range) const { return {tree_.file, range}; }
  std::string_view text(Range range) const { return tree_.file->text(range); }
  std::string_view text(const Token& token) const { return text(token.range); }

  SyntaxTree& tree_;
  const Preprocessing* preprocessing_;
  Diagnostics& diagnostics_;
};

inline bool is_for_statements(std::string_view attribute) {
  return attribute == "capacity" || attribute == "memory" || attribute == "stop" || attribute == "latency";
}

/// Whether the tokens are `work (...) { ... }`.
inline bool is_work_block(Tokens tokens) {
  return tokens.size() == 3 && tokens[0].type == Lexer::WORK && tokens[1].type == Lexer::PARENS &&
         tokens[2].type == Lexer::BRACES;
}

}  // namespace sluice::frontend
