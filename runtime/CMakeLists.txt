# The driver and the CMake package compile the runtime anew for each compiler and set of sanitizers, from the copy that
# this file puts among the resources. The library target serves pkg-config's users and the unit tests.
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} src/*.cpp)
file(GLOB mpi_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} src/remote/*.cpp)
list(REMOVE_ITEM runtime_sources ${mpi_sources})
file(GLOB_RECURSE runtime_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} include/* src/*)

foreach(file IN LISTS runtime_files)
  sluice_add_resource(${file} ${file})
endforeach()
sluice_add_resource_target(sluice_runtime_resources)
file(MAKE_DIRECTORY ${SLUICE_RESOURCE_DIR}/include)

# The driver and the CMake package look for this file.
if(SLUICE_LTTNG)
  file(TOUCH ${SLUICE_RESOURCE_DIR}/lttng)
else()
  file(REMOVE ${SLUICE_RESOURCE_DIR}/lttng)
endif()

# It is compiled as two units: few, since the files share their headers, but side by side.
set(part 0)
foreach(file IN LISTS runtime_sources)
  string(APPEND text_${part} "#include \"../${file}\"\n")
  math(EXPR part "1 - ${part}")
endforeach()
foreach(part IN ITEMS 0 1)
  file(CONFIGURE OUTPUT ${SLUICE_RESOURCE_DIR}/parts/runtime-${part}.cpp CONTENT "${text_${part}}")
endforeach()

# A third unit is only for programs that ask for MPI, and is compiled with theirs. A build by hand takes all of parts/.
list(TRANSFORM mpi_sources REPLACE "(.+)" "#include \"../\\1\"\n")
string(JOIN "" mpi_text ${mpi_sources})
file(CONFIGURE OUTPUT ${SLUICE_RESOURCE_DIR}/mpi_part/mpi.cpp CONTENT "${mpi_text}")

if(PROJECT_IS_TOP_LEVEL OR SLUICE_BUILD_TESTS)
  add_library(sluice_runtime STATIC ${runtime_sources})
  set_target_properties(sluice_runtime PROPERTIES OUTPUT_NAME sluice-runtime POSITION_INDEPENDENT_CODE ON)
  target_include_directories(sluice_runtime PUBLIC include)
  target_link_libraries(sluice_runtime PUBLIC Threads::Threads PRIVATE sluice_warnings)
  include(${PROJECT_SOURCE_DIR}/cmake/package/SluiceRuntime.cmake)
  _sluice_add_tracepoints(sluice_runtime)
endif()
