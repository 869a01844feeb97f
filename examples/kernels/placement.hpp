// Force-directed placement in a unit square: nets pull their cells together, and all cells push one another apart.
// The forces and the cooling follow Fruchterman and Reingold, "Graph Drawing by Force-directed Placement" (1991).
#pragma once

#include <algorithm>
#include <cmath>
#include <istream>
#include <sstream>
#include <unordered_map>

#include "tool.hpp"

struct Point {
  float x = 0;
  float y = 0;
};
using Layout = std::vector<Point>;

struct Netlist {
  std::vector<std::string> cells;
  std::vector<std::vector<std::size_t>> nets;
  std::vector<std::vector<std::size_t>> nets_of;  // each cell
};

/// Each line is a net: the names of the cells that it connects. `#` starts a comment.
inline Netlist read_netlist(std::istream& in) {
  Netlist netlist;
  std::unordered_map<std::string, std::size_t> numbers;
  for (std::string line; std::getline(in, line);) {
    std::istringstream names(line.substr(0, line.find('#')));
    std::vector<std::size_t> net;
    for (std::string name; names >> name;) {
      const auto [entry, is_new] = numbers.try_emplace(name, netlist.cells.size());
      if (is_new) netlist.cells.push_back(name);
      netlist.nets_of.resize(netlist.cells.size());
      netlist.nets_of[entry->second].push_back(netlist.nets.size());
      net.push_back(entry->second);
    }
    if (!net.empty()) netlist.nets.push_back(std::move(net));
  }
  require(!netlist.cells.empty(), "the netlist has no cells");
  return netlist;
}

/// Evenly spread, whatever their number.
inline Layout scatter(const Netlist& netlist) {
  Layout layout;
  for (std::size_t cell = 0; cell < netlist.cells.size(); ++cell) {
    const auto share = [&](double step) { return static_cast<float>(std::fmod(0.5 + (step * double(cell)), 1)); };
    layout.push_back({share(0.7548776662), share(0.5698402910)});
  }
  return layout;
}

inline Point centre_of(const std::vector<std::size_t>& net, const Layout& layout) {
  Point sum;
  for (const std::size_t cell : net) sum = {sum.x + layout[cell].x, sum.y + layout[cell].y};
  return {sum.x / static_cast<float>(net.size()), sum.y / static_cast<float>(net.size())};
}

/// Where a cell goes in a round, of which `left` is the share that is still to come.
inline Point moved(const Netlist& netlist, const Layout& layout, std::size_t cell, float left) {
  const Point here = layout[cell];
  const float room = 1 / static_cast<float>(layout.size());
  const float spacing = std::sqrt(room);
  // This pull to the middle balances the push of cells that are spread over the square.
  Point force{(0.5F - here.x) * 0.4F, (0.5F - here.y) * 0.4F};
  for (const Point other : layout) {
    const Point away{here.x - other.x, here.y - other.y};
    const float strength = 0.1F * room / ((away.x * away.x) + (away.y * away.y) + (0.01F * room));
    force = {force.x + (away.x * strength), force.y + (away.y * strength)};
  }
  for (const std::size_t net : netlist.nets_of[cell]) {
    const Point centre = centre_of(netlist.nets[net], layout);
    const float strength = std::hypot(centre.x - here.x, centre.y - here.y) / spacing;
    force = {force.x + ((centre.x - here.x) * strength), force.y + ((centre.y - here.y) * strength)};
  }
  const float longest_step = (0.2F * left * left) + (0.02F * spacing);
  const float scale = std::min(1.0F, longest_step / (std::hypot(force.x, force.y) + 1e-9F));
  return {std::clamp(here.x + (force.x * scale), 0.0F, 1.0F), std::clamp(here.y + (force.y * scale), 0.0F, 1.0F)};
}

inline float share_left(int round, int rounds) { return 1 - (static_cast<float>(round) / static_cast<float>(rounds)); }

inline int rounds_in(const Arguments& arguments) {
  require(arguments.size() <= 1, "usage: placement [ROUNDS] < NETLIST > PICTURE.svg");
  return arguments.empty() ? 300 : parse_number(arguments[0], 1, 1'000'000, "the number of rounds");
}

/// Any byte that might not be text in XML becomes `?`.
inline std::string as_xml(const std::string& name) {
  std::string text;
  for (const char c : name) text += c < ' ' || c > '~' ? "?" : "&#" + std::to_string(c) + ';';
  return text;
}

inline void print_svg(const Netlist& netlist, const Layout& layout) {
  constexpr double size = 800;
  std::puts(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="-20 -20 840 840" style="background:white">)");
  double length = 0;
  for (const std::vector<std::size_t>& net : netlist.nets) {
    const Point centre = centre_of(net, layout);
    for (const std::size_t cell : net) {
      length += std::hypot(layout[cell].x - centre.x, layout[cell].y - centre.y);
      std::printf("<path d=\"M%.1f %.1f L%.1f %.1f\" stroke=\"#9ab\"/>\n", size * centre.x, size * centre.y,
                  size * layout[cell].x, size * layout[cell].y);
    }
  }
  const double side = std::min(16.0, 0.3 * size / std::sqrt(static_cast<double>(layout.size())));
  for (std::size_t cell = 0; cell < layout.size(); ++cell) {
    std::printf("<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"#257\"><title>%s</title></rect>\n",
                (size * layout[cell].x) - (side / 2), (size * layout[cell].y) - (side / 2), side, side,
                as_xml(netlist.cells[cell]).c_str());
  }
  std::printf("<desc>wire length %.2f</desc>\n</svg>\n", length);
}
