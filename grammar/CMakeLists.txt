set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(grammars SluiceLexer.g4 SluiceParser.g4)
set(sources ${generated}/SluiceLexer.cpp ${generated}/SluiceParser.cpp)

add_custom_command(
  OUTPUT ${sources} ${generated}/SluiceLexer.h ${generated}/SluiceParser.h
  COMMAND ${SLUICE_ANTLR_TOOL} -Dlanguage=Cpp -Werror -no-listener -no-visitor -package sluice_grammar
          -o ${generated} ${grammars}
  DEPENDS ${grammars}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Generating the lexer and the parser"
  VERBATIM)

add_library(sluice_grammar STATIC ${sources})
# The code that ANTLR 4.7 writes is not valid C++20.
set_target_properties(sluice_grammar PROPERTIES CXX_STANDARD 17)
target_compile_options(sluice_grammar PRIVATE -w)
target_include_directories(sluice_grammar SYSTEM PUBLIC ${generated} ${SLUICE_ANTLR_INCLUDE_DIR})
target_link_libraries(sluice_grammar PUBLIC ${SLUICE_ANTLR_LIBRARY})
