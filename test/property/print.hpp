// Descriptions as Sluice source, in terms of filters.xhpp.
#ifndef SLUICE_TEST_PROPERTY_PRINT_HPP
#define SLUICE_TEST_PROPERTY_PRINT_HPP

#include <string>

#include "description.hpp"

namespace property {

/// A namespace named after the seed, whose function `run` holds the statement.
std::string print_statement(Seed seed, const Node& statement);

/// A program that runs the graphs of these seeds and checks them against the model.
std::string print_program(Seed first, Seed count);

}  // namespace property

#endif
