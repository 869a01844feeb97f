#include "kernels/fourier.hpp"

int main(int argc, char** argv) {
  return run_tool("fourier", argc, argv, [](const Arguments& arguments) {
    const int count = count_in(arguments);
    for (int order = 0; order < count; ++order) print(term_of(order));
  });
}
