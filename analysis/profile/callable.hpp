// What it takes to call a function or a filter from the end of its translation unit.
#pragma once

#include "analysis/profile/source_flow.hpp"

namespace sluice::analysis {

struct Callable {
  struct Parameter {
    std::string name;  // empty if it has none
    std::string type;
    bool has_default = false;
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
