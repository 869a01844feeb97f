#pragma once

template <class T>
T halve(T x) {
  if constexpr (sizeof(T) == sizeof(int)) {
    return x / 2;  // runs 1
  }
  while (x > 1) {
    x /= 2;  // runs 3
  }
  return x;  // runs 1
}

constexpr int digits(int number) {
  return number < 10 ? 1 : 1 + digits(number / 10);  // runs 2
}

class Counter {
 public:
  void add(int amount) {
    total_ += amount;  // runs 6
  }

 private:
  int total_ = 0;
};
