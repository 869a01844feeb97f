// One way to build and run the program, and the choices that it is made of.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <map>

#include "tools/search/spea2.hpp"
#include "tools/tune/options.hpp"

namespace sluice::tune {

struct Candidate {
  /// Each is a flag, or a few that only work together. The first is the level of optimisation.
  std::vector<Words> options;
  std::map<std::string, std::string> settings = {};  // of Sluice's parameters

  Words flags() const;
  /// A text for each option and each setting.
  Words traits() const;
  /// It without option number `index`.
  Candidate without(std::size_t index) const;
  /// As `@FILE` takes them.
  std::string flags_file() const;
  /// As SLUICE_CONFIG takes them.
  std::string config_file() const;

  friend bool operator==(const Candidate&, const Candidate&) = default;
  friend bool operator<(const Candidate& left, const Candidate& right) {
    return std::tie(left.options, left.settings) < std::tie(right.options, right.settings);
  }
};

inline Candidate at_level(const char* level) { return {{{level}}}; }

/// Something to decide. Its usual value mostly adds nothing, and leaves the matter to the compiler or the runtime.
struct Choice {
  search::Gene gene;
  std::vector<Candidate> values;  // what each adds
};
using Choices = std::vector<Choice>;

/// A choice among `values`. They are in order if `usual` is given; otherwise an empty one is put before them.
Choice choice_of(std::vector<Candidate> values, std::optional<int> usual = std::nullopt);

Candidate candidate_at(const Choices& choices, const search::Point& point);

/// Joins words so that a shell, or a compiler that reads a file of flags, splits them again.
std::string join_quoted(const Words& words);

}  // namespace sluice::tune
