// A small path tracer for spheres. Each pixel has random numbers of its own, so the picture does not depend on who
// traces it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "tool.hpp"

struct Vector {
  double x = 0;
  double y = 0;
  double z = 0;

  friend Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Vector operator-(Vector a, Vector b) { return a + (b * -1); }
  friend Vector operator*(Vector a, Vector b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
  friend Vector operator*(Vector a, double factor) { return a * Vector{factor, factor, factor}; }
};

inline double dot(Vector a, Vector b) { return (a.x * b.x) + (a.y * b.y) + (a.z * b.z); }
inline Vector unit(Vector a) { return a * (1 / std::sqrt(dot(a, a))); }

/// A linear congruential generator, with Knuth's constants for 64 bits.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed * 0x9e3779b97f4a7c15U) {}

  /// From 0 to just below 1.
  double roll() {
    state_ = (state_ * 6364136223846793005U) + 1442695040888963407U;
    return static_cast<double>(state_ >> 11U) * 0x1p-53;
  }

  Vector direction() {
    while (true) {
      const Vector point{(2 * roll()) - 1, (2 * roll()) - 1, (2 * roll()) - 1};
      if (dot(point, point) <= 1 && dot(point, point) > 1e-9) return unit(point);
    }
  }

 private:
  std::uint64_t state_;
};

struct Sphere {
  Vector centre;
  double radius = 1;
  Vector colour;
  bool is_mirror = false;
};

struct Scene {
  int width = 0;
  int height = 0;
  int samples = 0;  // for each pixel
  std::vector<Sphere> spheres;
};

inline Scene scene_for(const Arguments& arguments) {
  require(arguments.size() == 3, "usage: ray_tracer WIDTH HEIGHT SAMPLES > PICTURE.ppm");
  Scene scene{parse_number(arguments[0], 1, 100000, "the width"),
              parse_number(arguments[1], 1, 100000, "the height"),
              parse_number(arguments[2], 1, 100000, "the number of samples"),
              {{{0, -1000, 0}, 1000, {0.6, 0.6, 0.55}}, {{0, 1.2, -8}, 1.2, {0.9, 0.9, 0.9}, true}}};
  Dice dice(1);
  constexpr int ring = 14;
  for (int i = 0; i < ring; ++i) {
    const double angle = 6.283185307179586 * i / ring;
    const double radius = 0.25 + (0.25 * dice.roll());
    scene.spheres.push_back({{2.8 * std::sin(angle), radius, (2.8 * std::cos(angle)) - 8},
                             radius,
                             {dice.roll(), dice.roll(), dice.roll()},
                             i % 3 == 1});
  }
  return scene;
}

/// How far along a ray it meets the sphere; infinity if it does not.
inline double distance_to(const Sphere& sphere, Vector origin, Vector direction) {
  const double middle = dot(sphere.centre - origin, direction);
  const double square =
      (middle * middle) + (sphere.radius * sphere.radius) - dot(sphere.centre - origin, sphere.centre - origin);
  const double distance = square > 0 ? middle - std::sqrt(square) : 0;
  return distance > 1e-6 ? distance : std::numeric_limits<double>::infinity();
}

inline Vector light_along(const Scene& scene, Vector origin, Vector direction, Dice& dice) {
  Vector passed{1, 1, 1};
  for (int bounce = 0; bounce < 8; ++bounce) {
    const Sphere* hit = nullptr;
    double nearest = std::numeric_limits<double>::infinity();
    for (const Sphere& sphere : scene.spheres) {
      const double distance = distance_to(sphere, origin, direction);
      if (distance < nearest) hit = &sphere, nearest = distance;
    }
    if (hit == nullptr)
      return passed * (Vector{1, 1, 1} - (Vector{0.7, 0.45, 0.05} * std::max(direction.y, 0.0)));  // the sky
    origin = origin + (direction * nearest);
    const Vector normal = unit(origin - hit->centre);
    direction = hit->is_mirror ? direction - (normal * (2 * dot(direction, normal)))
                               : unit((normal * 1.001) + dice.direction());
    passed = passed * hit->colour;
  }
  return {};
}

/// Three bytes for each pixel.
inline std::string trace_row(const Scene& scene, int row) {
  std::string bytes;
  for (int column = 0; column < scene.width; ++column) {
    Dice dice((static_cast<std::uint64_t>(row) << 32U) + static_cast<std::uint64_t>(column));
    Vector sum;
    for (int sample = 0; sample < scene.samples; ++sample) {
      const double x = column + dice.roll() - (scene.width / 2.0);
      const double y = (scene.height * 0.2) - row - dice.roll();
      sum = sum + light_along(scene, {0, 2.4, 0}, unit({x, y, -1.4 * scene.height}), dice);
    }
    for (const double part : {sum.x, sum.y, sum.z})
      bytes += static_cast<char>(std::lround(255 * std::sqrt(std::min(part / scene.samples, 1.0))));
  }
  return bytes;
}
