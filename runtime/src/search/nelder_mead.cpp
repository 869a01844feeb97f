// The simplex moves in a unit cube. An unordered parameter has an axis for each value, and the largest one wins.
#include <algorithm>
#include <cmath>
#include <utility>

#include <sluice/tuning/search.hpp>

namespace sluice::detail {
namespace {

class NelderMead final : public Search {
 public:
  NelderMead(Space space, const Point& start, Simplex settings)
      : space_(std::move(space)), most_shrinks_(settings.most_shrinks) {
    Position first;
    std::vector<double> reach;  // along each axis, far enough to give another point
    for (std::size_t i = 0; i < space_.size(); ++i) {
      const int count = space_[i].count;
      if (has_axis_for_each_value(space_[i])) {
        for (int value = 0; value < count; ++value) first.push_back(value == start[i] ? 0.75 : 0.25);
        reach.resize(first.size(), 0.75);
      } else {
        first.push_back((start[i] + 0.5) / count);
        reach.push_back(std::max(settings.first_reach, 1.0 / count));
      }
    }
    simplex_.assign(first.size() + 1, {first, 0});
    for (std::size_t axis = 0; axis < first.size(); ++axis)
      simplex_[axis + 1].position[axis] += first[axis] + reach[axis] <= 1 ? reach[axis] : -reach[axis];
    trial_ = std::move(first);
  }

  Point ask() const override { return point_at(trial_); }

  void tell(double score) override {
    Vertex trial{trial_, score};
    switch (move_) {
      case Move::measure:
        simplex_[next_].score = score;
        return ++next_ < simplex_.size() ? measure_from(next_) : reflect();
      case Move::reflect:
        reflected_ = trial;
        if (score > simplex_.front().score) return try_along(Move::expand, 2);
        if (score > simplex_[simplex_.size() - 2].score) return replace_worst(trial);
        return try_along(Move::contract, score > simplex_.back().score ? 0.5 : -0.5);
      case Move::expand: return replace_worst(score > reflected_.score ? trial : reflected_);
      case Move::contract:
        return score > std::max(reflected_.score, simplex_.back().score) ? replace_worst(trial) : shrink();
    }
  }

  bool is_over() const noexcept override { return is_over_; }

 private:
  using Position = std::vector<double>;
  enum class Move : std::uint8_t { measure, reflect, expand, contract };

  struct Vertex {
    Position position;
    double score = 0;
  };

  static bool has_axis_for_each_value(const Dimension& dimension) {
    return !dimension.is_ordered() && dimension.count > 2;
  }

  Point point_at(const Position& position) const {
    Point point;
    auto axis = position.begin();
    for (const Dimension& dimension : space_) {
      if (has_axis_for_each_value(dimension)) {
        point.push_back(static_cast<int>(std::max_element(axis, axis + dimension.count) - axis));
        axis += dimension.count;
      } else {
        point.push_back(static_cast<int>(std::clamp(*axis++ * dimension.count, 0.0, dimension.count - 1.0)));
      }
    }
    return point;
  }

  void measure_from(std::size_t vertex) {
    move_ = Move::measure;
    next_ = vertex;
    trial_ = simplex_[vertex].position;
  }

  void reflect() {
    std::ranges::stable_sort(simplex_, std::greater(), &Vertex::score);
    const Point best = point_at(simplex_.front().position);
    is_over_ = shrinks_ == most_shrinks_ ||
               std::ranges::all_of(simplex_, [&](const Vertex& each) { return point_at(each.position) == best; });
    if (!is_over_) try_along(Move::reflect, 1);
  }

  /// Tries the point that lies `factor` times as far beyond the others' centre as the worst vertex lies before it.
  void try_along(Move move, double factor) {
    move_ = move;
    for (std::size_t axis = 0; axis < trial_.size(); ++axis) {
      double centre = 0;
      for (std::size_t i = 0; i + 1 < simplex_.size(); ++i) centre += simplex_[i].position[axis];
      centre /= static_cast<double>(simplex_.size() - 1);
      trial_[axis] = std::clamp(centre + (factor * (centre - simplex_.back().position[axis])), 0.0, 1.0);
    }
  }

  void replace_worst(const Vertex& better) {
    simplex_.back() = better;
    reflect();
  }

  void shrink() {
    ++shrinks_;
    const Position best = simplex_.front().position;
    for (Vertex& vertex : simplex_) {
      for (std::size_t axis = 0; axis < best.size(); ++axis)
        vertex.position[axis] = (vertex.position[axis] + best[axis]) / 2;
    }
    measure_from(1);
  }

  Space space_;
  int most_shrinks_;
  std::vector<Vertex> simplex_;  // the best first, while a move is tried
  Position trial_;
  Vertex reflected_;
  Move move_ = Move::measure;
  std::size_t next_ = 0;
  int shrinks_ = 0;
  bool is_over_ = false;
};

}  // namespace

std::unique_ptr<Search> make_nelder_mead(Space space, const Point& start, Simplex settings) {
  return std::make_unique<NelderMead>(std::move(space), start, settings);
}

}  // namespace sluice::detail
