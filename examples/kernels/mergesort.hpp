// The parts of a merge sort, and files of 32-bit integers in the machine's byte order.
#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "tool.hpp"

using Number = std::int32_t;
using Numbers = std::span<Number>;

/// Merges the two sorted halves of `from`. It has no branch that depends on the numbers.
inline void merge_halves(Numbers from, Numbers to) {
  const std::size_t middle = from.size() / 2;
  std::size_t left = 0;
  std::size_t right = middle;
  std::size_t next = 0;
  while (left < middle && right < from.size()) {
    const bool takes_right = from[right] < from[left];
    to[next++] = takes_right ? from[right] : from[left];
    right += static_cast<std::size_t>(takes_right);
    left += static_cast<std::size_t>(!takes_right);
  }
  std::ranges::copy(from.subspan(left, middle - left), to.subspan(next).begin());  // one of the two rests is empty
  std::ranges::copy(from.subspan(right), to.subspan(next).begin());
}

/// Sorts `numbers`. `scratch` must start as a copy of them; the two swap roles at each level.
inline void sort_in_turn(Numbers numbers, Numbers scratch) {
  if (numbers.size() < 2) return;
  const std::size_t middle = numbers.size() / 2;
  sort_in_turn(scratch.first(middle), numbers.first(middle));
  sort_in_turn(scratch.subspan(middle), numbers.subspan(middle));
  merge_halves(scratch, numbers);
}

inline std::vector<Number> read_numbers(const Arguments& arguments) {
  require(arguments.empty(), "usage: mergesort < NUMBERS > SORTED");
  constexpr std::size_t piece = std::size_t{1} << 16U;
  std::vector<Number> numbers;
  struct stat file = {};
  if (fstat(fileno(stdin), &file) == 0)
    numbers.reserve((static_cast<std::size_t>(file.st_size) / sizeof(Number)) + piece);
  for (std::size_t bytes = piece * sizeof(Number); bytes == piece * sizeof(Number);) {
    const std::size_t size = numbers.size();
    numbers.resize(size + piece);
    bytes = std::fread(&numbers[size], 1, bytes, stdin);
    require(std::ferror(stdin) == 0, "cannot read");
    require(bytes % sizeof(Number) == 0, "the input ends in the middle of a number");
    numbers.resize(size + (bytes / sizeof(Number)));
  }
  return numbers;
}

inline void write_numbers(const std::vector<Number>& numbers) {
  if (!numbers.empty()) (void)std::fwrite(numbers.data(), sizeof(Number), numbers.size(), stdout);
}
