#include "kernels/mergesort.hpp"

int main(int argc, char** argv) {
  return run_tool("mergesort", argc, argv, [](const Arguments& arguments) {
    std::vector<Number> numbers = read_numbers(arguments);
    std::vector<Number> scratch = numbers;
    sort_in_turn(numbers, scratch);
    write_numbers(numbers);
  });
}
