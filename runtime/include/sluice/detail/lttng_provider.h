// The runtime's LTTng-UST events. LTTng's own headers include this several times, and find it by the include path.
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER sluice
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE <sluice/detail/lttng_provider.h>

#if !defined(SLUICE_DETAIL_LTTNG_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define SLUICE_DETAIL_LTTNG_PROVIDER_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(sluice, stage_begin, LTTNG_UST_TP_ARGS(const char*, stage),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_string(stage, stage)))

LTTNG_UST_TRACEPOINT_EVENT(sluice, stage_end, LTTNG_UST_TP_ARGS(const char*, stage),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_string(stage, stage)))

LTTNG_UST_TRACEPOINT_EVENT(sluice, pulse, LTTNG_UST_TP_ARGS(double, value),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_float(double, value, value)))

LTTNG_UST_TRACEPOINT_EVENT(sluice, parameter, LTTNG_UST_TP_ARGS(const char*, name, int, value),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_string(name, name)
                                               lttng_ust_field_integer(int, value, value)))

#endif

#include <lttng/tracepoint-event.h>
