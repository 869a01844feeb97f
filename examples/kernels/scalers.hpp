// Two ways to scale a picture bilinearly. Neither rounds before the end, so they give the same samples.
#pragma once

#include <algorithm>

#include "video.hpp"

/// A place between two samples, with the weight of the second in 256ths.
struct Tap {
  int first;
  int second;
  int weight;

  int mix(int at_first, int at_second) const { return (at_first * (256 - weight)) + (at_second * weight); }
};

inline std::vector<Tap> taps_for(int from, int to) {
  std::vector<Tap> taps;
  for (long index = 0; index < to; ++index) {
    const auto place = static_cast<int>(std::max(0L, (((2 * index) + 1) * from * 128 / to) - 128));
    taps.push_back({place / 256, std::min((place / 256) + 1, from - 1), place % 256});
  }
  return taps;
}

inline std::uint8_t rounded(int mixed_twice) { return static_cast<std::uint8_t>((mixed_twice + 32768) / 65536); }

/// Each sample from its four neighbours. It is the quicker way to shrink.
inline Plane scaled_directly(const Plane& from, Size size) {
  const std::vector<Tap> columns = taps_for(from.size.width, size.width);
  Plane to(size);
  std::uint8_t* next = to.row(0);
  for (const Tap row : taps_for(from.size.height, size.height)) {
    const std::uint8_t* const upper = from.row(row.first);
    const std::uint8_t* const lower = from.row(row.second);
    for (const Tap column : columns) {
      *next++ = rounded(row.mix(column.mix(upper[column.first], upper[column.second]),
                                column.mix(lower[column.first], lower[column.second])));
    }
  }
  return to;
}

/// First across, then down. It is the quicker way to enlarge.
inline Plane scaled_in_two_passes(const Plane& from, Size size) {
  const std::vector<Tap> columns = taps_for(from.size.width, size.width);
  std::vector<std::uint16_t> wide(columns.size() * from.size.height);
  std::uint16_t* next_wide = wide.data();
  for (int y = 0; y < from.size.height; ++y) {
    const std::uint8_t* const row = from.row(y);
    for (const Tap column : columns)
      *next_wide++ = static_cast<std::uint16_t>(column.mix(row[column.first], row[column.second]));
  }
  Plane to(size);
  std::uint8_t* next = to.row(0);
  for (const Tap row : taps_for(from.size.height, size.height)) {
    const std::uint16_t* const upper = &wide[row.first * columns.size()];
    const std::uint16_t* const lower = &wide[row.second * columns.size()];
    for (int x = 0; x < size.width; ++x) *next++ = rounded(row.mix(upper[x], lower[x]));
  }
  return to;
}

inline Picture scaled_directly(const Picture& from, Size size) {
  return {scaled_directly(from[0], size), scaled_directly(from[1], size.of_plane(1)),
          scaled_directly(from[2], size.of_plane(2))};
}

inline Picture scaled_in_two_passes(const Picture& from, Size size) {
  return {scaled_in_two_passes(from[0], size), scaled_in_two_passes(from[1], size.of_plane(1)),
          scaled_in_two_passes(from[2], size.of_plane(2))};
}
