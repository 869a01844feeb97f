// Making a JPEG smaller by coarser steps for its coefficients, with no trip through pixels.
#pragma once

#include <cmath>

#include "jpeg_file.hpp"

using Spectrum = std::array<float, DCTSIZE2>;

struct Job {
  int percent;
  std::string folder;
  Arguments paths;

  std::string output_for(const Image& image) const {
    return folder + '/' + image.path.substr(image.path.rfind('/') + 1);
  }
};

inline Job job_in(const Arguments& arguments) {
  require(arguments.size() >= 3, "usage: requantise PERCENT FOLDER FILES...");
  return {parse_number(arguments[0], 100, 10'000, "the percentage"),
          arguments[1],
          {arguments.begin() + 2, arguments.end()}};
}

/// No step goes beyond what a baseline file can hold, unless it was there already.
inline Steps coarser(Steps steps, int percent) {
  for (UINT16& step : steps) step = static_cast<UINT16>(std::max({1, int{step}, std::min(255, step * percent / 100)}));
  return steps;
}

inline Spectrum dequantised(const Block& block, const Steps& steps) {
  Spectrum spectrum{};
  for (std::size_t i = 0; i < spectrum.size(); ++i) spectrum[i] = static_cast<float>(block[i] * steps[i]);
  return spectrum;
}

/// A value half way between two steps goes towards zero, which is cheaper to code.
inline Block quantised(const Spectrum& spectrum, const Steps& steps) {
  Block block{};
  for (std::size_t i = 0; i < block.size(); ++i)
    block[i] = static_cast<JCOEF>((spectrum[i] / static_cast<float>(steps[i])) + std::copysign(0.499F, spectrum[i]));
  return block;
}
