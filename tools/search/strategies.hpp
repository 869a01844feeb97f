// All searches by name: those of the runtime, and those that are too slow to settle for it.
#pragma once

#include <array>
#include <string_view>

#include "tools/search/spea2.hpp"

namespace sluice::search {

/// The first is the default, and `auto` means that too.
inline constexpr std::array<std::string_view, 7> strategy_names{"survey", "auto",  "nelder-mead", "hill-climb",
                                                                "anneal", "spea2", "random"};

std::unique_ptr<Search> make_search(std::string_view name, const Space& space, const Point& start, std::uint64_t seed);

/// Looks over the whole range of one parameter after another, and closes in on its few best valleys. So it is not
/// caught in a local optimum. One parameter takes about a hundred trials at most.
std::unique_ptr<Search> make_survey(Space space, const Point& start);

}  // namespace sluice::search
