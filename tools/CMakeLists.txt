sluice_add_phase(sluice_driver
  driver/command.cpp driver/command_line.cpp driver/database.cpp driver/debugger.cpp driver/depfile.cpp
  driver/large_stack.cpp
  driver/files.cpp driver/front_end_flags.cpp driver/graphviz.cpp driver/header_cache.cpp driver/process.cpp
  driver/profile_use.cpp driver/reporter.cpp driver/run_cache.cpp driver/run_report.cpp driver/settings_file.cpp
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

# What `sluice profile` compiles into programs, and what `sluice debug` loads into GDB.
file(GLOB_RECURSE resources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} profile/sampler/* debugger/*.py)
foreach(file IN LISTS resources)
  string(REPLACE "profile/" "" destination ${file})
  sluice_add_resource(${file} ${destination})
endforeach()
sluice_add_resource_target(sluice_tool_resources)
add_dependencies(sluice sluice_frontend_resources sluice_runtime_resources sluice_tool_resources)

# These are programs of their own, which `sluice` becomes. A project that only builds with Sluice needs none of them.
if(NOT TARGET sluice_runtime)
  return()
endif()

function(sluice_add_tool name folder)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE sluice_warnings)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/${folder}> INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(sluice ${name})
  if(PROJECT_IS_TOP_LEVEL)
    install(TARGETS ${name} DESTINATION ${folder})
  endif()
endfunction()

sluice_add_phase(sluice_search
  search/pareto.cpp search/spea2.cpp search/strategies.cpp search/survey.cpp)
target_link_libraries(sluice_search PUBLIC sluice_driver sluice_runtime)

sluice_add_phase(sluice_tune
  tune/binary.cpp tune/candidate.cpp tune/charts.cpp tune/command_project.cpp tune/compiler_flags.cpp
  tune/evolution.cpp tune/jobs.cpp tune/journal.cpp tune/lab.cpp tune/options.cpp tune/parameters.cpp tune/report.cpp
  tune/source_project.cpp tune/space.cpp tune/trial.cpp tune/usefulness.cpp tune/winner.cpp)
target_link_libraries(sluice_tune PUBLIC sluice_search)
sluice_add_tool(sluice-tune bin tune/main.cpp)
target_link_libraries(sluice-tune PRIVATE sluice_tune)
sluice_add_tool(sluice-measure libexec tune/measure/main.cpp)
target_link_options(sluice-measure PRIVATE LINKER:--as-needed)

sluice_add_phase(sluice_profile
  profile/harness.cpp profile/instrument.cpp profile/options.cpp profile/report_json.cpp profile/report_text.cpp
  profile/runner.cpp profile/sampling.cpp profile/statistics.cpp profile/subject.cpp)
target_link_libraries(sluice_profile PUBLIC sluice_driver)
sluice_add_tool(sluice-profile bin profile/main.cpp)
target_link_libraries(sluice-profile PRIVATE sluice_profile)

sluice_add_phase(sluice_attach_search attach/optimiser.cpp attach/options.cpp)
target_link_libraries(sluice_attach_search PUBLIC sluice_search)
find_library(SLUICE_LIBDW dw)
find_library(SLUICE_LIBELF elf)
find_path(SLUICE_LIBDW_INCLUDE_DIR elfutils/libdwfl.h)
if(SLUICE_LIBDW AND SLUICE_LIBELF AND SLUICE_LIBDW_INCLUDE_DIR AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  sluice_add_tool(sluice-attach bin
    attach/breakpoints.cpp attach/checkpoint.cpp attach/entries.cpp attach/instruction.cpp attach/locations.cpp
    attach/main.cpp attach/places.cpp attach/proc.cpp attach/signals.cpp attach/sites.cpp attach/slot.cpp
    attach/tracee.cpp attach/variables.cpp)
  target_include_directories(sluice-attach SYSTEM PRIVATE ${SLUICE_LIBDW_INCLUDE_DIR})
  target_link_libraries(sluice-attach PRIVATE sluice_attach_search ${SLUICE_LIBDW} ${SLUICE_LIBELF})
else()
  message(WARNING "'sluice attach' is left out: it needs x86-64 and the libdw of elfutils")
endif()
