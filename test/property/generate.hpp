// Random graphs. A seed gives the same graph on every platform.
#ifndef SLUICE_TEST_PROPERTY_GENERATE_HPP
#define SLUICE_TEST_PROPERTY_GENERATE_HPP

#include "description.hpp"
#include "model.hpp"

namespace property {

struct Case {
  Node statement;
  Expectation expectation;
};

/// A statement that the language says must end, and what it must do.
Case generate(Seed seed);

}  // namespace property

#endif
