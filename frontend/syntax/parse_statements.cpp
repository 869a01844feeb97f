#include <algorithm>
#include <utility>

#include "frontend/syntax/tree_builder.hpp"

namespace sluice::frontend {
namespace {

/// Whether a token can follow a macro only if that macro is the head of a statement.
bool starts_statement(const Token& token) {
  switch (token.type) {
    case Lexer::BRACES:
    case Lexer::ATTRIBUTE:
    case Lexer::MACRO: return true;
    case Lexer::PARENS: return std::ranges::any_of(token.children, is_stream_operator);
    default: return token.type >= Lexer::ADDFILTER && token.type <= Lexer::NAME;
  }
}

bool is_just_a_name(Tokens tokens) {
  if (tokens.size() != 1) return false;
  if (tokens[0].type == Lexer::PARENS) return is_just_a_name(tokens[0].children);
  return tokens[0].type == Lexer::NAME || (tokens[0].type >= Lexer::ADDFILTER && tokens[0].type <= Lexer::WORK);
}

bool is_one_variable(Tokens tokens) {
  int depth = 0;
  for (const Token& token : tokens) {
    depth += static_cast<int>(token.type == Lexer::LESS) - static_cast<int>(token.type == Lexer::GREATER);
    if (depth <= 0 && (token.type == Lexer::COMMA || token.type == Lexer::ASSIGN || token.type == Lexer::COLON ||
                       token.type == Lexer::SEMICOLON))
      return false;
  }
  return !tokens.empty();
}

Binding binding_of(Tokens variable, std::string_view text) {
  int depth = 0;
  bool is_spelled_out = false;
  for (const Token& token : variable) {
    depth += static_cast<int>(token.type == Lexer::LESS) - static_cast<int>(token.type == Lexer::GREATER);
    if (depth > 0) continue;
    if (token.type == Lexer::AMPERSAND) return Binding::lvalue;
    is_spelled_out |= token.type == Lexer::AND || token.type == Lexer::BUILTIN_TYPE || token.type == Lexer::BRACKETS;
  }
  return is_spelled_out || text.find("auto") != std::string_view::npos ? Binding::rvalue : Binding::by_type;
}

}  // namespace

/// The tokens' types, with the words that are not keywords in this scope turned into names.
std::vector<std::size_t> TreeBuilder::statement_types(Tokens tokens, const Scope& scope) const {
  std::vector<std::size_t> types = keyword_types(tokens);
  const Token end{0, {}};
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& next = i + 1 < tokens.size() ? tokens[i + 1] : end;
    std::size_t& type = types[i];
    const bool names_scope = next.type == Lexer::SCOPE && next.range.begin == tokens[i].range.end;
    const bool is_name = ((type == Lexer::PUSH || type == Lexer::WORK) && (!scope.filter || names_scope)) ||
                         (type == Lexer::ADDFILTER && (names_scope || (!scope.block && next.type != Lexer::NAME)));
    if (is_name) type = Lexer::NAME;
    if (type == Lexer::MACRO && starts_statement(next)) type = Lexer::PREFIX;

    // With no preprocessor, a call that a statement follows must be a macro.
    const bool is_first = i == 0 || types[i - 1] == Lexer::SEMICOLON || types[i - 1] == Lexer::BRACES;
    if (preprocessing_ == nullptr && is_first && type == Lexer::NAME && next.type == Lexer::PARENS &&
        i + 2 < tokens.size() && starts_statement(tokens[i + 2])) {
      type = types[i + 1] = Lexer::PREFIX;
    }
  }
  return types;
}

void TreeBuilder::read_statements(Tokens tokens, const Scope& scope) {
  if (tokens.empty() || !is_within_limits(tokens)) return;
  GroupParser parser(tokens, statement_types(tokens, scope));
  Grammar::StatementsContext& list = parser.parse_anything(&Grammar::statements);

  Prefix prefix;
  for (Grammar::StatementContext* statement : list.statement()) {
    if (read_prefix(parser, *statement, scope, prefix)) continue;
    read_statement(parser, *statement, scope, prefix);
    for (const Attribute& unused : prefix.attributes) reject_attribute(unused);
    prefix = {};
  }
  if (list.unendedStatement() != nullptr) read_unended_statement(parser.tokens(list.unendedStatement()), scope);
}

bool TreeBuilder::read_prefix(GroupParser& parser, Grammar::StatementContext& statement, const Scope& scope,
                              Prefix& prefix) {
  const Tokens tokens = parser.tokens(&statement);
  if (dynamic_cast<Grammar::ControlStatementContext*>(&statement) != nullptr) {
    read_cpp(tokens, scope);
    prefix.is_controlled |= tokens.back().type != Lexer::COLON;
    return true;
  }
  if (dynamic_cast<Grammar::PrefixStatementContext*>(&statement) == nullptr) return false;
  if (tokens[0].type != Lexer::ATTRIBUTE) return read_cpp(tokens, scope), true;
  for (const Attribute& attribute : read_attributes(tokens[0])) {
    is_for_statements(attribute.name) ? prefix.attributes.push_back(attribute) : reject_attribute(attribute);
  }
  return true;
}

