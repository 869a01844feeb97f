// Builds the parts of a diagnostic: puts the analyses' nodes and locations in the user's words and places.
#pragma once

#include <functional>

#include "analysis/carried/carried.hpp"
#include "frontend/basic/diagnostics.hpp"

namespace sluice::analysis {

/// Gives the text of a file, or null.
using FileOpener = std::function<frontend::SourceRef(const File&)>;

class NoteBuilder {
 public:
  NoteBuilder(const ProgramFacts& facts, FileOpener open)
      : facts_(facts), call_graph_(facts.call_graph), open_(std::move(open)) {}

  const ProgramFacts& facts() const { return facts_; }

  frontend::Place place(SiteId site) const;
  frontend::Place place(FileId file, frontend::Range range) const;
  /// The node itself if the user wrote it, or else the nearest call of theirs above it. For a library's filter,
  /// that is its `start`.
  NodeId written(NodeId node) const;
  frontend::Place place_of(NodeId node) const { return place(call_graph_.at(written(node)).site); }

  /// A location as a path such as `shards[].sum`.
  std::string path(LocationId id) const;
  /// The variable that a location is in, in quotes. One with no name is called what `access` calls it.
  std::string variable(LocationId location, NodeId access) const;
  std::string carrier(const CarriedValue& carried) const;
  std::string lock(NodeId operation) const;
  std::string filter(InstanceId instance) const { return '\'' + call_graph_.filter_of(instance).name + '\''; }
  std::string filter_at(NodeId node) const { return filter(call_graph_.instance_of(node)); }

  /// Adds a note for each call that leads to a node from `outermost`'s code.
  void note_calls(frontend::Diagnostic& diagnostic, NodeId node, InstanceId outermost) const;

 private:
  const ProgramFacts& facts_;
  const CallGraph& call_graph_;
  FileOpener open_;
};

}  // namespace sluice::analysis
