// Five classic algorithms to try `sluice profile` on:
//   sluice profile examples/frequencies.cpp --function square_root --input 'x=uniform(0,1023)'
#include <cmath>
#include <utility>
#include <vector>

/// By Newton's method.
double square_root(double x) {
  double root = 1;
  while (std::abs((root * root) - x) > 1e-6) {
    root = (root + (x / root)) / 2;
  }
  return root;
}

bool is_prime(int number) {
  for (int divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return number >= 2;
}

/// Puts the last of the values from `first` to `last` in its place, and returns that.
int partition(std::vector<int>& values, int first, int last) {
  int place = first;
  for (int i = first; i < last; ++i) {
    if (values[i] < values[last]) std::swap(values[i], values[place++]);
  }
  std::swap(values[place], values[last]);
  return place;
}

void sort_part(std::vector<int>& values, int first, int last) {
  if (first >= last) return;
  const int place = partition(values, first, last);
  sort_part(values, first, place - 1);
  sort_part(values, place + 1, last);
}

void quicksort(std::vector<int>& values) { sort_part(values, 0, static_cast<int>(values.size()) - 1); }

/// The value that sorting would put at `rank`.
int select_rank(std::vector<int>& values, int rank) {
  int first = 0;
  int last = static_cast<int>(values.size()) - 1;
  while (first < last) {
    const int place = partition(values, first, last);
    if (place == rank) break;
    if (place < rank) {
      first = place + 1;
    } else {
      last = place - 1;
    }
  }
  return values[rank];
}

using Matrix = std::vector<std::vector<double>>;

/// By Gauss and Jordan, with partial pivoting. The result is empty for a singular matrix.
Matrix invert(Matrix matrix) {
  const std::size_t size = matrix.size();
  Matrix inverse(size, std::vector<double>(size));
  for (std::size_t i = 0; i < size; ++i) inverse[i][i] = 1;
  for (std::size_t column = 0; column < size; ++column) {
    std::size_t pivot = column;
    for (std::size_t row = column + 1; row < size; ++row) {
      if (std::abs(matrix[row][column]) > std::abs(matrix[pivot][column])) pivot = row;
    }
    if (matrix[pivot][column] == 0) return {};
    std::swap(matrix[pivot], matrix[column]);
    std::swap(inverse[pivot], inverse[column]);
    const double scale = matrix[column][column];
    for (std::size_t i = 0; i < size; ++i) {
      matrix[column][i] /= scale;
      inverse[column][i] /= scale;
    }
    for (std::size_t row = 0; row < size; ++row) {
      if (row == column) continue;
      const double factor = matrix[row][column];
      for (std::size_t i = 0; i < size; ++i) {
        matrix[row][i] -= factor * matrix[column][i];
        inverse[row][i] -= factor * inverse[column][i];
      }
    }
  }
  return inverse;
}
