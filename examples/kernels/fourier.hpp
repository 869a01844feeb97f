// The Fourier series of (x + 1)^x on [0, 2], by the trapezoid rule, as in the Java Grande benchmark "Series".
#pragma once

#include <cmath>
#include <numbers>

#include "tool.hpp"

struct Term {
  int order;
  double cosine;
  double sine;
};

/// The term of order 0 is the mean.
inline Term term_of(int order) {
  constexpr int steps = 1000;
  constexpr double width = 2.0 / steps;
  Term term{order, 0, 0};
  for (int step = 0; step <= steps; ++step) {
    const double x = step * width;
    const double area = std::pow(x + 1, x) * (step == 0 || step == steps ? width / 2 : width);
    term.cosine += area * std::cos(std::numbers::pi * order * x);
    term.sine += area * std::sin(std::numbers::pi * order * x);
  }
  if (order == 0) term.cosine /= 2;
  return term;
}

inline int count_in(const Arguments& arguments) {
  require(arguments.size() == 1, "usage: fourier TERMS");
  return parse_number(arguments[0], 1, 100'000'000, "the number of terms");
}

inline void print(const Term& term) { std::printf("%d %.9f %.9f\n", term.order, term.cosine, term.sine); }
