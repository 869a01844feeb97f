#include "analysis/checks/symbols.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringRef.h>

namespace sluice::analysis {
namespace {

namespace message = frontend::message;

frontend::Place place_of(const Symbol& function, const ProgramOptions& options) {
  frontend::SourceRef file = options.open(function.origin.path);
  if (file == nullptr || function.origin.range.end > file->text().size()) return {};
  return {std::move(file), function.origin.range};
}

}  // namespace

frontend::Diagnostics check_program(std::span<const Summary* const> units, const ProgramOptions& options) {
  frontend::Diagnostics diagnostics;
  llvm::MapVector<llvm::StringRef, Symbol> merged;
  for (const Summary* unit : units) {
    for (const Symbol& function : unit->functions) {
      Symbol& first = merged.try_emplace(function.id, function).first->second;
      first.is_defined |= function.is_defined;
      first.is_used |= function.is_used;
      if (first.stream_types == function.stream_types) continue;

      // The linker would accept these, since a return type is not part of a symbol's name.
      const frontend::Place place = place_of(function, options);
      const bool are_filters = !first.stream_types.empty() && !function.stream_types.empty();
      frontend::Diagnostic& error = are_filters ? diagnostics.error(place, message::stream_types_differ, function.name)
                                                : diagnostics.error(place, message::filter_and_function, function.name);
      error.note(place_of(first, options), message::note_declared_as,
                 first.stream_types.empty() ? "a function" : "'" + first.stream_types + "'");
    }
  }
  if (!options.is_closed) return diagnostics;

  bool has_main = false;
  for (const auto& [id, function] : merged) {
    has_main |= function.name == "main" && function.is_defined;
    if (function.is_used && !function.is_defined && !function.stream_types.empty()) {
      diagnostics.error(place_of(function, options), message::never_defined, function.name);
    }
  }
  if (!has_main) diagnostics.error({}, message::no_main);
  return diagnostics;
}

}  // namespace sluice::analysis
