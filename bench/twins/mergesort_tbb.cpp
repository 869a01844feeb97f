#include <oneapi/tbb/parallel_invoke.h>

#include "kernels/mergesort.hpp"
#include "knobs.hpp"

namespace {

void mergesort(Numbers numbers, Numbers scratch) {
  const std::size_t middle = numbers.size() / 2;
  if (numbers.size() <= grain) {
    sort_in_turn(numbers, scratch);
  } else {
    tbb::parallel_invoke([&] { mergesort(scratch.first(middle), numbers.first(middle)); },
                         [&] { mergesort(scratch.subspan(middle), numbers.subspan(middle)); });
    merge_halves(scratch, numbers);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_tool("mergesort", argc, argv, [](const Arguments& arguments) {
    std::vector<Number> numbers = read_numbers(arguments);
    std::vector<Number> scratch = numbers;
    mergesort(numbers, scratch);
    write_numbers(numbers);
  });
}