void TreeBuilder::take_attributes(Prefix& prefix, Statement& statement) {
  for (const Attribute& attribute : std::exchange(prefix.attributes, {})) {
    if (attribute.name == "capacity") statement.capacity = attribute.argument;
    if (attribute.name == "memory") statement.memory = attribute.argument;
    if (attribute.name == "latency") statement.latency = attribute.argument;
    if (attribute.name == "stop") statement.stop = attribute.argument;
  }
}

void TreeBuilder::read_statement(GroupParser& parser, Grammar::StatementContext& statement, const Scope& scope,
                                 Prefix& prefix) {
  const Tokens tokens = parser.tokens(&statement);
  Scope inner = scope;
  inner.is_filter_body = false;
  if (dynamic_cast<Grammar::CompoundStatementContext*>(&statement) != nullptr) {
    read_statements(tokens[0].children, inner);
  } else if (dynamic_cast<Grammar::LocalClassContext*>(&statement) != nullptr) {
    read_cpp(tokens.first(tokens.size() - 1), scope);
    read_declarations(tokens.back().children);
  } else if (dynamic_cast<Grammar::SynchronizedBlockContext*>(&statement) != nullptr) {
    if (read_argument(tokens[1], "'synchronized (...)'", scope)) {
      tree_.synchronized_blocks.push_back({tokens[0].range, tokens[1].range, tokens[2].range});
    } else {
      tree_.broken.push_back({tokens[0].range.begin, tokens[1].range.end});
    }
    read_statements(tokens[2].children, inner);
  } else if (auto* work = dynamic_cast<Grammar::WorkBlockContext*>(&statement)) {
    read_work(parser, *work, scope, prefix);
  } else if (auto* filter = dynamic_cast<Grammar::LocalFilterContext*>(&statement)) {
    read_filter(parser, *filter->filterDeclaration());
  } else if (report_missing_semicolon(tokens, scope)) {
    return;
  } else if (auto* push = dynamic_cast<Grammar::PushStatementContext*>(&statement)) {
    read_push(parser, *push, scope);
  } else if (auto* exit = dynamic_cast<Grammar::ReturnStatementContext*>(&statement)) {
    read_return(parser, *exit, scope);
  } else if (auto* block = dynamic_cast<Grammar::GraphBlockContext*>(&statement)) {
    read_block(parser, *block, scope, prefix);
  } else if (auto* addition = dynamic_cast<Grammar::AddfilterStatementContext*>(&statement)) {
    read_addfilter(parser, *addition, scope);
  } else if (dynamic_cast<Grammar::PushAsNameContext*>(&statement) != nullptr) {
    read_cpp(tokens, scope);
  } else if (statement.getStart()->getType() == Lexer::PUSH || statement.getStart()->getType() == Lexer::ADDFILTER) {
    const bool is_push = tokens[0].type == Lexer::PUSH;
    if (tokens.size() == 2) {
      diagnostics_.error(at(tokens[1].range), message::expected_expression, is_push ? "'push'" : "'addfilter'");
    } else if (is_push) {
      report_malformed_graph(tokens);
    } else {
      diagnostics_.error(at(tokens[0].range), message::addfilter_takes_one)
          .fix({tokens[1].range.begin, tokens[1].range.begin}, "(")
          .fix({tokens.back().range.begin, tokens.back().range.begin}, ")");
    }
    tree_.broken.push_back(parser.range(&statement));
  } else if (report_broken_head(statement.getStart()->getType(), tokens, scope)) {
    tree_.broken.push_back(parser.range(&statement));
  } else if (auto* graph = dynamic_cast<Grammar::GraphStatementContext*>(&statement)) {
    read_graph_statement(parser, *graph, scope, prefix);
  } else {
    read_other_statement(tokens, scope);
  }
}

/// Reports a `work` or `synchronized` block that lacks a part, if the statement cannot be C++ either.
bool TreeBuilder::report_broken_head(std::size_t first, Tokens tokens, const Scope& scope) {
  if ((first != Lexer::WORK && first != Lexer::SYNCHRONIZED) || tokens.size() < 2) return false;
  if (tokens.size() > 2 && tokens[1].type == Lexer::PARENS && starts_statement(tokens[2])) {
    diagnostics_.error(at(tokens[2].range), message::expected_braces, text(tokens[0]));
    return true;
  }
  const Tokens inside = tokens[1].children;
  if (first != Lexer::WORK || tokens[1].type != Lexer::BRACES ||
      std::ranges::find(inside, Lexer::SEMICOLON, &Token::type) == inside.end()) {
    return false;
  }
  diagnostics_.error(at(tokens[1].range.first_byte()), message::work_without_variable,
                     tree_.spell(tree_.filters[scope.filter.value_or(0)].input));
  return true;
}

