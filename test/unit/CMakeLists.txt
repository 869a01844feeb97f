add_executable(sluice_unit_tests
  bandit_test.cpp budget_test.cpp config_test.cpp depfile_test.cpp edits_test.cpp id_test.cpp intervals_test.cpp
  latency_test.cpp optimiser_test.cpp pacing_test.cpp prover_test.cpp queue_test.cpp search_test.cpp settings_test.cpp
  sharing_test.cpp spea2_test.cpp summary_test.cpp telemetry_test.cpp tune_test.cpp tuner_test.cpp)
target_link_libraries(sluice_unit_tests PRIVATE sluice_attach_search sluice_profile sluice_tune sluice_warnings GTest::gtest_main)
# Where libc++abi is installed, its <cxxabi.h> lies among LLVM's headers, and clashes with libstdc++.
target_compile_definitions(sluice_unit_tests PRIVATE GTEST_HAS_CXXABI_H_=0)
add_test(NAME unit COMMAND sluice_unit_tests)
