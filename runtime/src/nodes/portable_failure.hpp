// An exception of the program's own cannot leave its process. So that a remote filter throws the same wherever it runs,
// it does not leave the filter on rank 0 either.
#pragma once

#include <exception>

namespace sluice::detail {

/// A standard exception or one of Sluice's as it is, and for any other an Error that describes it.
std::exception_ptr portable(const std::exception_ptr& failure) noexcept;

}  // namespace sluice::detail
