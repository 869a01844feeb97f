// What the checks of the language's rules share: Clang's view of types, and the way to report.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "frontend/sema/translator.hpp"
#include "frontend/syntax/view.hpp"

namespace clang {
class CXXConstructExpr;
class CXXMethodDecl;
class LambdaExpr;
class Sema;
}  // namespace clang

namespace sluice::frontend {

struct StreamTypes {
  clang::QualType input;
  clang::QualType output;

  bool is_dependent() const { return input->isDependentType() || output->isDependentType(); }
  /// Whether one is `auto`.
  bool is_deduced() const;
};

/// The types in a filter's header, or nothing for a function.
std::optional<StreamTypes> stream_types_of(const clang::FunctionDecl* function);

bool is_deduced(clang::QualType type);
/// For the library's `ConvertibleTo<T>`: that `T`. Null for any other type.
clang::QualType fallback_of(clang::QualType input);
/// Whether it is a filter with `auto` in its header.
bool is_deduced(const clang::FunctionDecl& function);

bool is_synchronized(const clang::FunctionDecl& function);

/// A construct in the view: a compound statement that starts with a mark.
struct Marked {
  Mark kind;
  unsigned number;
  UnitFile* file;
  const clang::CompoundStmt* statement;
};

/// The body of a filter with deduced types, instantiated for one input.
struct DeducedBody {
  StreamTypes types;  // the output is null until the body is checked
  int pass = 0;       // the last in which it was
  bool has_errors = false;
};

/// The functions of a `sluice::Serialiser`, with their bodies.
struct Serialiser {
  const clang::FunctionDecl* write;
  const clang::FunctionDecl* read;
};

/// What the runtime calls of the program's code, to send the values of a remote filter.
struct SendingCode {
  std::vector<Serialiser> serialisers;
  /// The `find` of each set and map. It compares and hashes as the other rank does, which builds them anew.
  std::vector<const clang::FunctionDecl*> lookups;
};

class Checker {
 public:
  Checker(clang::Sema& sema, Locator& locator, Translator& translator);

  clang::Sema& sema() const { return sema_; }
  clang::ASTContext& context() const;
  Locator& locator() const { return locator_; }
  Unit& unit() const { return locator_.unit(); }
  Place place(const clang::Stmt& statement) const { return locator_.place(statement.getSourceRange()); }
  Place place(const clang::Decl& declaration) const { return locator_.place(declaration.getLocation()); }

  /// Reports an error, with a note if it shows only in the instantiation that is being checked.
  template <class... Arguments>
  Diagnostic& error(Place where, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    return add_instantiation_note(
        unit().diagnostics.error(std::move(where), format, std::forward<Arguments>(arguments)...));
  }
  /// Returns the one before.
  const clang::FunctionDecl* set_function(const clang::FunctionDecl* function) {
    return std::exchange(function_, function);
  }
  Translator& translator() const { return translator_; }

  /// The types of a filter, or of the deduced body of one. Nothing for a function.
  std::optional<StreamTypes> types_of(const clang::FunctionDecl& function) const;
  /// The function whose body a filter call in `caller` runs.
  const clang::FunctionDecl& body_of(const clang::CallExpr& call, const clang::FunctionDecl* caller) const;

  std::optional<Marked> as_marked(const clang::Stmt* statement) const;
  std::string spell(clang::QualType type) const;
  std::string spell(const StreamTypes& types) const { return spell(types.input) + " => " + spell(types.output); }
  bool same(clang::QualType left, clang::QualType right) const;
  bool same(const StreamTypes& left, const StreamTypes& right) const {
    return same(left.input, right.input) && same(left.output, right.output);
  }

  // Questions about types that do not depend on a template parameter.
  bool connects(clang::QualType from, clang::QualType to);
  bool only_converts(clang::QualType from, clang::QualType to) { return instantiates("only_converts", {from, to}); }
  bool is_complete(clang::QualType type) const;
  bool moves(clang::QualType type) { return type->isScalarType() || instantiates("moves", {type}); }
  bool copies(clang::QualType type) { return type->isScalarType() || instantiates("copies", {type}); }
  bool initialises(clang::QualType from, clang::QualType to) { return instantiates("initialises", {from, to}); }
  bool is_count(clang::QualType type) { return type->isRecordType() && instantiates("is_count", {type}); }
  bool is_key_of(clang::QualType key, clang::QualType element) { return instantiates("is_key_of", {key, element}); }
  bool refills(clang::QualType type) { return !type.isConstQualified() && instantiates("refills", {type}); }
  bool has_serialiser(clang::QualType type) { return instantiates("has_serialiser", {type}); }
  /// Nothing if the type's serialiser lacks one of its functions.
  std::optional<Serialiser> serialiser_of(clang::QualType type);
  /// The `find` of a set or a map, or null for any other type.
  const clang::FunctionDecl* lookup_of(clang::QualType type);
  /// The `T` of a `teleport<T>`, or null.
  static clang::QualType teleported_type(clang::QualType type);
  /// Those of a `std::variant`, or none.
  static std::vector<clang::QualType> alternatives_of(clang::QualType type);
  /// The `std::tuple` of these types.
  clang::QualType tuple_of(const std::vector<clang::QualType>& types) const;

