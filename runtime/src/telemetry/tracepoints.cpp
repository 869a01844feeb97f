#include "tracepoints.hpp"

#ifdef SLUICE_LTTNG

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include <sluice/detail/lttng_provider.h>

namespace sluice::detail::tracepoints {

bool are_wanted() noexcept {
  return lttng_ust_tracepoint_enabled(sluice, stage_begin) || lttng_ust_tracepoint_enabled(sluice, stage_end) ||
         lttng_ust_tracepoint_enabled(sluice, pulse) || lttng_ust_tracepoint_enabled(sluice, parameter);
}

void stage_begin(const std::string& stage) noexcept { lttng_ust_tracepoint(sluice, stage_begin, stage.c_str()); }

void stage_end(const std::string& stage) noexcept { lttng_ust_tracepoint(sluice, stage_end, stage.c_str()); }

void pulse(double value) noexcept { lttng_ust_tracepoint(sluice, pulse, value); }

void parameter(const std::string& name, int value) noexcept {
  lttng_ust_tracepoint(sluice, parameter, name.c_str(), value);
}

}  // namespace sluice::detail::tracepoints

#endif
