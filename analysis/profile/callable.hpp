// What it takes to call a function or a filter from the end of its translation unit.
#pragma once

#include "analysis/profile/source_flow.hpp"

namespace sluice::analysis {

/// A type of C, from the outside in: a pointer or an array is followed by its elements.
struct TypeLevel {
  enum class Kind : std::uint8_t { signed_integer, unsigned_integer, boolean, real, pointer, array, function, other };

  Kind kind = Kind::other;
  std::uint64_t size = 0;  // a number's bytes, or an array's elements
  bool is_void = false;    // which counts as bytes

  bool is_number() const { return kind <= Kind::real; }
};
using TypeShape = std::vector<TypeLevel>;

/// A global variable or a function.
struct GlobalName {
  std::string name;  // with its scopes
  TypeShape shape;
  bool is_defined = false;
  bool is_thread_local = false;
  bool is_generator = false;  // a function with no parameters
};

struct Callable {
  struct Parameter {
    std::string name;  // empty if it has none
    std::string type;
    bool has_default = false;
    TypeShape shape = {};
  };

  FunctionKey key;
  frontend::Place place;
  std::string name;    // with its scopes and template arguments
  std::string object;  // the type of `*this`, if it has one
  std::vector<Parameter> parameters;
  std::string obstacle;  // why it cannot be called by itself, if so

  bool is_filter = false;
  Parameter element;   // of a filter's input, with the name that its work block gives it; no type for `void`
  std::string result;  // the type that it returns or pushes; empty for `void`
};

/// An alias for `decltype(&F<T>)` with this name makes a template's specialisation known.
inline constexpr const char* wanted_alias = "sluice_wanted";

}  // namespace sluice::analysis
