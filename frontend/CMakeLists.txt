sluice_add_phase(sluice_syntax
  diagnostics.cpp edits.cpp missing_semicolons.cpp parse_declarations.cpp parse_graphs.cpp parse_statements.cpp
  sarif.cpp source.cpp syntax.cpp token_tree.cpp view.cpp warnings.cpp)
target_link_libraries(sluice_syntax PRIVATE sluice_grammar)

sluice_add_phase(sluice_frontend
  frontend.cpp preamble.cpp
  clang/check_bodies.cpp clang/check_declarations.cpp clang/check_statements.cpp clang/check_views.cpp
  clang/checker.cpp clang/element_records.cpp clang/flags.cpp clang/graph_check.cpp clang/library_code.cpp
  clang/likely_mistakes.cpp clang/opening.cpp clang/outer_variables.cpp clang/overrides.cpp clang/preamble_writer.cpp
  clang/preprocess.cpp clang/session.cpp clang/teleport_reach.cpp clang/translator.cpp clang/tunables.cpp)
target_link_libraries(sluice_frontend PUBLIC sluice_syntax PRIVATE clang-cpp)
set_source_files_properties(clang/session.cpp PROPERTIES COMPILE_DEFINITIONS
  "SLUICE_CLANG_RESOURCE_DIR=\"${SLUICE_CLANG_RESOURCE_DIR}\";SLUICE_CLANG_PROGRAM=\"${LLVM_TOOLS_BINARY_DIR}/clang++\"")

sluice_add_resource(view_prelude.hpp view_prelude.hpp)
sluice_add_resource_target(sluice_frontend_resources)
