// Writes the functions by which aggregates go to another rank. See detail/wire.hpp.
#pragma once

#include "frontend/syntax/unit.hpp"

namespace sluice::codegen {

/// They come before the program's own code, so they are templates that know each class by its name, size and members.
std::string write_serialisers(const std::set<frontend::SentRecord>& records);

}  // namespace sluice::codegen
