// The search: it breeds candidates and tries them until the budget is spent.
#pragma once

#include "tools/tune/journal.hpp"
#include "tools/tune/progress.hpp"
#include "tools/tune/space.hpp"

namespace sluice::tune {

/// Larger populations pay only if there is time for many generations.
search::Breeding breeding_for(const Options& options, const Lab& lab);

/// `watch` started with the command. Some of the budget is left for choosing the winner.
void evolve(const Options& options, const Space& space, Lab& lab, Journal& journal, Progress& progress,
            const Stopwatch& watch);

}  // namespace sluice::tune
