#include <algorithm>
#include <deque>
#include <utility>

#include "frontend/syntax/tree_builder.hpp"

namespace sluice::frontend {
namespace {

bool is_for_statements(std::string_view attribute) { return attribute == "capacity" || attribute == "memory"; }

bool has_type(Tokens tokens, std::size_t type) { return std::ranges::find(tokens, type, &Token::type) != tokens.end(); }

/// Whether the inside of braces can be more than an initialiser list.
bool may_hold_statements(Tokens tokens) {
  return std::ranges::any_of(tokens,
                             [](const Token& token) {
                               return token.type == Lexer::SEMICOLON || token.type == Lexer::PUSH ||
                                      is_stream_operator(token);
                             }) ||
         (!has_type(tokens, Lexer::COMMA) && has_type(tokens, Lexer::BRACES));
}

/// Angle brackets are the only nesting that the grammar itself follows. A `<` that nothing closes, or that is around
/// more levels than any template has, is a comparison, and the grammar is spared trying it as a bracket.
void mark_comparisons(std::vector<std::size_t>& types) {
  std::deque<std::size_t> open;
  const auto give_up_beyond = [&](std::size_t depth) {
    for (; open.size() > depth; open.pop_front()) types[open.front()] = Lexer::OTHER;
  };
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (types[i] == Lexer::LESS) open.push_back(i);
    if (types[i] == Lexer::GREATER && !open.empty()) open.pop_back();
    give_up_beyond(types[i] == Lexer::SEMICOLON || types[i] == Lexer::ARROW ? 0 : deepest_nesting);
  }
  give_up_beyond(0);
}

}  // namespace

bool is_readable_text(const SourceFile& file, Diagnostics& diagnostics) {
  if (is_sluice_path(file.path()) && file.text().size() > largest_file_mebibytes << 20U) {
    diagnostics.error({}, message::file_too_large, file.path(), largest_file_mebibytes);
    return false;
  }
  const bool is_binary = file.text().find('\0') != std::string_view::npos;
  if (is_binary) diagnostics.error({}, message::binary_file, file.path());
  return !is_binary;
}

SyntaxTree parse(SourceRef file, const Preprocessing* preprocessing, Diagnostics& diagnostics) {
  SyntaxTree tree;
  tree.file = std::move(file);
  tree.is_usable = false;
  if (!is_readable_text(*tree.file, diagnostics)) return tree;
  if (const auto tokens = read_tokens(tree, preprocessing, diagnostics)) {
    tree.is_usable = true;
    TreeBuilder(tree, preprocessing, diagnostics).build(*tokens);
  }
  return tree;
}

/// The tokens' types, with the words that the program has made its own turned into names.
std::vector<std::size_t> TreeBuilder::keyword_types(Tokens tokens) const {
  std::vector<std::size_t> types = GroupParser::types_of(tokens);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (i + 1 < tokens.size() && types[i + 1] == Lexer::PARENS && text(tokens[i]) == "_Pragma")
      types[i] = types[i + 1] = Lexer::PREFIX;
    if (types[i] != Lexer::SYNCHRONIZED && types[i] != Lexer::ADDFILTER) continue;
    const bool is_own = preprocessing_ != nullptr && preprocessing_->own_words.contains(text(tokens[i]));
    if (is_own) types[i] = Lexer::NAME;
  }
  mark_comparisons(types);
  return types;
}

/// Templates that open one inside the other, as in `A<A<A<`, are nested brackets for certain.
bool TreeBuilder::is_within_limits(Tokens tokens) {
  std::size_t depth = 0;
  for (const Token& token : tokens) {
    if (token.type != Lexer::LESS && token.type != Lexer::NAME && token.type != Lexer::SCOPE) depth = 0;
    if (token.type == Lexer::LESS && ++depth > deepest_nesting) {
      diagnostics_.error(at(token.range), message::nested_too_deeply, deepest_nesting);
      tree_.is_usable = false;
      return false;
    }
  }
  return true;
}

void TreeBuilder::read_declarations(Tokens tokens) {
  if (tokens.empty() || !is_within_limits(tokens)) return;
  GroupParser parser(tokens, keyword_types(tokens));
  Grammar::DeclarationsContext& list = parser.parse_anything(&Grammar::declarations);
  for (Grammar::DeclarationContext* declaration : list.declaration()) read_declaration(parser, *declaration);
  if (list.unendedDeclaration() != nullptr) read_other_declaration(parser.tokens(list.unendedDeclaration()));
}

