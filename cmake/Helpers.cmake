# Private helpers of this project's own build.

macro(sluice_use_own_settings)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_STANDARD_REQUIRED ON)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ${PROJECT_IS_TOP_LEVEL})
  if(NOT PROJECT_IS_TOP_LEVEL)
    # The compiler is a tool there. The parent's sanitizers, warnings and linters are meant for its own code.
    set_directory_properties(PROPERTIES
      COMPILE_DEFINITIONS "" COMPILE_OPTIONS "" INCLUDE_DIRECTORIES "" LINK_OPTIONS "" LINK_LIBRARIES "")
    foreach(name IN ITEMS CXX_FLAGS CXX_CLANG_TIDY CXX_CPPCHECK CXX_CPPLINT CXX_INCLUDE_WHAT_YOU_USE UNITY_BUILD AUTOMOC
                          AUTOUIC AUTORCC COMPILE_WARNING_AS_ERROR INTERPROCEDURAL_OPTIMIZATION)
      set(CMAKE_${name} "")
    endforeach()
    foreach(name IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
      string(TOUPPER ${name} name)
      set(CMAKE_CXX_FLAGS_${name} "")
    endforeach()
    set(CMAKE_CXX_FLAGS "-O3 -DNDEBUG")
  endif()
endmacro()

add_library(sluice_warnings INTERFACE)
target_compile_options(sluice_warnings INTERFACE -Wall -Wextra -Wshadow)
# Clang 19 blames std::stable_sort's callers for a deprecated call inside libstdc++ 12.
target_compile_options(sluice_warnings INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

# GCC 12 reports these inside the standard library, and takes an enumerator for a variable's shadow.
target_compile_options(sluice_warnings INTERFACE
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-maybe-uninitialized;-Wno-restrict;-Wno-shadow>")

# The driver finds its resources at ../share/sluice from its own folder.
set(SLUICE_RESOURCE_DIR ${PROJECT_BINARY_DIR}/share/sluice)

# The library `sluice_NAME`, of the C++ files in FOLDER but for main.cpp. It may include only what the layers in USES
# offer, by paths from the project's root, as in "frontend/syntax/parse.hpp".
function(sluice_add_layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "USES;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM arg_USES PREPEND sluice_)
  add_library(sluice_${name} STATIC ${sources})
  target_include_directories(sluice_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(sluice_${name} PUBLIC ${arg_USES} sluice_llvm fmt::fmt PRIVATE ${arg_PRIVATE} sluice_warnings)
endfunction()

# Copies a file of the current folder to `destination` among the resources.
function(sluice_add_resource source destination)
  add_custom_command(
    OUTPUT ${SLUICE_RESOURCE_DIR}/${destination}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${SLUICE_RESOURCE_DIR}/${destination}
    DEPENDS ${source}
    COMMENT "Copying ${destination}"
    VERBATIM)
  set_property(DIRECTORY APPEND PROPERTY SLUICE_RESOURCES ${SLUICE_RESOURCE_DIR}/${destination})
endfunction()

# A target for the resources that the current folder has added.
function(sluice_add_resource_target name)
  get_directory_property(resources SLUICE_RESOURCES)
  add_custom_target(${name} DEPENDS ${resources})
endfunction()
