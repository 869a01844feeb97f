// Finds the user's MPI.
#pragma once

#include "tools/pipeline/options.hpp"

namespace sluice::tools {

/// Adds the flags that an MPI compiler wrapper would. With no name, that is $MPICC or else `mpicc`.
void use_mpi(std::string wrapper, BuildOptions& options);

}  // namespace sluice::tools
