#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "frontend/syntax/tree_builder.hpp"

namespace sluice::frontend {
namespace {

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
    tree.is_usable = tree.has_matching_brackets = true;
    if (preprocessing != nullptr) {
      for (const MacroUse& use : preprocessing->macros) {
        if (tree.file->text(use.range).ends_with(')'))
          tree.macro_arguments.push_back({use.range.begin + 1, use.range.end - 1});
      }
    }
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
  read_stream_types(parser.tokens(declaration.input), parser.token(declaration.ARROW(0)),
                    parser.tokens(declaration.output), filter);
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
  read_filter_specifiers(all.first(all.size() - 1), filter);
  const Scope scope = add_filter(filter);
  if (declaration.body != nullptr) read_statements(all.back().children, scope);
}

TreeBuilder::Scope TreeBuilder::add_filter(Filter filter) {
  filter.is_in_macro = tree_.is_in_macro(filter.range.begin);
  Scope scope;
  scope.filter = static_cast<FilterId>(tree_.filters.size());
  scope.owns_returns = scope.is_filter_body = true;
  tree_.filters.push_back(filter);
  return scope;
}

void TreeBuilder::read_stream_types(Tokens input, const Token& arrow, Tokens output, Filter& filter) {
  filter.input = GroupParser::range_of(input);
  filter.output = GroupParser::range_of(output);
  filter.arrow = read_arrow(arrow, /*in_header=*/true);
  if (filter.arrow.zips) {  // `Row&=> int` is about a reference
    filter.arrow.zips = false;
    filter.input.end = ++filter.arrow.range.begin;
    diagnostics_.error(at(filter.input), message::reference_element, text(filter.input));
    tree_.is_usable = false;
  }
  filter.deduces_input = is_deduced(input);
  filter.deduces_output = is_deduced(output);
}

bool TreeBuilder::is_deduced(Tokens type) {
  const auto word = std::ranges::find(type, "auto", [&](const Token& each) { return text(each); });
  if (word == type.end()) return false;
  if (word + 1 != type.end() || type.front().type == Lexer::CV) {
    diagnostics_.error(at(word->range), message::deduced_in_part);
    tree_.is_usable = false;
  }
  return true;
}

void TreeBuilder::read_filter_lambda(Tokens tail) {
  const auto arrow = std::ranges::find(tail, Lexer::ARROW, &Token::type);
  const auto output_end = std::ranges::find(arrow, tail.end() - 1, Lexer::REQUIRES, &Token::type);
  const bool has_keyword = tail[1].type == Lexer::FILTER && tail.begin() + 2 != arrow;
  Filter filter;
  filter.kind = Filter::Kind::lambda;
  filter.range = GroupParser::range_of(tail);
  filter.name = filter.last_name = tail[0].range;
  filter.parameters = filter.qualifiers = {filter.range.begin, filter.range.begin};
  filter.body = tail.back().range;
  if (has_keyword) filter.keyword = tail[1].range;
  read_stream_types({tail.begin() + (has_keyword ? 2 : 1), arrow}, *arrow, {arrow + 1, std::max(arrow + 2, output_end)},
                    filter);
  for (const Token& token : tail.subspan(1, tail.size() - 2)) reject_constructs(token.children);
  const Tokens types(tail.begin(), tail.end() - 1);
  for (std::size_t i = 0; i + 1 < types.size(); ++i) {
    if (text(types[i]) == "teleport" && types[i + 1].type == Lexer::LESS)
      tree_.teleport_names.push_back(types[i].range);
  }
  read_statements(tail.back().children, add_filter(filter));
}

/// For text that lowering copies elsewhere, where the edits of a construct in it would not follow.
void TreeBuilder::reject_constructs(Tokens tokens) {
  for (const Token& token : tokens) {
    if (token.type != Lexer::MACRO) reject_constructs(token.children);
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
    if (token.type != Lexer::MACRO) reject_constructs(token.children);
    if (token.type == Lexer::ATTRIBUTE) {
      for (const Attribute& attribute : read_attributes(token)) {
        filter.is_pinned |= attribute.name == "pinned";
        filter.is_replicable |= attribute.name == "replicable";
        filter.is_remote |= attribute.name == "remote";
        if (is_for_statements(attribute.name)) reject_attribute(attribute);
      }
    } else if (is_before && types[i] == Lexer::SYNCHRONIZED) {
      diagnostics_.error(at(token.range), message::synchronized_filter).fix(token.range, "");
      tree_.attributes.push_back(token.range);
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
    if (!takes_argument && !llvm::is_contained({"pinned", "replicable", "remote", "allow_race"}, attribute.name)) {
      diagnostics_.error(at(name.range), message::unknown_attribute, attribute.name);
    } else if (takes_argument ? attribute.argument.empty() : arguments != nullptr) {
      diagnostics_.error(at(name.range), message::attribute_arguments, attribute.name,
                         llvm::StringSwitch<const char*>(attribute.name)
                             .Case("capacity", "a number of elements")
                             .Case("memory", "a number of bytes")
                             .Case("latency", "a 'std::chrono::duration'")
                             .Case("stop", "a 'std::stop_token'")
                             .Default("no arguments"));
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
  const char* const filter =
      attribute.name == "remote" ? "on a filter that is declared like a function" : "on a filter";
  diagnostics_.error(at(attribute.name_range), message::misplaced_attribute, attribute.name,
                     is_for_statements(attribute.name) ? "before a parallel statement" : filter);
}

void TreeBuilder::read_cpp(Tokens tokens, const Scope& scope) {
  Scope nested;
  nested.filter = scope.filter;
  nested.may_be_initialiser = true;
  nested.is_in_macro = scope.is_in_macro;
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
    } else if (token.type == Lexer::FILTER_TAIL) {
      read_filter_lambda(inside);
    } else if (token.type == Lexer::MACRO ||
               (token.type == Lexer::PARENS && i > 0 && looks_like_macro(tokens[i - 1]))) {
      read_macro_arguments(inside);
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
