#include <iostream>

#include "kernels/placement.hpp"

int main(int argc, char** argv) {
  return run_tool("placement", argc, argv, [](const Arguments& arguments) {
    const int rounds = rounds_in(arguments);
    const Netlist netlist = read_netlist(std::cin);
    Layout layout = scatter(netlist);
    Layout next(layout.size());
    for (int round = 0; round < rounds; ++round) {
      for (std::size_t cell = 0; cell < layout.size(); ++cell)
        next[cell] = moved(netlist, layout, cell, share_left(round, rounds));
      layout.swap(next);
    }
    print_svg(netlist, layout);
  });
}
