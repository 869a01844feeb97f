#include "frontend/sema/graph_check.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include <algorithm>
#include <utility>

namespace sluice::frontend {
namespace {

const clang::Expr* unwrapped(const clang::Stmt* statement) {
  const auto* const expression = llvm::dyn_cast_or_null<clang::Expr>(statement);
  return expression != nullptr ? expression->IgnoreImplicit()->IgnoreParens() : nullptr;
}

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

/// Whether an end counts as void. A labelled input may, since it needs no predecessor.
bool may_be_void(const End& end) { return end.type->isVoidType() || end.is_labelled; }

bool copies_a_range(const Checker& checker, const End& source) {
  const std::optional<WrittenFilter> written =
      source.call != nullptr ? written_filter(checker, *source.call) : std::nullopt;
  return written && written->file->is_library_filter(written->id, "each");
}

}  // namespace

bool Shape::needs_input() const { return !std::ranges::all_of(inputs, may_be_void); }

const clang::CallExpr* as_filter_call(const clang::Stmt* statement) {
  const auto* const call = llvm::dyn_cast_or_null<clang::CallExpr>(unwrapped(statement));
  return call != nullptr && stream_types_of(call->getDirectCallee()) ? call : nullptr;
}

std::optional<Shape> GraphCheck::check(const Graph& graph, const Upstream& upstream) {
  std::vector<Shape> shapes;
  Upstream arriving = upstream;
  for (const Operand& operand : graph.operands) {
    std::optional<Shape> shape = check_operand(operand, arriving);
    if (graph.kind == GraphKind::pipeline) arriving = {shape ? shape->outputs : std::vector<End>(), shape.has_value()};
    if (shape) shapes.push_back(std::move(*shape));
  }
  if (shapes.size() != graph.operands.size()) return std::nullopt;
  if (graph.kind == GraphKind::single) return shapes.front();
  return graph.kind == GraphKind::pipeline ? check_pipeline(graph, shapes)
                                           : check_side_by_side(graph, shapes, upstream);
}

std::optional<Shape> GraphCheck::check_operand(const Operand& operand, Upstream upstream) {
  const std::optional<End> label = operand.label.empty() ? std::nullopt : check_teleport(operand.label.inside());
  if (label) upstream.ends.push_back(*label);
  upstream.is_known &= operand.label.empty() || label;
  std::optional<Shape> shape = operand.graph ? check(*operand.graph, upstream) : check_core(operand.core, upstream);
  if (operand.replication == Replication::exact) check_count(operand.count.inside(), "the number of instances");
  if (!shape) return std::nullopt;
  if (operand.replication != Replication::none) {
    check_copies(*shape, operand.suffix);
    shape->splits = shape->joins = true;
    shape->count_is_open = operand.replication != Replication::exact;
  }
  if (!operand.label.empty() && (!label || !check_label(*label, *shape))) return std::nullopt;
  return shape;
}

std::optional<Shape> GraphCheck::check_core(Range core, const Upstream& upstream) {
  const auto part = parts_.find(core.begin);
  if (part == parts_.end() || checker_.unit().diagnostics.has_error_in(at({core.begin, core.end + 1})))
    return std::nullopt;

  if (const clang::CallExpr* const call = as_filter_call(part->second)) {
    std::optional<Shape> shape = check_call(*call, upstream);
    if (!shape && is_deduced(*call->getDirectCallee())) return shape;
    const std::optional<OpenableCall> openable = find_opening(checker_, *call, checker_.body_of(*call, &function_));
    std::optional<OpenableCall>& known = file_.facts.openable_calls.try_emplace(core.begin, openable).first->second;
    if (known != openable) known.reset();
    return shape;
  }
  const clang::Expr* const expression = unwrapped(part->second);
  if (expression != nullptr && (expression->isTypeDependent() || expression->containsErrors())) return std::nullopt;

  checker_.unit().diagnostics.drop_in(at(core));  // warnings about an unused value

  const auto* const call = llvm::dyn_cast_or_null<clang::CallExpr>(expression);
  const auto* const name = llvm::dyn_cast_or_null<clang::DeclRefExpr>(expression);
  if (call != nullptr && call->getDirectCallee() != nullptr && !llvm::isa<clang::CXXOperatorCallExpr>(call)) {
    const clang::FunctionDecl& function = *call->getDirectCallee();
    checker_.error(at(core), message::not_a_filter_call, fmt::format("'{}' is a function", function.getNameAsString()));
  } else if (name != nullptr && stream_types_of(name->getDecl()->getAsFunction())) {
    checker_.accepted_references.insert(name);
    checker_.error(at(core), message::not_a_filter_call, "this only names a filter").fix({core.end, core.end}, "()");
  } else {
    checker_.error(at(core), message::not_a_filter_call,
                   expression != nullptr ? "this is another expression" : "this is a declaration");
  }
  return std::nullopt;
}

std::optional<Shape> GraphCheck::check_call(const clang::CallExpr& call, const Upstream& upstream) {
  const clang::FunctionDecl& filter = *call.getDirectCallee();
  const clang::Expr* const callee = callee_of(call);
  checker_.accepted_references.insert(callee);
  const Place place = checker_.place(call);

  const auto* const member = llvm::dyn_cast<clang::MemberExpr>(callee);
  const std::string lowered = lowered_name(checker_, filter);
  if (member != nullptr) {
    // One text serves all instantiations. If they disagree it keeps the written name, which all of them have.
    const Range name = checker_.locator().place(member->getMemberNameInfo().getSourceRange()).range;
    const auto [renamed, is_new] = file_.facts.renamed_calls.emplace(name, lowered);
    if (!is_new && renamed->second != lowered) renamed->second.clear();
  }

  std::optional<StreamTypes> types = stream_types_of(&filter);
  if (!types || types->is_dependent() || filter.isInvalidDecl()) return std::nullopt;
  const clang::FunctionDecl* const body = types->is_deduced() ? deduce(call, *types, upstream) : &filter;
  types = body != nullptr ? checker_.types_of(*body) : std::nullopt;
  if (!types) return std::nullopt;
  for (const clang::QualType type : {types->input, types->output}) {
    if (!type->isRecordType() || checker_.is_complete(type)) continue;
    checker_.error(place, message::incomplete_element, checker_.spell(type));
    return std::nullopt;
  }
  Shape shape;
  const std::string name = fmt::format("'{}'", filter_name(checker_, call));
  shape.inputs = {{types->input, name, place, false, &call, body}};
  shape.outputs = {{types->output, name, place, false, &call, body}};
  shape.calls = {&call};
  return shape;
}

std::optional<Shape> GraphCheck::check_pipeline(const Graph& graph, const std::vector<Shape>& shapes) {
  bool is_sound = true;
  for (std::size_t i = 0; i < graph.connectors.size(); ++i) {
    is_sound = check_arrow(graph.connectors[i], shapes[i], shapes[i + 1]) && is_sound;
  }
  if (!is_sound) return std::nullopt;
  Shape whole = shapes.front();
  whole.outputs = shapes.back().outputs;
  whole.joins = shapes.back().joins;
  for (std::size_t i = 1; i < shapes.size(); ++i) append(whole.calls, shapes[i].calls);
  return whole;
}

bool GraphCheck::check_arrow(const Connector& arrow, const Shape& left, const Shape& right) {
  const Place place = at(arrow.range);
  if (!check_entry(left.outputs, right, arrow.split, place)) return false;
  const clang::QualType element = is_routed(left.outputs, right, arrow.split)
                                      ? common_element(left.outputs)
                                      : element_between(left.outputs, right.inputs);
  if (element.isNull()) {
    checker_.error(place, message::no_common_element);
    return false;
  }
  if (arrow.joins_first_come && !left.joins) {
    checker_.error(place, message::nothing_to_govern, "join", left.outputs.front().name)
        .fix(arrow.range.first_byte(), "");
    return false;
  }
  if (!check_split(arrow.split, right, element, place)) return false;
  const clang::CallExpr* const copier =
      copies_a_range(checker_, left.outputs.front()) ? left.outputs.front().call : nullptr;
  for (const End& input : right.inputs) {
    if (input.call != nullptr) warn_of_lost_write(checker_, input, element, copier);
  }
  if (arrow.split != Split::keyed) return true;

  const clang::Expr* const key = value_at(arrow.key.inside().begin);
  if (key == nullptr) return false;
  const clang::QualType type = key->getType();
  if (checker_.is_key_of(type->isFunctionType() ? checker_.context().getPointerType(type) : type, element)) return true;
  checker_.error(at(arrow.key.inside()), message::bad_key, checker_.spell(element));
  return false;
}

bool GraphCheck::check_entry(const std::vector<End>& outputs, const Shape& entered, Split split, const Place& place) {
  return is_routed(outputs, entered, split) ? check_routes(common_element(outputs), entered, place)
                                            : check_connection(outputs, entered.inputs, place);
}

bool GraphCheck::check_connection(const std::vector<End>& outputs, const std::vector<End>& inputs, const Place& place) {
  for (const End& from : outputs) {
    for (const End& to : inputs) {
      if (checker_.connects(from.type, to.type)) continue;
      Diagnostic& error = checker_.error(place, message::does_not_connect, from.name, checker_.spell(from.type),
                                         to.name, checker_.spell(to.type));
      if (from.type->isArithmeticType() && to.type->isArithmeticType() && !from.type->isEnumeralType() &&
          !to.type->isEnumeralType()) {
        error.note(to.place, message::note_narrowing, checker_.spell(from.type), checker_.spell(to.type));
      }
      return false;
    }
  }
  return true;
}

/// As `Between` in the runtime's graph.hpp.
clang::QualType GraphCheck::element_between(const std::vector<End>& outputs, const std::vector<End>& inputs) {
  std::vector<End> candidates = outputs;
  append(candidates, inputs);
  for (const End& candidate : candidates) {
    const auto writes = [&](const End& end) { return checker_.connects(end.type, candidate.type); };
    const auto reads = [&](const End& end) { return checker_.connects(candidate.type, end.type); };
    if (std::ranges::all_of(outputs, writes) && std::ranges::all_of(inputs, reads)) return candidate.type;
  }
  return {};
}

bool GraphCheck::check_split(Split split, const Shape& governed, clang::QualType element, const Place& place) {
  if (split == Split::unmarked) return true;
  if (!governed.splits) {
    Diagnostic& error = checker_.error(place, message::nothing_to_govern, "split", governed.inputs.front().name);
    if (split != Split::keyed) error.fix(place.range, "=>");
  } else if (split == Split::broadcast && governed.count_is_open) {
    checker_.error(place, message::broadcast_needs_count);
  } else if (split == Split::broadcast && !checker_.copies(element)) {
    checker_.error(place, message::broadcast_copies, checker_.spell(element));
  } else {
    return true;
  }
  return false;
}

bool GraphCheck::check_alike(const End& first, const End& other, const char* side) {
  const End& with = first.type->isVoidType() ? other : first;
  const End& without = first.type->isVoidType() ? first : other;
  if (may_be_void(with) || !without.type->isVoidType()) return true;
  checker_.error(other.place, message::branches_disagree, with.name, side, without.name);
  return false;
}

std::optional<Shape> GraphCheck::check_side_by_side(const Graph& graph, const std::vector<Shape>& shapes,
                                                    const Upstream& upstream) {
  Shape whole;
  for (const Shape& shape : shapes) {
    append(whole.inputs, shape.inputs);
    append(whole.outputs, shape.outputs);
    append(whole.calls, shape.calls);
  }
  // Labelled inputs go with either kind, so the others come first and speak for the graph.
  std::ranges::stable_partition(whole.inputs, [](const End& end) { return !end.is_labelled; });
  for (const End& input : whole.inputs) {
    if (!check_alike(whole.inputs.front(), input, "an input")) return std::nullopt;
  }
  whole.splits = whole.joins = graph.kind == GraphKind::branches;
  whole.branches_start = graph.range.begin;
  for (const Shape& shape : shapes) {
    if (whole.splits) whole.branches.push_back(shape.inputs);
  }
  // An alternative of a variant may end in its branch, while the others go on.
  const auto is_void = [](const End& each) { return each.type->isVoidType(); };
  if (!graph.is_zipped && !std::ranges::all_of(whole.outputs, is_void) &&
      is_routed(upstream.ends, whole, Split::unmarked))
    std::erase_if(whole.outputs, is_void);
  for (const End& output : whole.outputs) {
    if (!check_alike(whole.outputs.front(), output, "an output")) return std::nullopt;
  }
  return !graph.is_zipped || zip(shapes, whole) ? std::optional(whole) : std::nullopt;
}

std::optional<End> GraphCheck::check_teleport(Range label) {
  const clang::Expr* const teleport = value_at(label.begin);
  if (teleport == nullptr) return std::nullopt;
  const clang::QualType element = Checker::teleported_type(teleport->getType());
  if (element.isNull()) {
    checker_.error(at(label), message::not_a_teleport, checker_.spell(teleport->getType()));
    return std::nullopt;
  }
  note_element(checker_, element);
  file_.facts.confined_labels.try_emplace(label.begin, true).first->second &= is_confined(checker_, *teleport);
  return End{element, fmt::format("'{}'", file_.syntax.spell(label)), at(label)};
}

bool GraphCheck::check_label(const End& label, Shape& shape) {
  if (!shape.has_input()) {
    checker_.error(label.place, message::label_without_input, shape.inputs.front().name);
    return false;
  }
  for (End& input : shape.inputs) input.is_labelled = true;
  return check_entry({label}, shape, Split::unmarked, label.place);
}

void GraphCheck::check_copies(const Shape& shape, Range suffix) {
  for (const clang::CallExpr* call : shape.calls) {
    for (const clang::ParmVarDecl* parameter : call->getDirectCallee()->parameters()) {
      const clang::QualType type = parameter->getType();
      if (type->isReferenceType() || checker_.copies(type)) continue;
      checker_.error(at(suffix), message::replica_copies, filter_name(checker_, *call), checker_.spell(type))
          .note(checker_.place(*parameter), message::note_declared_as, "a value; a reference would be shared");
    }
  }
}

void GraphCheck::check_count(Range range, const char* what) {
  const clang::Expr* const count = value_at(range.begin);
  if (count == nullptr) return;
  const clang::QualType type = count->getType();
  if (!type->isIntegralOrUnscopedEnumerationType() && !checker_.is_count(type)) {
    checker_.error(at(range), message::count_not_integer, what, checker_.spell(type));
    return;
  }
  clang::Expr::EvalResult result;
  if (count->isValueDependent() || !count->EvaluateAsInt(result, checker_.context())) return;
  const llvm::APSInt& value = result.Val.getInt();
  if (value.isNonPositive()) checker_.error(at(range), message::count_below_one, what, value.getExtValue());
}

void GraphCheck::check_stop_token(Range range) {
  const clang::Expr* const token = value_at(range.begin);
  const clang::CXXRecordDecl* const type = token != nullptr ? token->getType()->getAsCXXRecordDecl() : nullptr;
  if (token == nullptr || (type != nullptr && type->isInStdNamespace() && type->getName() == "stop_token")) return;
  Diagnostic& error = checker_.error(at(range), message::not_a_stop_token, checker_.spell(token->getType()));
  if (type != nullptr && type->getName() == "stop_source") error.fix({range.end, range.end}, ".get_token()");
}

void GraphCheck::check_duration(Range range) {
  const clang::Expr* const time = value_at(range.begin);
  const clang::CXXRecordDecl* const type = time != nullptr ? time->getType()->getAsCXXRecordDecl() : nullptr;
  if (time == nullptr) return;
  if (const auto* const list = dyn_cast<clang::BinaryOperator>(time->IgnoreParenImpCasts());
      list != nullptr && list->isCommaOp()) {
    checker_.error(at(range), message::attribute_arguments, "latency", "one argument");
  } else if (type == nullptr || type->getName() != "duration") {
    checker_.error(at(range), message::not_a_duration, checker_.spell(time->getType()));
  }
}

/// Null if the value has an error, or its type depends on a template parameter.
const clang::Expr* GraphCheck::value_at(Offset offset) const {
  const auto part = parts_.find(offset);
  const auto* const statement = part != parts_.end() ? llvm::dyn_cast<clang::DeclStmt>(part->second) : nullptr;
  const auto* const variable =
      statement != nullptr ? llvm::dyn_cast<clang::VarDecl>(*statement->decl_begin()) : nullptr;
  const clang::Expr* const value = variable != nullptr ? unwrapped(variable->getInit()) : nullptr;
  return value != nullptr && !value->isTypeDependent() && !value->containsErrors() ? value : nullptr;
}

}  // namespace sluice::frontend
