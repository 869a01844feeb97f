#include "tools/build_steps/saved_unit.hpp"

#include "analysis/ir/archive.hpp"
#include "codegen/generate.hpp"
#include "tools/support/failure.hpp"

namespace sluice::build_steps {
namespace {

/// Most of a unit's text is the standard library's, which is never lowered.
void drop_library_texts(frontend::Unit& unit) {
  const std::vector<bool> is_needed =
      codegen::files_reaching(unit, [](const frontend::UnitFile& file) { return file.is_sluice || !file.is_system; });
  for (std::size_t i = 0; i < unit.files.size(); ++i) {
    if (is_needed[i]) continue;
    frontend::UnitFile bare;
    bare.syntax.file = std::make_shared<frontend::SourceFile>("", "");
    bare.real_path = unit.files[i].real_path;
    bare.is_system = true;
    unit.files[i] = std::move(bare);
  }
}

}  // namespace

std::string save_unit(const tools::Words& command, tools::Program program) {
  tools::CheckedSource& source = program.sources[0];
  drop_library_texts(source.unit);
  const SavedUnit saved{command,
                        std::move(source.unit.files),
                        source.unit.uses_sluice,
                        std::move(source.unit.implied_headers),
                        std::move(source.unit.element_records),
                        std::move(source.unit.sent_records),
                        std::move(program.outlines),
                        analysis::serialise(source.summary, "")};
  std::string text;
  llvm::raw_string_ostream(text) << analysis::archive::write(saved);
  return text;
}

std::optional<tools::Words> load_unit(const tools::Path& path, tools::Program& program) {
  tools::require_file(path);
  const std::string text = tools::try_read(path).value_or("");
  if (text.empty()) return std::nullopt;
  const std::optional<llvm::json::Value> value = llvm::expectedToOptional(llvm::json::parse(text));
  std::optional<SavedUnit> saved = value ? analysis::archive::read<SavedUnit>(*value) : std::nullopt;
  std::optional<analysis::Summary> summary = saved ? analysis::deserialise(saved->summary, "") : std::nullopt;
  if (!saved || !summary) tools::fail("'{}' is damaged; remove it and build again", path.string());

  tools::CheckedSource& source = program.sources.emplace_back();
  source.unit.files = std::move(saved->files);
  source.unit.uses_sluice = saved->uses_sluice;
  source.unit.implied_headers = std::move(saved->implied_headers);
  source.unit.element_records = std::move(saved->element_records);
  source.unit.sent_records = std::move(saved->sent_records);
  source.path = source.unit.files[0].source().path();
  source.summary = std::move(*summary);
  for (auto& [file, outline] : saved->outlines) {
    analysis::FileOutline& merged = program.outlines[file];
    merged.is_sluice = outline.is_sluice;
    merged.bodies.merge(outline.bodies);
    merged.accesses.merge(outline.accesses);
  }
  return std::move(saved->command);
}

}  // namespace sluice::build_steps
