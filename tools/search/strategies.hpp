// All searches by name: those of the runtime, and those that are too slow to settle for it.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "tools/search/spea2.hpp"

namespace sluice::search {

/// The first is the default, and `auto` means that too.
inline constexpr std::array<std::string_view, 7> strategy_names{"survey", "auto",  "nelder-mead", "hill-climb",
                                                                "anneal", "spea2", "random"};

struct SurveyPlan {
  int grid = 64;  // steps over a range
  int valleys = 3;
  int refinements = 6;  // each halves the gaps about a valley
  int sweeps = 3;       // over all parameters, while that gains
};

/// A search, with the settings of each kind.
struct Strategy {
  std::string name = "survey";
  std::uint64_t seed = 1;
  SurveyPlan survey = {};
  detail::Simplex simplex = {};
  detail::Climb climb = {};
  detail::Cooling cooling = {};
  Breeding breeding = {};
};

std::unique_ptr<Search> make_search(const Strategy& strategy, const Space& space, const Point& start);

/// Looks over the whole range of one parameter after another, and closes in on its few best valleys. So it is not
/// caught in a local optimum. By default one parameter takes about a hundred trials at most.
std::unique_ptr<Search> make_survey(Space space, const Point& start, SurveyPlan plan);

}  // namespace sluice::search
