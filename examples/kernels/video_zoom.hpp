// Zooming is scaling up, and cutting out the middle.
#pragma once

#include "scalers.hpp"

inline int percent_in(const Arguments& arguments) {
  require(arguments.size() == 1, "usage: video_zoom PERCENT < IN.y4m > OUT.y4m");
  return parse_number(arguments[0], 100, 800, "the percentage");
}

inline Size zoomed(Size size, int percent) { return {size.width * percent / 100, size.height * percent / 100}; }

inline Picture cropped(const Picture& from, Size size) {
  // The colours have half as many samples, so the margins must be even.
  const Size margin{(from[0].size.width - size.width) / 4 * 2, (from[0].size.height - size.height) / 4 * 2};
  Picture to;
  for (std::size_t index = 0; index < to.size(); ++index) {
    const Size skipped = margin.of_plane(index);
    Plane& plane = to[index] = Plane(size.of_plane(index));
    for (int y = 0; y < plane.size.height; ++y)
      std::copy_n(from[index].row(y + skipped.height) + skipped.width, plane.size.width, plane.row(y));
  }
  return to;
}
