option(SLUICE_TEST_ON_DEBIAN "Also run the tests that need the packages of Debian 12" ON)

find_package(GTest REQUIRED)
find_program(SLUICE_PYTHON python3 HINTS ${LLVM_TOOLS_BINARY_DIR} /usr/bin REQUIRED)
find_file(SLUICE_LIT NAMES lit.py lit PATHS ${LLVM_INSTALL_PREFIX}/build/utils/lit ${LLVM_TOOLS_BINARY_DIR}
          NO_DEFAULT_PATH REQUIRED)
find_path(SLUICE_LLVM_TEST_TOOLS FileCheck PATHS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm
          NO_DEFAULT_PATH REQUIRED)

add_subdirectory(unit)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_subdirectory(fuzz)
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
# The longest come first, so that two at a time end together.
set(cost 100)
foreach(suite IN ITEMS runtime analysis projects remote inspection tuners examples codegen tools docs frontend editors)
  add_test(NAME ${suite} COMMAND ${SLUICE_PYTHON} ${SLUICE_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}/${suite})
  math(EXPR cost "${cost} - 1")
  set_tests_properties(${suite} PROPERTIES COST ${cost})
endforeach()

# The part of those suites that checks diagnostics, for `tools/dev test --quick`.
set(quick_suites frontend analysis/messages analysis/rules analysis/tuning)
list(TRANSFORM quick_suites PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
add_test(NAME quick CONFIGURATIONS quick COMMAND ${SLUICE_PYTHON} ${SLUICE_LIT} -sv ${quick_suites})
