// The graphs of the property test. The seed gives both the graph and its schedule.
#include <array>
#include <iostream>
#include <string>

#include "generate.hpp"
#include "item.hpp"
#include "simulation.hpp"

/// The `main` of the property test's builder, which run.py renames.
int run_builder(int argc, char** argv);

/// Takes the place of the property test's own, which really sleeps. Every source and action calls it.
void property::pause_at(const Behaviour& does, Value element) {
  constexpr int most_calls = 200'000;  // after which they most likely come from a source that should have been stopped
  static int calls = 0;
  if (++calls < most_calls) simulation::note_progress();
  simulation::preemption_point();
  if (does.pauses(element)) simulation::sleep_for(std::chrono::microseconds(100));
}

namespace simulation {
namespace {

/// The largest graphs would take the time of hundreds of others.
bool is_small(property::Seed graph) {
  constexpr std::size_t most_values = 2000;
  std::size_t values = 0;
  for (const auto& [id, stream] : property::generate(graph).expectation.records) values += stream.values.size();
  return values <= most_values;
}

const Scenario random_graph("random/graph", [] {
  property::Seed graph = seed();
  while (!is_small(graph)) ++graph;
  std::array<std::string, 4> words{"builder", "check", std::to_string(graph), "1"};
  std::array arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data()};
  std::cout.setstate(std::ios::failbit);  // which drops its summary; failures go to std::cerr
  expect(run_builder(arguments.size(), arguments.data()) == 0);
});

}  // namespace
}  // namespace simulation
