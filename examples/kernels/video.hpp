// YUV4MPEG2 with 8-bit 4:2:0 samples, on standard input and output.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <sstream>

#include "tool.hpp"

struct Size {
  int width = 0;
  int height = 0;

  /// That of a picture's plane number `index`.
  Size of_plane(std::size_t index) const { return index == 0 ? *this : Size{(width + 1) / 2, (height + 1) / 2}; }
};

struct Plane {
  Size size;
  std::vector<std::uint8_t> samples;

  Plane() = default;
  explicit Plane(Size extent) : size(extent), samples(static_cast<std::size_t>(extent.width) * extent.height) {}

  std::uint8_t* row(int y) { return samples.data() + (static_cast<std::ptrdiff_t>(y) * size.width); }
  const std::uint8_t* row(int y) const { return samples.data() + (static_cast<std::ptrdiff_t>(y) * size.width); }
};

/// Brightness first, then the two colours.
using Picture = std::array<Plane, 3>;

constexpr int longest_side = 16384;

struct Format {
  Size size;
  std::string other_tags;
};

/// Without its end. Nothing at the end of the input.
inline std::optional<std::string> read_line() {
  constexpr std::size_t longest = 4096;
  std::string line;
  for (int c = 0; (c = std::getchar()) != '\n'; line += static_cast<char>(c)) {
    if (c == EOF && line.empty()) return std::nullopt;
    require(c != EOF && line.size() < longest, "the input is not YUV4MPEG2, or is cut short");
  }
  return line;
}

inline Format read_format() {
  std::istringstream tags(read_line().value_or(""));
  std::string tag;
  require(tags >> tag && tag == "YUV4MPEG2", "the input is not YUV4MPEG2");
  Format format;
  while (tags >> tag) {
    if (tag[0] == 'W') format.size.width = parse_number(tag.substr(1), 1, longest_side, "the width");
    if (tag[0] == 'H') format.size.height = parse_number(tag.substr(1), 1, longest_side, "the height");
    if (tag[0] != 'W' && tag[0] != 'H') format.other_tags += ' ' + tag;
    require(tag[0] != 'C' || tag == "C420" || tag == "C420jpeg" || tag == "C420mpeg2" || tag == "C420paldv",
            "the samples are not 8-bit 4:2:0; give ffmpeg '-pix_fmt yuv420p'");
  }
  require(format.size.width > 0 && format.size.height > 0, "the input has no width or no height");
  return format;
}

inline void write_format(const Format& format, Size size) {
  std::printf("YUV4MPEG2 W%d H%d%s\n", size.width, size.height, format.other_tags.c_str());
}

inline std::optional<Picture> read_picture(Size size) {
  const std::optional<std::string> line = read_line();
  if (!line) return std::nullopt;
  require(line->starts_with("FRAME"), "a picture does not start with FRAME");
  Picture picture{Plane(size), Plane(size.of_plane(1)), Plane(size.of_plane(2))};
  for (Plane& plane : picture) {
    require(std::fread(plane.samples.data(), 1, plane.samples.size(), stdin) == plane.samples.size(),
            "the input ends in the middle of a picture");
  }
  return picture;
}

inline void write_picture(const Picture& picture) {
  std::puts("FRAME");
  for (const Plane& plane : picture)
    require(std::fwrite(plane.samples.data(), 1, plane.samples.size(), stdout) == plane.samples.size(), "cannot write");
}
