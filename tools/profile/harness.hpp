// Writes the code that draws one sample's inputs and calls the function.
#pragma once

#include <map>

#include "analysis/profile/callable.hpp"
#include "tools/profile/options.hpp"

namespace sluice::profile {

struct Harness {
  std::string text;                     // Sluice if it calls a filter, and otherwise C++
  std::map<unsigned, Input> inputs_at;  // by the lines that draw them
};

/// Fails if the inputs do not fit the function.
Harness write_harness(const analysis::Callable& target, const std::vector<Input>& inputs);

/// What an input may be called, as a list for a message.
std::string list_input_names(const analysis::Callable& target);

}  // namespace sluice::profile