void TreeBuilder::read_work(GroupParser& parser, Grammar::WorkBlockContext& block, const Scope& scope,
                            const Prefix& prefix) {
  const Tokens tokens = parser.tokens(&block);
  const FilterId id = scope.filter.value_or(0);
  const Filter& filter = tree_.filters[id];
  if (!scope.is_filter_body || prefix.is_controlled) {
    diagnostics_.error(at(tokens[0].range), message::nested_work_block);
  } else if (filter.work) {
    diagnostics_.error(at(tokens[0].range), message::second_work_block, tree_.spell(filter.name))
        .note(at(filter.work->keyword), message::note_first_work_block);
  } else if (const std::optional<WorkBlock> work = read_work_head(tokens, tree_.spell(filter.input))) {
    tree_.filters[id].work = work;
    Scope inner = scope;
    inner.is_filter_body = false;
    return read_statements(tokens[2].children, inner);
  }
  tree_.broken.push_back(parser.range(&block));
}

std::optional<WorkBlock> TreeBuilder::read_work_head(Tokens tokens, const std::string& input) {
  const Tokens variable = tokens[1].children;
  if (!is_one_variable(variable)) {
    diagnostics_.error(at(tokens[1].range), message::work_without_variable, input);
    return std::nullopt;
  }
  GroupParser declaration(variable, keyword_types(variable));
  // A macro with arguments is taken to make the whole declaration, and one without to be a type.
  const bool is_macro = variable.size() == 1 && variable[0].type == Lexer::MACRO && text(variable[0]).ends_with(')');
  const bool is_named = is_macro || declaration.parse(&Grammar::unnamedVariable) == nullptr;
  const bool is_typed = !is_macro && std::ranges::none_of(variable, [&](const Token& each) {
    return text(each) == "auto" || text(each) == "sluice_input";
  });
  reject_constructs(variable);
  read_cpp(variable, {});
  return WorkBlock{tokens[0].range, tokens[1].range, is_named, is_typed, binding_of(variable, text(tokens[1])),
                   tokens[2].range};
}

void TreeBuilder::read_push(GroupParser& parser, Grammar::PushStatementContext& statement, const Scope& scope) {
  Push push;
  push.filter = scope.filter.value_or(0);
  push.range = parser.range(&statement);
  push.keyword = parser.token(statement.PUSH()).range;
  push.value = parser.range(statement.value);
  const Tokens value = parser.tokens(statement.value);
  push.looks_like_call = value.size() == 1 && value[0].type == Lexer::PARENS && statement.target == nullptr;
  push.value_has_comma = std::ranges::find(value, Lexer::COMMA, &Token::type) != value.end();
  read_cpp(value, scope);
  if (statement.target != nullptr) {
    push.kind = Push::Kind::teleport;
    push.arrow = parser.token(statement.ARROW()).range;
    push.teleport = parser.range(statement.target);
    if (text(push.arrow) == "=>*") {  // `push x =>*pointer;`
      push.teleport.begin = --push.arrow.end;
    } else if (text(push.arrow) != "=>") {
      diagnostics_.error(at(push.arrow), message::misplaced_marker, text(push.arrow), "in a 'push'")
          .fix(push.arrow, "=>");
    }
    read_cpp(parser.tokens(statement.target), scope);
  }
  add_push(push, value);
}

void TreeBuilder::add_push(const Push& push, Tokens value) {
  if (push.kind != Push::Kind::teleport && value[0].type == Lexer::BRACES &&
      tree_.filters[push.filter].deduces_output) {
    diagnostics_.error(at(push.value), message::deduced_from_list);
    tree_.is_usable = false;
  }
  tree_.pushes.push_back(push);
}

void TreeBuilder::read_return(GroupParser& parser, Grammar::ReturnStatementContext& statement, const Scope& scope) {
  const Tokens value = parser.tokens(statement.expression());
  read_cpp(value, scope);
  if (!scope.owns_returns) return;
  Push push;
  push.kind = Push::Kind::by_return;
  push.filter = scope.filter.value_or(0);
  push.range = parser.range(&statement);
  push.keyword = parser.token(statement.RETURN()).range;
  push.value = GroupParser::range_of(value);
  push.value_is_name = is_just_a_name(value);
  add_push(push, value);
}

