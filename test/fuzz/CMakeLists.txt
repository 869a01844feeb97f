# The fuzzer needs the parser and the lowering built with its own instrumentation.
set(sources fuzzer.cpp)
foreach(layer IN ITEMS basic syntax ir library cost tuning codegen)
  get_target_property(files sluice_${layer} SOURCES)
  list(APPEND sources ${files})
endforeach()

add_executable(sluice_fuzzer EXCLUDE_FROM_ALL ${sources})
target_include_directories(sluice_fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(sluice_fuzzer PRIVATE _GLIBCXX_ASSERTIONS)
target_compile_options(sluice_fuzzer PRIVATE -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_link_options(sluice_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
target_link_libraries(sluice_fuzzer PRIVATE sluice_grammar sluice_llvm sluice_warnings fmt::fmt)
set_target_properties(sluice_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
