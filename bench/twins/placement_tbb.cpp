#include <oneapi/tbb/parallel_for.h>

#include <iostream>

#include "kernels/placement.hpp"
#include "knobs.hpp"

int main(int argc, char** argv) {
  return run_tool("placement", argc, argv, [](const Arguments& arguments) {
    const int rounds = rounds_in(arguments);
    const Netlist netlist = read_netlist(std::cin);
    Layout layout = scatter(netlist);
    Layout next(layout.size());
    for (int round = 0; round < rounds; ++round) {
      tbb::parallel_for(tbb::blocked_range<std::size_t>(0, layout.size(), grain), [&](const auto& cells) {
        for (std::size_t cell = cells.begin(); cell < cells.end(); ++cell)
          next[cell] = moved(netlist, layout, cell, share_left(round, rounds));
      });
      layout.swap(next);
    }
    print_svg(netlist, layout);
  });
}
