#include <iostream>

#include "kernels/search.hpp"

int main(int argc, char** argv) {
  return run_tool("search", argc, argv, [](const Arguments& arguments) {
    Index index;
    FileWalk walk(folder_in(arguments));
    for (std::string path; !(path = walk.next()).empty();) index.add(path, words_in_file(path));
    for (std::string query; std::getline(std::cin, query);) print(index.answer(query));
  });
}
