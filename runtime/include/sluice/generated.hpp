// All that generated code needs. Programs do not use sluice::detail themselves.
#ifndef SLUICE_GENERATED_HPP
#define SLUICE_GENERATED_HPP

#include <sluice/detail/block.hpp>
#include <sluice/detail/call.hpp>
#include <sluice/detail/chain.hpp>
#include <sluice/detail/filter.hpp>
#include <sluice/detail/graph.hpp>
#include <sluice/detail/statement.hpp>
#include <sluice/guard.hpp>
#include <sluice/sluice.hpp>

// A filter's body is a lambda whose parameters repeat the filter's own.
#define SLUICE_BEGIN_PARAMETERS _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")
#define SLUICE_END_PARAMETERS _Pragma("GCC diagnostic pop")

// GCC takes the frame of an inlined filter for a class that other files could see.
#ifdef __clang__
#define SLUICE_BEGIN_OPEN _Pragma("GCC diagnostic push")
#else
#define SLUICE_BEGIN_OPEN _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wsubobject-linkage\"")
#endif
#define SLUICE_END_OPEN _Pragma("GCC diagnostic pop")

#endif
