// The rules about the graph of one parallel statement.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "frontend/sema/deduction.hpp"

namespace sluice::frontend {

/// The streams that reach an operand, from which it may deduce its input.
struct Upstream {
  std::vector<End> ends;
  bool is_known = true;  // false behind an error, and in a template
};

/// What a graph looks like from outside.
struct Shape {
  std::vector<End> inputs;
  std::vector<End> outputs;
  bool splits = false;  // whether a marker on that side has something to govern
  bool joins = false;
  bool count_is_open = false;  // the split is that of `+` or `:[+]`
  std::vector<const clang::CallExpr*> calls;
  std::vector<std::vector<End>> branches;  // if it starts with `|||`, the inputs of each
  Offset branches_start = 0;

  bool has_input() const { return !inputs.front().type->isVoidType(); }
  bool has_output() const { return !outputs.front().type->isVoidType(); }
  bool needs_input() const;
};

/// The expression as a call of a filter, or null.
const clang::CallExpr* as_filter_call(const clang::Stmt* statement);

/// The name of what a call calls, as the visitor of references meets it.
inline const clang::Expr* callee_of(const clang::CallExpr& call) { return call.getCallee()->IgnoreParenImpCasts(); }

class GraphCheck {
 public:
  /// `parts` has what Clang made of the statement's calls and values, by their offsets.
  GraphCheck(Checker& checker, UnitFile& file, const clang::FunctionDecl& function,
             std::map<Offset, const clang::Stmt*> parts)
      : checker_(checker), file_(file), function_(function), parts_(std::move(parts)) {}

  /// Returns nothing if the graph has an error, or depends on a template parameter.
  std::optional<Shape> check(const Graph& graph, const Upstream& upstream);
  std::optional<Shape> check_call(const clang::CallExpr& call, const Upstream& upstream);
  void check_count(Range range, const char* what);
  void check_stop_token(Range range);
  void check_duration(Range range);
  bool check_connection(const std::vector<End>& outputs, const std::vector<End>& inputs, const Place& place);
  /// The same, but the stream may also be routed to the branches.
  bool check_entry(const std::vector<End>& outputs, const Shape& entered, Split split, const Place& place);
  bool check_split(Split split, const Shape& governed, clang::QualType element, const Place& place);
  bool check_alike(const End& first, const End& other, const char* side);
  /// A type that all the outputs can write and all the inputs can read, or null.
  clang::QualType element_between(const std::vector<End>& outputs, const std::vector<End>& inputs);
  /// The first of their types that all the outputs can write, or null.
  clang::QualType common_element(const std::vector<End>& outputs) { return element_between(outputs, {}); }

 private:
  // graph_types.cpp
  const clang::FunctionDecl* deduce(const clang::CallExpr& call, const StreamTypes& header, const Upstream& upstream);
  std::optional<End> deduce_input(const clang::CallExpr& call, clang::QualType input, const Upstream& upstream);
  bool is_routed(const std::vector<End>& outputs, const Shape& entered, Split split);
  bool check_routes(clang::QualType variant, const Shape& entered, const Place& place);
  bool zip(const std::vector<Shape>& branches, Shape& whole);

  // graph_check.cpp
  std::optional<Shape> check_operand(const Operand& operand, Upstream upstream);
  std::optional<Shape> check_core(Range core, const Upstream& upstream);
  std::optional<Shape> check_pipeline(const Graph& graph, const std::vector<Shape>& shapes);
  std::optional<Shape> check_side_by_side(const Graph& graph, const std::vector<Shape>& shapes,
                                          const Upstream& upstream);
  bool check_arrow(const Connector& arrow, const Shape& left, const Shape& right);
  std::optional<End> check_teleport(Range label);
  bool check_label(const End& label, Shape& shape);
  void check_copies(const Shape& shape, Range suffix);
  const clang::Expr* value_at(Offset offset) const;
  Place at(Range range) const { return {file_.syntax.file, range}; }

  Checker& checker_;
  UnitFile& file_;
  const clang::FunctionDecl& function_;  // the innermost around the statement
  std::map<Offset, const clang::Stmt*> parts_;
};

}  // namespace sluice::frontend
