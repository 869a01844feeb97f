# The runtime is built from source with the project's own compiler, standard library and sanitizers. A prebuilt one
# could have another ABI, and would draw false reports from ThreadSanitizer.

# A regular expression for the options and definitions that the runtime must share with a program.
function(_sluice_read_abi_flags result)
  file(STRINGS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/abi_flags.txt" patterns REGEX "^[^#]")
  list(JOIN patterns "|" pattern)
  set(${result} "(${pattern})" PARENT_SCOPE)
endfunction()

function(_sluice_add_tracepoints runtime)
  if(NOT SLUICE_LTTNG)
    return()
  endif()
  find_path(SLUICE_LTTNG_INCLUDE_DIR lttng/tracepoint.h)
  find_library(SLUICE_LTTNG_LIBRARY lttng-ust)
  if(NOT SLUICE_LTTNG_INCLUDE_DIR OR NOT SLUICE_LTTNG_LIBRARY)
    message(FATAL_ERROR "Sluice: SLUICE_LTTNG needs LTTng-UST 2.13 or later; on Debian, install liblttng-ust-dev")
  endif()
  target_compile_definitions(${runtime} PRIVATE SLUICE_LTTNG)
  target_include_directories(${runtime} SYSTEM PRIVATE "${SLUICE_LTTNG_INCLUDE_DIR}")
  target_link_libraries(${runtime} INTERFACE "${SLUICE_LTTNG_LIBRARY}" ${CMAKE_DL_LIBS})
endfunction()

function(_sluice_add_runtime_build name type part)
  get_property(resources GLOBAL PROPERTY _SLUICE_RESOURCES)
  file(GLOB parts "${resources}/parts/${part}*.cpp" "${resources}/${part}_part/*.cpp")
  add_library(${name} ${type} EXCLUDE_FROM_ALL ${parts})
  target_compile_features(${name} PRIVATE cxx_std_20)
  _sluice_forgo_habits(${name})
  # With default visibility, the copies in a program's shared libraries become one.
  set_target_properties(${name} PROPERTIES
    INCLUDE_DIRECTORIES "${resources}/include" COMPILE_OPTIONS "-O2;-w;-pthread;-fexceptions;-frtti" COMPILE_DEFINITIONS ""
    LINK_LIBRARIES "" INTERFACE_LINK_LIBRARIES "" POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET default
    VISIBILITY_INLINES_HIDDEN OFF INTERPROCEDURAL_OPTIMIZATION OFF)
  _sluice_add_tracepoints(${name})
  # Where Sluice is part of the project, this also makes all that links the runtime wait for the compiler.
  add_dependencies(${name} Sluice::sluice)
endfunction()

# It is an imported target, so that a library which links it can be exported.
function(_sluice_add_runtime)
  get_property(resources GLOBAL PROPERTY _SLUICE_RESOURCES)
  set(has_tracepoints OFF)
  if(EXISTS "${resources}/lttng")
    set(has_tracepoints ON)
  endif()
  option(SLUICE_LTTNG "Give Sluice's runtime LTTng-UST tracepoints" ${has_tracepoints})
  _sluice_add_runtime_build(sluice_runtime_build STATIC runtime)
  set(type "$<TARGET_PROPERTY:TYPE>")
  add_library(Sluice::runtime INTERFACE IMPORTED GLOBAL)
  set_target_properties(Sluice::runtime PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${resources}/include"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_LINK_LIBRARIES "sluice_runtime_build;-pthread")
  # A program offers its runtime to the plug-ins that it loads. A library stays loaded, since threads may be in it.
  target_link_options(Sluice::runtime INTERFACE
    "$<$<STREQUAL:${type},EXECUTABLE>:LINKER:--dynamic-list=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/runtime.symbols>"
    "$<$<NOT:$<STREQUAL:${type},EXECUTABLE>>:LINKER:-z,nodelete>")
endfunction()

# The runtime's part for MPI takes the place of `main`, if the program or one of its libraries has asked for that.
function(_sluice_add_mpi target linked)
  foreach(each IN LISTS target linked)
    get_property(uses_mpi TARGET ${each} PROPERTY _SLUICE_USES_MPI)
    if(uses_mpi)
      _sluice_add_matching_part(${target} "${linked}" mpi MPI::MPI_CXX)
      set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Sluice::runtime MPI::MPI_CXX)
      set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS LINKER:--wrap=main)
      return()
    endif()
  endforeach()
endfunction()

# Gives a program or shared library a part of the runtime that is built with its own such options. If it has none, the
# archive has the main part; otherwise the objects come before that. Any further arguments are the part's libraries.
function(_sluice_add_matching_part target linked part)
  _sluice_read_abi_flags(abi)
  set(abi "(^|[^-a-zA-Z0-9_/=.])${abi}")  # a flag may stand in a generator expression
  set(words)
  foreach(property IN ITEMS COMPILE_OPTIONS COMPILE_DEFINITIONS)
    get_property(own TARGET ${target} PROPERTY ${property})
    list(APPEND words "${own}")
    foreach(library IN LISTS linked)
      get_property(inherited TARGET ${library} PROPERTY INTERFACE_${property})
      list(APPEND words "${inherited}")
    endforeach()
  endforeach()
  get_property(home TARGET ${target} PROPERTY SOURCE_DIR)
  get_directory_property(definitions DIRECTORY "${home}" COMPILE_DEFINITIONS)
  list(APPEND words ${definitions})
  list(FILTER words INCLUDE REGEX "${abi}")
  if(NOT words AND part STREQUAL "runtime")
    return()
  endif()

  string(SHA1 digest "${words}")
  string(SUBSTRING ${digest} 0 8 digest)
  set(runtime sluice_${part}_${digest})
  if(NOT TARGET ${runtime})
    _sluice_add_runtime_build(${runtime} OBJECT ${part})
    set_property(TARGET ${runtime} PROPERTY LINK_LIBRARIES ${ARGN})
    list(FILTER definitions INCLUDE REGEX "${abi}")
    target_compile_definitions(${runtime} PRIVATE ${definitions})
    foreach(property IN ITEMS COMPILE_OPTIONS COMPILE_DEFINITIONS)
      set_property(TARGET ${runtime} APPEND PROPERTY ${property} "$<FILTER:$<TARGET_PROPERTY:${target},${property}>,INCLUDE,${abi}>")
    endforeach()
  endif()
  set_property(TARGET ${target} APPEND PROPERTY SOURCES $<TARGET_OBJECTS:${runtime}>)
endfunction()

# A helper target takes no part in what the project's variables turn on for its own.
function(_sluice_forgo_habits target)
  set_target_properties(${target} PROPERTIES
    AUTOMOC OFF AUTOUIC OFF AUTORCC OFF UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF CXX_SCAN_FOR_MODULES OFF
    CXX_CLANG_TIDY "" CXX_CPPCHECK "" CXX_CPPLINT "" CXX_INCLUDE_WHAT_YOU_USE "" FOLDER Sluice)
endfunction()
