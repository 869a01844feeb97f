#include "frontend/frontend.hpp"

#include <algorithm>

#include "frontend/clang/phases.hpp"
#include "frontend/parse.hpp"
#include "frontend/view.hpp"

namespace sluice::frontend {

Unit check_unit(const SourceRef& main_file, const Options& options) {
  Unit unit;
  if (!is_readable_text(*main_file, unit.diagnostics)) return unit;
  const std::vector<Preprocessing> preprocessing = preprocess(main_file, options, unit);
  if (unit.diagnostics.has_errors()) return unit;

  std::vector<std::optional<EditedText>> views(unit.files.size());
  for (std::size_t i = 0; i < unit.files.size(); ++i) {
    UnitFile& file = unit.files[i];
    if (!file.is_sluice) continue;
    file.syntax = parse(file.syntax.file, &preprocessing[i], unit.diagnostics);
    unit.uses_sluice |= file.syntax.has_constructs() || i > 0;
    views[i] = make_view(file.syntax);
  }

  if (std::ranges::all_of(unit.files, [](const UnitFile& file) { return file.syntax.is_usable; })) {
    check_views(views, options, unit);
  }
  unit.diagnostics.tidy();
  return unit;
}

}  // namespace sluice::frontend
