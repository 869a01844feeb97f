// Takes an exception to rank 0. It is one that portable() has let pass.
#pragma once

#include <sluice/serialiser.hpp>

#include <exception>

namespace sluice::detail {

/// The exception must live until it has been sent.
void write_failure(Writer& out, const std::exception_ptr& failure);
std::exception_ptr read_failure(Reader& in);

}  // namespace sluice::detail
