// The rules about the graph of one parallel statement.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "frontend/sema/checker.hpp"

namespace sluice::frontend {

/// Where a stream enters or leaves a graph.
struct End {
  clang::QualType type;
  std::string name;  // as a message shows it
  Place place;
  bool is_labelled = false;
};

/// What a graph looks like from outside.
struct Shape {
  std::vector<End> inputs;
  std::vector<End> outputs;
  bool splits = false;  // whether a marker on that side has something to govern
  bool joins = false;
  bool count_is_open = false;  // the split is that of `+` or `:[+]`
  std::vector<const clang::CallExpr*> calls;

  bool has_input() const { return !inputs.front().type->isVoidType(); }
  bool has_output() const { return !outputs.front().type->isVoidType(); }
  bool needs_input() const;
};

/// The expression as a call of a filter, or null.
const clang::CallExpr* as_filter_call(const clang::Stmt* statement);

class GraphCheck {
 public:
  /// `parts` has what Clang made of the statement's calls and values, by their offsets.
  GraphCheck(Checker& checker, UnitFile& file, std::map<Offset, const clang::Stmt*> parts)
      : checker_(checker), file_(file), parts_(std::move(parts)) {}

  /// Returns nothing if the graph has an error, or depends on a template parameter.
  std::optional<Shape> check(const Graph& graph);
  std::optional<Shape> check_call(const clang::CallExpr& call);
  void check_count(Range range, const char* what);
  bool check_connection(const std::vector<End>& outputs, const std::vector<End>& inputs, const Place& place);
  bool check_split(Split split, const Shape& governed, clang::QualType element, const Place& place);
  bool check_alike(const End& first, const End& other, const char* side);

 private:
  std::optional<Shape> check_operand(const Operand& operand);
  std::optional<Shape> check_core(Range core);
  std::optional<Shape> check_pipeline(const Graph& graph, const std::vector<Shape>& shapes);
  std::optional<Shape> check_side_by_side(const Graph& graph, const std::vector<Shape>& shapes);
  bool check_arrow(const Connector& arrow, const Shape& left, const Shape& right);
  bool check_label(Range label, Shape& shape);
  void check_copies(const Shape& shape, Range suffix);
  clang::QualType element_between(const std::vector<End>& outputs, const std::vector<End>& inputs);
  const clang::Expr* value_at(Offset offset) const;
  Place at(Range range) const { return {file_.syntax.file, range}; }

  Checker& checker_;
  UnitFile& file_;
  std::map<Offset, const clang::Stmt*> parts_;
};

}  // namespace sluice::frontend
