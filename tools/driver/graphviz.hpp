// Has Graphviz lay out a graph.
#pragma once

#include "tools/support/files.hpp"

namespace sluice::tools {

/// The output's extension says in which format.
void render_graph(const std::string& dot, const Path& output);

}  // namespace sluice::tools
