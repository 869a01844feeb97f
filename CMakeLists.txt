cmake_minimum_required(VERSION 3.25)
project(Sluice VERSION 0.1.0 DESCRIPTION "Stream programming for C++" LANGUAGES C CXX)

option(SLUICE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Helpers.cmake)

add_subdirectory(grammar)
add_subdirectory(frontend)
add_subdirectory(analysis)
add_subdirectory(codegen)
add_subdirectory(runtime)
add_subdirectory(tools)

if(SLUICE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