void TreeBuilder::read_block(GroupParser& parser, Grammar::GraphBlockContext& block, const Scope& scope,
                             Prefix& prefix) {
  const Tokens tokens = parser.tokens(&block);
  Statement statement;
  statement.kind = Statement::Kind::block;
  statement.filter = scope.filter;
  statement.range = parser.range(&block);
  statement.keyword = tokens[0].range;
  statement.body = tokens[1].range;
  statement.is_in_macro = scope.is_in_macro;
  take_attributes(prefix, statement);
  statement.graph.kind = block.BRANCH() != nullptr ? GraphKind::branches : GraphKind::alternatives;
  if (block.ARROW() != nullptr) {
    statement.graph.kind = GraphKind::pipeline;
    if (text(tokens[0]) != "=>") {
      diagnostics_.error(at(tokens[0].range), message::misplaced_marker, text(tokens[0]), "before a block")
          .fix(tokens[0].range, "=>");
    }
  }
  tree_.statements.push_back(statement);
  Scope inner = scope;
  inner.is_filter_body = false;
  inner.block = statement.range.begin;
  inner.is_in_macro = false;
  read_statements(tokens[1].children, inner);
}

void TreeBuilder::read_addfilter(GroupParser& parser, Grammar::AddfilterStatementContext& statement,
                                 const Scope& scope) {
  const Range keyword = parser.token(statement.ADDFILTER()).range;
  std::optional<Operand> operand;
  if (scope.block) {
    operand = read_operand(parser, *statement.operand(), scope);
  } else {
    diagnostics_.error(at(keyword), message::addfilter_outside_block);
  }
  if (!operand) return tree_.broken.push_back(parser.range(&statement));
  Statement addition;
  addition.kind = Statement::Kind::addfilter;
  addition.filter = scope.filter;
  addition.range = parser.range(&statement);
  addition.keyword = keyword;
  addition.semicolon = addition.range.last_byte();
  addition.graph.range = operand->range;
  addition.graph.operands.push_back(std::move(*operand));
  addition.block = scope.block.value_or(0);
  tree_.statements.push_back(std::move(addition));
}

void TreeBuilder::read_graph_statement(GroupParser& parser, Grammar::GraphStatementContext& statement,
                                       const Scope& scope, Prefix& prefix) {
  const Tokens tokens = parser.tokens(&statement);
  if (tokens[0].type == Lexer::RETURN) return read_other_statement(tokens, scope);
  if (prefix.attributes.empty() && !is_graph(parser, *statement.graph())) return read_cpp(tokens, scope);
  Statement result;
  result.filter = scope.filter;
  result.range = parser.range(&statement);
  result.semicolon = tokens.back().range;
  result.is_in_macro = scope.is_in_macro;
  take_attributes(prefix, result);
  Scope inner = scope;
  inner.is_in_macro = false;
  std::optional<Graph> graph = read_graph(parser, *statement.graph(), inner);
  if (!graph) return tree_.broken.push_back(result.range);
  result.graph = std::move(*graph);
  tree_.statements.push_back(std::move(result));
}

void TreeBuilder::read_other_statement(Tokens tokens, const Scope& scope) {
  if (std::ranges::none_of(tokens, is_stream_operator)) return read_cpp(tokens, scope);
  report_malformed_graph(tokens);
  tree_.broken.push_back(GroupParser::range_of(tokens));
}

void TreeBuilder::read_unended_statement(Tokens tokens, const Scope& scope) {
  const std::size_t second = tokens.size() > 1 ? tokens[1].type : 0;
  const bool is_push = scope.filter && tokens[0].type == Lexer::PUSH &&
                       (!scope.may_be_initialiser || second == Lexer::NAME || second == Lexer::LITERAL);
  const bool is_return = scope.owns_returns && tokens[0].type == Lexer::RETURN;
  const bool is_addition = scope.block && tokens[0].type == Lexer::ADDFILTER;
  const bool is_keyword = is_push || is_return || is_addition;
  if (scope.filter && tokens[0].type == Lexer::WORK && report_broken_head(Lexer::WORK, tokens, scope)) {
    return tree_.broken.push_back(GroupParser::range_of(tokens));
  }
  if (!is_keyword && std::ranges::none_of(tokens, is_stream_operator)) return read_cpp(tokens, scope);
  if (report_missing_semicolon(tokens, scope)) return;
  const Range end{tokens.back().range.end, tokens.back().range.end};
  const std::string what = is_keyword ? fmt::format("'{}'", text(tokens[0])) : "the parallel statement";
  diagnostics_.error(at(end), message::expected_semicolon, what).fix(end, ";");
  tree_.broken.push_back(GroupParser::range_of(tokens));
}

}  // namespace sluice::frontend
