// Searches for the best point of a space, by ask and tell. They know nothing of streams or of time.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace sluice::detail {

/// A parameter whose values are numbered from 0.
struct Dimension {
  enum class Kind : std::uint8_t { integer, boolean, unordered };

  Kind kind = Kind::integer;
  int count = 1;

  /// Whether neighbouring numbers stand for similar values.
  bool is_ordered() const noexcept { return kind == Kind::integer; }
};

using Space = std::vector<Dimension>;
using Point = std::vector<int>;

/// The first point that a search asks for is its start. Higher scores are better.
class Search {
 public:
  Search() = default;
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  virtual ~Search() = default;

  /// The point to measure next. It stays the same until tell().
  virtual Point ask() const = 0;
  virtual void tell(double score) = 0;
  /// Whether there is nothing more to ask.
  virtual bool is_over() const noexcept = 0;
};

struct Simplex {
  double first_reach = 0.3;  // of its first edges, as a share of each range
  int most_shrinks = 12;     // vertices on both sides of a rounding edge would never meet
};

/// The simplex method of Nelder and Mead, with its points rounded.
std::unique_ptr<Search> make_nelder_mead(Space space, const Point& start, Simplex settings = {});

struct Climb {
  double first_stride = 0.25;  // as a share of each range
};

/// Changes one parameter at a time, in strides that halve when neither direction gains.
std::unique_ptr<Search> make_hill_climb(Space space, const Point& start, Climb settings = {});

/// A loss of about the temperature, as a share of the score, is accepted every third time. It falls geometrically.
struct Cooling {
  double first_temperature = 0.2;
  double last_temperature = 0.002;
  int trials = 20;  // so many for each parameter, and once more
};

/// Simulated annealing. Scores must be positive, since it goes by their ratios.
std::unique_ptr<Search> make_anneal(Space space, const Point& start, std::uint64_t seed, Cooling settings = {});

}  // namespace sluice::detail
