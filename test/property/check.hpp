// Runs the graphs of some seeds and compares them with the model.
#ifndef SLUICE_TEST_PROPERTY_CHECK_HPP
#define SLUICE_TEST_PROPERTY_CHECK_HPP

#include "description.hpp"
#include "item.hpp"

namespace property {

using Runner = void (*)(Seed seed, const Node& statement, Log& log);

/// Returns an exit status. Each failure, hang or crash prints its seed and graph.
int check_seeds(Seed first, Seed count, Runner run);

}  // namespace property

#endif
