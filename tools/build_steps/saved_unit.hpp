// A checked source as a file, so that a target is analysed and lowered without parsing anything again.
//
// It has no version: the build makes it anew whenever `sluice` changes.
#pragma once

#include <optional>

#include "tools/pipeline/program.hpp"

namespace sluice::build_steps {

struct SavedUnit {
  tools::Words command;
  std::vector<frontend::UnitFile> files;
  bool uses_sluice = false;
  std::set<std::string> implied_headers;
  decltype(frontend::Unit::element_records) element_records;
  std::set<frontend::SentRecord> sent_records;
  analysis::Outlines outlines;
  std::string summary;
};

/// The program has the one source that the compiler's command names.
std::string save_unit(const tools::Words& command, tools::Program program);

/// Adds the source to a program, and returns its command. An empty file stands for a source that is left alone.
std::optional<tools::Words> load_unit(const tools::Path& path, tools::Program& program);

}  // namespace sluice::build_steps
