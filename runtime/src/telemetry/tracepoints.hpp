// The events behind SLUICE_TRACE as LTTng-UST tracepoints. Without SLUICE_LTTNG they are nothing.
#pragma once

#include <string>

namespace sluice::detail::tracepoints {

#ifdef SLUICE_LTTNG

/// Whether a session wants any of them now.
bool are_wanted() noexcept;
void stage_begin(const std::string& stage) noexcept;
void stage_end(const std::string& stage) noexcept;
void pulse(double value) noexcept;
void parameter(const std::string& name, int value) noexcept;

#else

inline bool are_wanted() noexcept { return false; }
inline void stage_begin(const std::string& /*stage*/) noexcept {}
inline void stage_end(const std::string& /*stage*/) noexcept {}
inline void pulse(double /*value*/) noexcept {}
inline void parameter(const std::string& /*name*/, int /*value*/) noexcept {}

#endif

}  // namespace sluice::detail::tracepoints
