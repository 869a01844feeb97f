// What `sluice attach` was asked for.
#pragma once

#include <sys/types.h>

#include "tools/search/strategies.hpp"
#include "tools/support/failure.hpp"
#include "tools/support/process.hpp"

namespace sluice::attach {

using tools::fail;
using tools::Words;

struct Range {
  std::string name;
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::int64_t step = 1;

  int count() const { return static_cast<int>((most - least) / step) + 1; }
  std::int64_t at(int index) const { return least + (index * step); }
  int nearest(std::int64_t value) const;
};

struct Place {
  std::string where;
  std::vector<Range> variables = {};
  bool is_separate = false;  // each thread has a search of its own
  search::Strategy strategy = {};
  std::size_t passes = 3;  // for one measurement
  std::size_t rounds = 0;  // the most measurements of a search, or 0 to go by the number of variables
};

struct Options {
  bool wants_help = false;
  std::vector<Place> places;
  pid_t process = 0;
  Words program;
};

Options parse_options(const Words& words);

extern const char* const help_text;

}  // namespace sluice::attach