void TreeBuilder::read_declaration(GroupParser& parser, Grammar::DeclarationContext& declaration) {
  if (declaration.filterDeclaration() != nullptr) return read_filter(parser, *declaration.filterDeclaration());
  if (declaration.scope != nullptr) {
    read_cpp(parser.tokens(declaration.scope), {});
    return read_declarations(parser.token(declaration.BRACES()).children);
  }
  if (Grammar::MalformedFilterContext* filter = declaration.malformedFilter();
      filter != nullptr && !has_type(parser.tokens(filter), Lexer::ARROW)) {
    diagnostics_.error(at(parser.token(filter->FILTER()).range), message::malformed_filter);
    tree_.is_usable = false;
    return;
  }
  if (Grammar::SynchronizedMemberContext* member = declaration.synchronizedMember()) {
    tree_.synchronized_specifiers.push_back(parser.token(member->SYNCHRONIZED()).range);
  }
  read_other_declaration(parser.tokens(&declaration));
}

void TreeBuilder::read_other_declaration(Tokens tokens) {
  const auto stray = std::ranges::find_if(tokens, is_stream_operator);
  if (stray == tokens.end()) return read_cpp(tokens, {});
  const Tokens before(tokens.begin(), stray);
  const bool follows_call = has_type(before, Lexer::PARENS) && !has_type(before, Lexer::FILTER);
  if (has_type(before, Lexer::ASSIGN)) {
    diagnostics_.error(at(stray->range), message::operator_in_expression, text(*stray));
  } else if (follows_call || (before.empty() && has_type(tokens, Lexer::BRACES))) {
    diagnostics_.error(at(tokens.front().range), message::statement_outside_function);
  } else {
    diagnostics_.error(at(stray->range), message::malformed_filter);
  }
  tree_.is_usable = false;  // every use of what was meant to be declared would be an error too
}

void TreeBuilder::read_filter(GroupParser& parser, Grammar::FilterDeclarationContext& declaration) {
  Filter filter;
  filter.range = parser.range(&declaration);
  if (declaration.keyword != nullptr) filter.keyword = parser.token(declaration.keyword).range;
  filter.input = parser.range(declaration.input);
  filter.output = parser.range(declaration.output);
  filter.name = parser.range(declaration.declaratorName());
  const std::vector<antlr4::tree::TerminalNode*> scopes = declaration.declaratorName()->SCOPE();
  const Token& last_name =
      scopes.empty() ? parser.tokens(declaration.declaratorName()).front() : *std::next(&parser.token(scopes.back()));
  filter.last_name = {last_name.range.begin, filter.name.end};
  const Token& parameters = parser.token(declaration.parameters);
  filter.parameters = parameters.range;
  const auto qualifiers = declaration.functionQualifier();
  filter.qualifiers = {parameters.range.end,
                       qualifiers.empty() ? parameters.range.end : parser.range(qualifiers.back()).end};
  if (declaration.body != nullptr) filter.body = parser.token(declaration.body).range;

  const Tokens all = parser.tokens(&declaration);
  const Tokens header = all.first(all.size() - 1);
  const auto arrow = std::ranges::find(header, Lexer::ARROW, &Token::type);
  filter.arrow = read_arrow(*arrow, /*in_header=*/true);
  read_filter_specifiers(header, filter);

  const auto id = static_cast<FilterId>(tree_.filters.size());
  tree_.filters.push_back(filter);
  if (declaration.body == nullptr) return;
  Scope scope;
  scope.filter = id;
  scope.owns_returns = scope.is_filter_body = true;
  read_statements(all.back().children, scope);
}

/// For text that lowering copies elsewhere, where the edits of a construct in it would not follow.
void TreeBuilder::reject_constructs(Tokens tokens) {
  for (const Token& token : tokens) {
    reject_constructs(token.children);
    if (!is_stream_operator(token)) continue;
    diagnostics_.error(at(token.range), message::operator_in_expression, text(token));
    tree_.is_usable = false;
  }
}

