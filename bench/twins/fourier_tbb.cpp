#include <oneapi/tbb/parallel_pipeline.h>

#include "kernels/fourier.hpp"
#include "knobs.hpp"

int main(int argc, char** argv) {
  return run_tool("fourier", argc, argv, [](const Arguments& arguments) {
    using Terms = std::vector<Term>;
    const int count = count_in(arguments);
    int next = 0;
    const auto master = [&](tbb::flow_control& control) {
      Terms terms;
      while (terms.size() < grain && next < count) terms.push_back({next++, 0, 0});
      if (terms.empty()) control.stop();
      return terms;
    };
    const auto worker = [](Terms terms) {
      for (Term& term : terms) term = term_of(term.order);
      return terms;
    };
    const auto print_terms = [](const Terms& terms) {
      for (const Term& term : terms) print(term);
    };
    tbb::parallel_pipeline(tokens, tbb::make_filter<void, Terms>(tbb::filter_mode::serial_in_order, master) &
                                       tbb::make_filter<Terms, Terms>(tbb::filter_mode::parallel, worker) &
                                       tbb::make_filter<Terms, void>(tbb::filter_mode::serial_in_order, print_terms));
  });
}
