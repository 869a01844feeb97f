sluice_add_phase(sluice_analysis
  ir/builder.cpp ir/caller.cpp ir/control_flow.cpp ir/ir.cpp ir/json.cpp ir/print.cpp
  symbolic/loads.cpp symbolic/prover.cpp symbolic/runs.cpp symbolic/terms.cpp symbolic/values.cpp
  repair/dependences.cpp repair/groups.cpp repair/planner.cpp repair/spelling.cpp repair/units.cpp
  profile/counters.cpp profile/forecast.cpp profile/measurements.cpp
  report/dumps.cpp report/narrator.cpp report/picture.cpp report/portraits.cpp report/warnings.cpp
  tuning/chains.cpp tuning/cost.cpp tuning/estimates.cpp tuning/frequency.cpp tuning/inlining.cpp tuning/listing.cpp
  tuning/parameters.cpp tuning/presets.cpp tuning/switching.cpp tuning/traits.cpp tuning/verdict_plan.cpp
  analyse.cpp array_definitions.cpp carried.cpp concurrency.cpp conflict.cpp custody.cpp execution.cpp extents.cpp
  fill_coverage.cpp flow.cpp join_rates.cpp lock_hazards.cpp lockset.cpp memory.cpp points_to.cpp program.cpp protection.cpp
  replication.cpp routes.cpp scratch_proof.cpp senders.cpp separation.cpp stage_order.cpp stale_pointers.cpp state.cpp streams.cpp
  summary.cpp unread_input.cpp)
target_link_libraries(sluice_analysis PUBLIC sluice_syntax)

sluice_add_phase(sluice_extraction
  extract/body_calls.cpp extract/body_expressions.cpp extract/body_flow.cpp extract/body_library_uses.cpp
  extract/body_places.cpp extract/body_streams.cpp extract/definitions.cpp extract/exits.cpp
  extract/model_algorithms.cpp extract/model_c_library.cpp
  extract/model_calls.cpp extract/model_containers.cpp extract/model_defaults.cpp
  extract/model_handles.cpp extract/model_library.cpp extract/model_locks.cpp extract/model_memory.cpp
  extract/model_streams.cpp extract/outline.cpp extract/permits.cpp extract/probe_places.cpp
  extract/source_flow.cpp extract/types.cpp extract/unit.cpp)
target_link_libraries(sluice_extraction PUBLIC sluice_analysis sluice_frontend PRIVATE clang-cpp)