  /// The references to filters that stand where they may.
  llvm::DenseSet<const clang::Expr*> accepted_references;
  llvm::DenseSet<const clang::LambdaExpr*> checked_lambdas;
  llvm::DenseSet<const clang::CXXRecordDecl*> noted_records;
  /// By the body of a remote filter.
  llvm::DenseMap<const clang::FunctionDecl*, SendingCode> sending_code;

  // See deduction.hpp.
  llvm::MapVector<const clang::FunctionDecl*, DeducedBody> deduced_bodies;
  llvm::DenseMap<std::pair<const clang::CallExpr*, const clang::FunctionDecl*>, const clang::FunctionDecl*>
      deduced_calls;
  int pass = 1;
  bool is_parsed = false;

 private:
  Diagnostic& add_instantiation_note(Diagnostic& diagnostic) const;
  bool instantiates(const char* probe, const std::vector<clang::QualType>& types) {
    return instantiate(probe, types) != nullptr;
  }
  const clang::FunctionDecl* instantiate(const char* probe, const std::vector<clang::QualType>& types);

  clang::Sema& sema_;
  Locator& locator_;
  Translator& translator_;
  const clang::FunctionDecl* function_ = nullptr;
  std::map<std::pair<std::string, std::vector<void*>>, const clang::FunctionDecl*> answers_;
};

/// Checks a function's declaration if it is a filter, overrides one or is synchronized, and records its facts.
void check_declaration(Checker& checker, const clang::FunctionDecl& function);

/// Checks the statements of a function, and of the lambdas in it. Returns the output type if it is a filter's body.
clang::QualType check_body(Checker& checker, const clang::FunctionDecl& function);

/// Warns if every action of a work block ends the stream by returning a value.
void warn_of_return_in_work(const Checker& checker, const clang::FunctionDecl& filter, const clang::Stmt& work_body);

/// Warns if a push reads like a call of a local variable named `push`.
void warn_of_hidden_push(const Checker& checker, const clang::FunctionDecl& filter, const Marked& marked);

/// The name of a filter in the generated code if it is not its own, or else an empty string.
std::string lowered_name(const Checker& checker, const clang::FunctionDecl& filter);

/// Records how an override whose types fit is to be lowered, or reports why it cannot be.
void plan_override(Checker& checker, const clang::CXXMethodDecl& filter);

/// Notes whether a filter, or one that it calls, may send to a teleport that is not among its arguments.
void note_teleport_reach(const Checker& checker, const clang::FunctionDecl& filter, FilterFacts& facts);

/// Whether a label's teleport is a local that filters can get only as an argument, so that no other can send to it.
bool is_confined(const Checker& checker, const clang::Expr& teleport);

/// How a filter call can be made to show its body to the C++ compiler, if it can.
std::optional<OpenableCall> find_opening(const Checker& checker, const clang::CallExpr& call,
                                         const clang::FunctionDecl& body);

/// The names of a filter's parameters, and of the locals before its work block, that every C++ compiler will know
/// there.
std::vector<std::string> variables_before(const Checker& checker, const clang::FunctionDecl& filter,
                                          const clang::Stmt& work);

/// Drops the pending instantiations that cannot call the program's own code.
void skip_library_code(clang::Sema& sema, const Locator& locator);

/// The name of a function in those of its tuning parameters. A lambda goes by what it stands in.
std::string scope_name(const clang::FunctionDecl& function);

/// Adds the records that an element of this type holds to the unit's.
void note_element(Checker& checker, clang::QualType type);

/// Checks that a `[[sluice::remote]]` filter has nothing in its header that ties it to one process, and adds the
/// aggregates that it sends to the unit's. `body` is the filter, or its deduced body.
void check_remote(Checker& checker, const clang::FunctionDecl& body, const StreamTypes& types);

/// Calls `visit` for each type among the arguments of a class template's instantiation.
void for_each_argument(const clang::CXXRecordDecl& record, llvm::function_ref<void(clang::QualType)> visit);

/// Records a construction if it makes a `sluice::Tunable`.
void note_tunable(const Checker& checker, const clang::CXXConstructExpr& construction);

}  // namespace sluice::frontend
