sluice_add_phase(sluice_driver
  driver/command_line.cpp driver/database.cpp driver/depfile.cpp driver/files.cpp driver/graphviz.cpp
  driver/header_cache.cpp driver/process.cpp driver/reporter.cpp driver/run_cache.cpp driver/run_report.cpp
  driver/steps.cpp driver/toolchain.cpp driver/whole_program.cpp)
target_link_libraries(sluice_driver PUBLIC sluice_codegen sluice_extraction PRIVATE clang-cpp)
target_compile_definitions(sluice_driver PUBLIC SLUICE_VERSION="${PROJECT_VERSION}")

sluice_add_phase(sluice_build_steps
  build_steps/compiler_call.cpp build_steps/saved_unit.cpp build_steps/steps.cpp build_steps/target.cpp)
target_link_libraries(sluice_build_steps PUBLIC sluice_driver)

sluice_add_phase(sluice_lsp
  lsp/check.cpp lsp/child.cpp lsp/clangd.cpp lsp/diagnostics.cpp lsp/documents.cpp lsp/hovers.cpp lsp/messages.cpp
  lsp/positions.cpp lsp/project.cpp lsp/scheduler.cpp lsp/server.cpp lsp/views.cpp)
target_link_libraries(sluice_lsp PUBLIC sluice_driver)

add_executable(sluice main.cpp)
add_executable(Sluice::sluice ALIAS sluice)
target_link_libraries(sluice PRIVATE sluice_build_steps sluice_lsp sluice_warnings)
# The expression keeps a generator with many configurations from adding a folder.
set_target_properties(sluice PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin> INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(sluice sluice_frontend_resources sluice_runtime_resources)
