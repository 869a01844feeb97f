// A translation unit after the front end: its files, their syntax, and what Clang found out about them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontend/basic/diagnostics.hpp"
#include "frontend/syntax/syntax.hpp"

namespace sluice::frontend {

struct Parameter {
  std::string name;        // empty if it has none
  Offset name_offset = 0;  // where the name is, or would be
  Range range;             // without a default argument
  bool is_pack = false;
  bool is_const_object = false;
  bool may_be_unused = false;
};

/// Overrides a filter on behalf of an override with other stream types.
struct Bridge {
  std::string name;
  std::string input;
  std::string output;
  std::string dependent_base;  // in place of the types, if they are that class's to decide

  friend bool operator==(const Bridge&, const Bridge&) = default;
};

/// Facts about a template are the worst case over its instantiations.
struct FilterFacts {
  bool is_known = false;  // false for an explicit instantiation, which declares nothing
  std::vector<Parameter> parameters;
  std::string own_name;  // in the generated code, if it is not the one that was written
  std::vector<Bridge> bridges;
  bool is_override_known = false;  // an instantiation has decided these two

  bool needs_inline = false;   // it has deduced types, and so may stand in a header as a template may
  bool has_c_linkage = false;  // or it stands within `extern "C"`
  bool needs_own_stack = false;
  // The ends of the epilogue's labels that the work block jumps to, and whether each stands directly in braces.
  std::map<Offset, bool> exit_labels;
  bool sends_anywhere = false;            // to teleports other than its arguments
  bool hides_filters = false;             // it calls filters or functions whose definitions are not known
  std::set<std::string> named_teleports;  // members and globals, as the body's first line can name them
  bool sends_from_lambda = false;
  bool has_detached_lambda = false;
  bool binds_by_type = false;                // the work variable may be a reference without showing it
  std::string function_name;                 // if the body uses __func__
  std::vector<std::string> outer_variables;  // those that the work block can name; a pack has its dots
  std::set<Range> inner_scopes;              // the lambdas and local classes, where that means something else
};

/// A statement that is nothing but a filter call, or in a template may be.
struct LoneCall {
  Range range;
  bool is_certain = true;
  bool is_needed = false;     // some instantiation calls a filter, or one in another unit might
  bool is_in_filter = false;  // directly in a filter's body, not in a lambda or local class
};

/// What it takes to give a filter an open twin: a function with its body, whose type shows that body.
struct Opening {
  Offset head = 0;                 // where the definition starts
  std::string template_arguments;  // its own parameters, as in "<T, Rest...>"
  bool needs_static = false;       // or other files would see the twin

  friend bool operator==(const Opening&, const Opening&) = default;
};

/// A call that may go to such a twin, since only its name would change.
struct OpenableCall {
  Range name;
  std::size_t file = 0;  // of the filter, in Unit::files
  FilterId filter = 0;
  Opening opening;
  bool has_destructors = false;  // among its locals
  bool needs_twin = true;        // a generic filter's call shows its body as it is
  std::string scope;             // of the twin, if a using-declaration has brought in the filter's name

  friend bool operator==(const OpenableCall&, const OpenableCall&) = default;
};

/// A `sluice::Tunable`. An argument that is not constant is given as its text, in parentheses.
struct OwnParameter {
  std::string name;
  std::string start;
  std::string least;
  std::string most;
  std::string step;
};

/// What lowering needs to know and the text does not show. Constructs are named by where they start.
struct FileFacts {
  std::map<FilterId, FilterFacts> filters;
  std::map<Offset, LoneCall> lone_calls;
  std::set<Range> filter_returns;             // the keywords of `return;`
  std::set<Offset> moving_returns;            // `return local;`
  std::set<Offset> in_lambda;                 // pushes and statements
  std::set<Offset> in_detached_lambda;        // pushes in a lambda that can capture nothing
  std::map<Offset, bool> lambda_captures;     // the `]` of a lambda that pushes, and whether the list is empty
  std::set<Offset> reading;                   // statements that read their filter's input
  std::set<Offset> writing;                   // and that write its output
  std::set<Offset> routed;                    // branches that take the alternatives of a variant
  std::map<Offset, std::string> lock_guards;  // the `{` of a synchronized member, and its class if it is static
  std::map<Offset, bool> confined_labels;     // whether a teleport reaches filters only as their argument
  std::map<Offset, std::string> scopes;       // the functions around statements
  std::map<Offset, OwnParameter> tunables;
  std::map<Range, std::string> renamed_calls;
  std::map<Offset, std::optional<OpenableCall>> openable_calls;  // nothing unless all instantiations agree
  std::set<Range> teleport_names;                                // those that mean Sluice's
  bool is_unsaved = false;                                       // its text is not that on the disk

  /// Keeps what was found before the checks.
  void forget_checks() {
    FileFacts fresh;
    fresh.teleport_names = std::move(teleport_names);
    fresh.is_unsaved = is_unsaved;
    *this = std::move(fresh);
  }

  bool needs_edits() const {
    return is_unsaved || !lone_calls.empty() || !lock_guards.empty() || !teleport_names.empty();
  }
};

struct Include {
  Range name;        // with its quotes or angle brackets
  std::size_t file;  // in Unit::files
  bool is_beside_includer;
};

struct UnitFile {
  SyntaxTree syntax;  // with no constructs unless it is a Sluice file
  FileFacts facts;
  std::string real_path;
  std::vector<Include> includes;
  std::vector<std::string> sought_names;  // in #include and __has_include, found or not
  bool is_sluice = false;
  bool is_system = false;
  bool is_forced = false;  // `-include` names it

  const SourceFile& source() const { return *syntax.file; }
  /// Whether it is part of the filter library.
  bool is_library() const { return is_sluice && real_path.find("/include/sluice/") != std::string::npos; }
  bool is_library_filter(FilterId id, std::string_view name) const {
    return is_library() && source().text(syntax.filters[id].last_name) == name;
  }
};

/// A function that other translation units can refer to.
struct Symbol {
  std::string id;  // Clang's USR
  std::string name;
  std::string stream_types;  // as in "int => long"; empty for a function that is not a filter
  Place place;
  bool is_defined = false;
  bool is_used = false;
};

/// Generated code knows a class by its unqualified name and its size.
using RecordKey = std::pair<std::string, std::size_t>;

/// An aggregate that a remote filter sends part by part, since its bytes alone would not do.
struct SentRecord {
  struct Part {
    /// A short array is initialised element by element. A long one starts empty, and is filled in.
    enum class Kind : std::uint8_t { base, member, long_array };

    Kind kind = Kind::member;
    std::string name;
    std::vector<std::size_t> extents;  // of an array

    friend auto operator<=>(const Part&, const Part&) = default;
  };

  RecordKey key;
  std::vector<Part> parts;  // in the order in which a braced list initialises them

  friend auto operator<=>(const SentRecord&, const SentRecord&) = default;
};

struct Unit {
  std::vector<UnitFile> files;  // the main file first, then the others as they were first included
  bool uses_sluice = false;
  std::set<std::string> implied_headers;  // Sluice's own, which are too slow to include unless a file needs them
  std::vector<Symbol> symbols;
  // The members of the classes that elements hold. None if they cannot all be named, or two such classes differ.
  std::map<RecordKey, std::set<std::string>> element_records;
  std::set<SentRecord> sent_records;
  Diagnostics diagnostics;
};

}  // namespace sluice::frontend
