// Runs the generated parser on the inside of one bracketed group.
#pragma once

#include <llvm/Support/ErrorHandling.h>
// ANTLR undefines EOF, which other headers need, so it comes last.
#include <SluiceLexer.h>
#include <SluiceParser.h>

#include <memory>
#include <vector>

#include "frontend/syntax/token_tree.hpp"

namespace sluice::frontend {

using Lexer = sluice_grammar::SluiceLexer;
using Grammar = sluice_grammar::SluiceParser;

/// Owns the parse tree that parse() returns, and leads from it back to the tokens.
class GroupParser {
 public:
  /// `types` replaces the tokens' own, where the context decides whether a word is a keyword.
  GroupParser(Tokens tokens, const std::vector<std::size_t>& types)
      : tokens_(tokens), source_(make_tokens(types)), stream_(&source_), parser_(&stream_) {
    parser_.removeErrorListeners();
    parser_.setErrorHandler(std::make_shared<antlr4::BailErrorStrategy>());
  }

  explicit GroupParser(Tokens tokens) : GroupParser(tokens, types_of(tokens)) {}

  static std::vector<std::size_t> types_of(Tokens tokens) {
    std::vector<std::size_t> types;
    for (const Token& token : tokens) types.push_back(token.type);
    return types;
  }

  /// Returns null if the tokens do not match the entry rule.
  template <class Context>
  Context* parse(Context* (Grammar::*rule)()) {
    // The quick prediction is nearly always right, and when it is not, the parse fails.
    using antlr4::atn::PredictionMode;
    for (const PredictionMode mode : {PredictionMode::SLL, PredictionMode::LL}) {
      parser_.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(mode);
      try {
        return (parser_.*rule)();
      } catch (const antlr4::ParseCancellationException&) {
        parser_.reset();
      }
    }
    return nullptr;
  }

  /// For an entry rule that matches any tokens.
  template <class Context>
  Context& parse_anything(Context* (Grammar::*rule)()) {
    Context* const context = parse(rule);
    if (context == nullptr) llvm::report_fatal_error("a fault in Sluice: its grammar refused a group of tokens");
    return *context;
  }

  /// The graph that a pair of parentheses holds, or null.
  Grammar::GraphContext* parse_graph() {
    Grammar::ParenthesisedContext* const inside = parse(&Grammar::parenthesised);
    return inside != nullptr ? inside->graph() : nullptr;
  }

  const Token& token(const antlr4::Token* token) const { return tokens_[token->getTokenIndex()]; }
  const Token& token(antlr4::tree::TerminalNode* node) const { return token(node->getSymbol()); }

  Tokens tokens(antlr4::ParserRuleContext* rule) const {
    const std::size_t first = rule->getStart()->getTokenIndex();
    return tokens_.subspan(first, rule->getStop()->getTokenIndex() + 1 - first);
  }

  /// Of a rule that matched at least one token.
  Range range(antlr4::ParserRuleContext* rule) const { return range_of(tokens(rule)); }
  static Range range_of(Tokens tokens) { return {tokens.front().range.begin, tokens.back().range.end}; }

 private:
  static std::vector<std::unique_ptr<antlr4::Token>> make_tokens(const std::vector<std::size_t>& types) {
    std::vector<std::unique_ptr<antlr4::Token>> list;
    list.reserve(types.size() + 1);
    for (const std::size_t type : types) list.push_back(std::make_unique<antlr4::CommonToken>(type));
    list.push_back(std::make_unique<antlr4::CommonToken>(antlr4::Token::EOF));
    return list;
  }

  Tokens tokens_;
  antlr4::ListTokenSource source_;
  antlr4::CommonTokenStream stream_;
  Grammar parser_;
};

}  // namespace sluice::frontend