void TreeBuilder::read_filter_specifiers(Tokens tokens, Filter& filter) {
  const std::vector<std::size_t> types = keyword_types(tokens);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const bool is_before = token.range.end <= filter.input.begin;
    const bool is_behind = token.range.begin >= filter.parameters.end;
    reject_constructs(token.children);
    if (token.type == Lexer::ATTRIBUTE) {
      for (const Attribute& attribute : read_attributes(token)) {
        filter.is_pinned |= attribute.name == "pinned";
        filter.is_replicable |= attribute.name == "replicable";
        if (is_for_statements(attribute.name)) reject_attribute(attribute);
      }
    } else if (is_before && types[i] == Lexer::SYNCHRONIZED) {
      diagnostics_.error(at(token.range), message::synchronized_filter).fix(token.range, "");
      tree_.attributes.push_back(token.range);
    } else if (text(token) == "auto" && Range{filter.input.begin, filter.output.end}.contains(token.range.begin)) {
      diagnostics_.error(at(token.range), message::deduced_element);
      tree_.is_usable = false;
    } else if (is_behind && text(token) == "try") {
      diagnostics_.error(at(token.range), message::function_try_block);
      tree_.is_usable = false;
    } else if (token.type != Lexer::ARROW) {
      filter.is_marked_virtual |= text(token) == "virtual";
      if (is_behind && text(token) == "override") filter.override_word = token.range;
      // A name is known to be a template's by the token behind it.
      read_cpp(tokens.subspan(i, i + 1 < tokens.size() && types[i + 1] == Lexer::LESS ? 2 : 1), {});
    }
  }
}

/// Returns the well-formed attributes of Sluice in `[[...]]`, and notes their text for removal.
std::vector<TreeBuilder::Attribute> TreeBuilder::read_attributes(const Token& group) {
  const auto is_sluice = [&](const Token& token) { return text(token) == "sluice"; };
  if (std::ranges::none_of(group.children, is_sluice)) return {};
  GroupParser parser(group.children);
  Grammar::AttributesContext* const parsed = parser.parse(&Grammar::attributes);
  if (parsed == nullptr) return {};  // Clang says what is wrong
  Grammar::AttributesContext& list = *parsed;

  std::vector<Attribute> attributes;
  std::vector<Range> ranges;
  for (Grammar::AttributeContext* entry : list.attribute()) {
    Grammar::WordContext* const space = entry->space != nullptr ? entry->space : list.space;
    if (space == nullptr || !is_sluice(parser.tokens(space).front())) continue;
    ranges.push_back(parser.range(entry));
    const Token& name = parser.token(entry->name);
    Attribute attribute{text(name), name.range, {}};
    const Token* const arguments = entry->arguments != nullptr ? &parser.token(entry->arguments) : nullptr;
    if (arguments != nullptr && !arguments->children.empty())
      attribute.argument = GroupParser::range_of(arguments->children);

    if (arguments != nullptr) reject_constructs(arguments->children);
    const bool takes_argument = is_for_statements(attribute.name);
    if (!takes_argument && attribute.name != "pinned" && attribute.name != "replicable" &&
        attribute.name != "allow_race") {
      diagnostics_.error(at(name.range), message::unknown_attribute, attribute.name);
    } else if (takes_argument ? attribute.argument.empty() : arguments != nullptr) {
      const char* const number = attribute.name == "memory" ? "a number of bytes" : "a number of elements";
      diagnostics_.error(at(name.range), message::attribute_arguments, attribute.name,
                         takes_argument ? number : "no arguments");
    } else {
      attributes.push_back(attribute);
    }
  }
  if (ranges.size() == list.attribute().size()) ranges = {group.range};
  tree_.attributes.insert(tree_.attributes.end(), ranges.begin(), ranges.end());
  return attributes;
}

void TreeBuilder::reject_attribute(const Attribute& attribute) {
  if (attribute.name == "allow_race") return;  // which may stand on anything
  diagnostics_.error(at(attribute.name_range), message::misplaced_attribute, attribute.name,
                     is_for_statements(attribute.name) ? "before a parallel statement" : "on a filter");
}

void TreeBuilder::read_cpp(Tokens tokens, const Scope& scope) {
  Scope nested;
  nested.filter = scope.filter;
  nested.may_be_initialiser = true;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const Tokens inside = token.children;
    if (is_stream_operator(token)) {
      diagnostics_.error(at(token.range), message::operator_in_expression, text(token));
      tree_.is_usable = false;
      return;
    }
    if (token.type == Lexer::ATTRIBUTE) {
      for (const Attribute& attribute : read_attributes(token)) reject_attribute(attribute);
    } else if (token.type == Lexer::BRACES && may_hold_statements(inside)) {
      read_statements(inside, nested);
    } else if (token.type == Lexer::PARENS && inside.size() == 1 && has_type(inside[0].children, Lexer::SEMICOLON) &&
               inside[0].type == Lexer::BRACES) {
      Scope statement_expression = scope;
      statement_expression.is_filter_body = false;
      read_statements(inside[0].children, statement_expression);
    } else if (token.type == Lexer::NAME && text(token) == "teleport") {
      if (i + 1 < tokens.size() && tokens[i + 1].type == Lexer::LESS) tree_.teleport_names.push_back(token.range);
    } else {
      read_cpp(inside, scope);
    }
  }
}

}  // namespace sluice::frontend
