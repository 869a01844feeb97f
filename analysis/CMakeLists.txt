sluice_add_phase(sluice_analysis program.cpp summary.cpp)
target_link_libraries(sluice_analysis PUBLIC sluice_syntax)
