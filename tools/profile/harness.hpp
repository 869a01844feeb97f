// Writes the code that draws one sample's inputs and calls the function.
#pragma once

#include <map>

#include "tools/profile/subject.hpp"

namespace sluice::profile {

struct Harness {
  std::string text;                     // Sluice if it calls a filter, and otherwise C or C++
  std::map<unsigned, Input> inputs_at;  // by the lines that draw them
  unsigned lines = 0;

  void add(const std::string& line) {
    text += line + '\n';
    ++lines;
  }
  /// The next line draws it.
  void note(const Input& input) { inputs_at[lines + 1] = input; }
  /// Defines the globals among the inputs that the sources only declare. A library's definition would come first.
  void define_globals(const Subject& subject, const std::vector<Input>& inputs);
};

/// Fails if the inputs do not fit the function.
Harness write_harness(const Subject& subject, const analysis::Callable& target, const std::vector<Input>& inputs);
Harness write_c_harness(const Subject& subject, const analysis::Callable& target, const std::vector<Input>& inputs);

[[noreturn]] void fail_for_lack_of(const analysis::Callable::Parameter& slot, const analysis::Callable& target,
                                   const std::string& first_global);

/// What an input may be called, as a list for a message.
std::string list_input_names(const analysis::Callable& target);

}  // namespace sluice::profile
