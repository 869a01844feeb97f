// What the whole-program step knows of one translation unit. It is kept beside the object file, so that a
// program can be checked as a whole when its files were compiled one by one.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/ir/ir.hpp"
#include "frontend/syntax/unit.hpp"

namespace sluice::analysis {

/// A place that needs no open file.
struct Origin {
  std::string path;
  frontend::Range range;
};

struct Symbol {
  std::string id;  // the same in every unit
  std::string name;
  std::string stream_types;  // empty unless it is a filter
  Origin origin;
  bool is_defined = false;
  bool is_used = false;
};

struct Summary {
  std::vector<Symbol> functions;
  Module code;
  std::vector<std::string> reported;  // when the object was compiled, and so not again when it is linked
};

Summary summarise(const frontend::Unit& unit, Module code);

/// `object_hash` ties the summary to the object file that it describes.
std::string serialise(const Summary& summary, std::string_view object_hash);

/// Whether the text is a summary that another version of Sluice wrote.
bool is_of_another_version(std::string_view text);

/// Returns nothing if the text is not a summary of this format's version, or is of another object.
std::optional<Summary> deserialise(std::string_view text, std::string_view object_hash);

}  // namespace sluice::analysis
