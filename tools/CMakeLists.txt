sluice_add_layer(support support USES syntax PRIVATE clang-cpp)
target_compile_definitions(sluice_support PUBLIC SLUICE_VERSION="${PROJECT_VERSION}")
sluice_add_layer(pipeline pipeline USES support frontend extract analysis codegen PRIVATE clang-cpp)
include(${PROJECT_SOURCE_DIR}/cmake/package/SluiceRuntime.cmake)
_sluice_read_abi_flags(abi_flags)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/package/abi_flags.txt)
set_property(SOURCE pipeline/toolchain.cpp PROPERTY COMPILE_DEFINITIONS "SLUICE_ABI_FLAGS=\"^${abi_flags}\"")
sluice_add_layer(command_line command_line USES pipeline)
sluice_add_layer(format format USES support PRIVATE clang-cpp)
sluice_add_layer(lint lint USES pipeline PRIVATE clang-cpp)
sluice_add_layer(page page USES pipeline)
sluice_add_layer(build_steps build_steps USES lint)
sluice_add_layer(lsp lsp USES pipeline format)
sluice_add_layer(driver driver USES command_line build_steps lsp page)

add_executable(sluice driver/main.cpp)
add_executable(Sluice::sluice ALIAS sluice)
target_link_libraries(sluice PRIVATE sluice_driver sluice_warnings)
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
add_dependencies(sluice sluice_frontend_resources sluice_model_resources sluice_runtime_resources sluice_tool_resources)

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

sluice_add_layer(search search USES support runtime)

sluice_add_layer(tune tune USES command_line search)
sluice_add_tool(sluice-tune bin tune/main.cpp)
target_link_libraries(sluice-tune PRIVATE sluice_tune)
sluice_add_tool(sluice-measure libexec tune/measure/main.cpp)
target_link_options(sluice-measure PRIVATE LINKER:--as-needed)
sluice_add_tool(sluice-list-writes libexec tune/list_writes/main.cpp)

sluice_add_layer(profile profile USES command_line)
sluice_add_tool(sluice-profile bin profile/main.cpp)
target_link_libraries(sluice-profile PRIVATE sluice_profile)

# The search needs no libdw, so it is built and tested everywhere.
add_library(sluice_attach_search STATIC attach/optimiser.cpp attach/options.cpp)
target_link_libraries(sluice_attach_search PUBLIC sluice_search PRIVATE sluice_warnings)
find_library(SLUICE_LIBDW dw)
find_library(SLUICE_LIBELF elf)
find_path(SLUICE_LIBDW_INCLUDE_DIR elfutils/libdwfl.h)
if(SLUICE_LIBDW AND SLUICE_LIBELF AND SLUICE_LIBDW_INCLUDE_DIR AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  sluice_add_tool(sluice-attach bin
    attach/breakpoints.cpp attach/checkpoint.cpp attach/entries.cpp attach/hardware_breakpoints.cpp
    attach/instruction.cpp attach/locations.cpp attach/main.cpp attach/places.cpp attach/proc.cpp attach/reports.cpp
    attach/signals.cpp attach/sites.cpp attach/slot.cpp attach/tracee.cpp attach/trap_keeper.cpp attach/variables.cpp
    attach/witness.cpp)
  target_include_directories(sluice-attach SYSTEM PRIVATE ${SLUICE_LIBDW_INCLUDE_DIR})
  target_link_libraries(sluice-attach PRIVATE sluice_attach_search ${SLUICE_LIBDW} ${SLUICE_LIBELF})
else()
  message(WARNING "'sluice attach' is left out: it needs x86-64 and the libdw of elfutils")
endif()
