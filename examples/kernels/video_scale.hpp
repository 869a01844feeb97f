// The effects that make a picture look like a framed painting.
#pragma once

#include <cstdlib>

#include "scalers.hpp"

inline Size size_in(const Arguments& arguments) {
  require(arguments.size() == 2, "usage: video_scale WIDTH HEIGHT < IN.y4m > OUT.y4m");
  return {parse_number(arguments[0], 1, longest_side, "the width"),
          parse_number(arguments[1], 1, longest_side, "the height")};
}

/// Each sample becomes the mean of the commonest band of brightness around it.
inline Plane oil_painted(const Plane& from) {
  constexpr int radius = 2;
  constexpr std::size_t bands = 16;
  Plane to(from.size);
  for (int y = 0; y < from.size.height; ++y) {
    std::array<int, bands> counts{};
    std::array<int, bands> sums{};
    const auto count_column = [&](int x, int sign) {
      if (x < 0 || x >= from.size.width) return;
      for (int row = std::max(0, y - radius); row <= std::min(from.size.height - 1, y + radius); ++row) {
        const int sample = from.row(row)[x];
        counts[sample * bands / 256] += sign;
        sums[sample * bands / 256] += sign * sample;
      }
    };
    for (int x = 0; x < radius; ++x) count_column(x, 1);
    for (int x = 0; x < from.size.width; ++x) {
      count_column(x + radius, 1);
      count_column(x - radius - 1, -1);
      const auto commonest = static_cast<std::size_t>(std::ranges::max_element(counts) - counts.begin());
      to.row(y)[x] = static_cast<std::uint8_t>(sums[commonest] / counts[commonest]);
    }
  }
  return to;
}

/// Darker where Sobel's operator finds an edge.
inline Plane with_edges(const Plane& from) {
  Plane to = from;
  for (int y = 1; y + 1 < from.size.height; ++y) {
    const std::uint8_t* const above = from.row(y - 1);
    const std::uint8_t* const level = from.row(y);
    const std::uint8_t* const below = from.row(y + 1);
    std::uint8_t* const result = to.row(y);
    for (int x = 1; x + 1 < from.size.width; ++x) {
      const auto column = [&](int at) { return above[at] + (2 * level[at]) + below[at]; };
      const auto row = [&](const std::uint8_t* samples) { return samples[x - 1] + (2 * samples[x]) + samples[x + 1]; };
      const int edge = std::abs(column(x + 1) - column(x - 1)) + std::abs(row(below) - row(above));
      result[x] = static_cast<std::uint8_t>(std::max(level[x] - (edge / 4), std::min<int>(level[x], 16)));
    }
  }
  return to;
}

inline void draw_frame(Picture& picture) {
  constexpr std::array<std::uint8_t, 3> gold{150, 70, 160};
  const int half_width = std::min(picture[0].size.width, picture[0].size.height) / 48;
  for (std::size_t index = 0; index < picture.size(); ++index) {
    Plane& plane = picture[index];
    const int width = index == 0 ? 2 * half_width : half_width;
    for (int y = 0; y < plane.size.height; ++y) {
      const bool is_bar = y < width || y >= plane.size.height - width;
      std::fill_n(plane.row(y), is_bar ? plane.size.width : width, gold[index]);
      std::fill_n(plane.row(y) + plane.size.width - width, width, gold[index]);
    }
  }
}
