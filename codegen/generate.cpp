#include "codegen/generate.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

#include "codegen/render.hpp"
#include "codegen/serialisers.hpp"

namespace sluice::codegen {
namespace {

using frontend::UnitFile;

std::vector<bool> files_to_rewrite(const frontend::Unit& unit, const analysis::RepairPlan& repairs) {
  return files_reaching(unit, [&](const UnitFile& file) {
    return file.is_sluice || file.facts.needs_edits() || repairs.contains(file.real_path);
  });
}

/// The C++ compiler cannot read these where they are, so the main file includes them in place of a flag.
std::vector<std::size_t> forced_sluice_headers(const frontend::Unit& unit) {
  const std::vector<bool> needs_sluice = files_reaching(unit, [](const UnitFile& file) { return file.is_sluice; });
  std::vector<std::size_t> forced;
  for (std::size_t i = 1; i < unit.files.size(); ++i) {
    if (unit.files[i].is_forced && needs_sluice[i]) forced.push_back(i);
  }
  return forced;
}

/// A name that any #include can spell, and that differs for files of the same name in other folders.
std::string header_name(const UnitFile& file) {
  std::string stem = llvm::sys::path::stem(file.real_path).str();
  std::ranges::replace_if(stem, [](char c) { return !llvm::isAlnum(c); }, '_');
  return fmt::format("{}-{:012x}.hpp", stem, llvm::xxh3_64bits(file.real_path) >> 16U);
}

/// Definitions such as _FILE_OFFSET_BITS must come before any header, so also before the runtime's.
std::string leading_feature_macros(const frontend::SyntaxTree& tree) {
  std::string text;
  for (const frontend::Directive& directive : tree.directives) {
    llvm::StringRef rest = llvm::StringRef(tree.file->text(directive.range)).drop_front().ltrim();
    if (!rest.consume_front("define") || (!tree.tokens.empty() && tree.tokens[0].begin < directive.range.begin)) break;
    if (rest.ltrim().starts_with("_")) text += fmt::format("{}\n", tree.file->text(directive.range));
  }
  return text;
}

/// Lets the runtime weigh the unit's own element types. See detail/weight.hpp.
std::string member_lists(const frontend::Unit& unit) {
  std::string text;
  for (const auto& [key, members] : unit.element_records) {
    if (members.empty()) continue;
    text +=
        fmt::format("template <class T> requires is_named<T, int T::{}::*> Members<&T::{}> members_of(Sized<{}>);\n",
                    key.first, llvm::join(members, ", &T::"), key.second);
  }
  return text.empty() ? text : "namespace sluice::detail {\n" + text + "}\n";
}

class Generator {
 public:
  Generator(const frontend::Unit& unit, const analysis::RepairPlan& repairs,
            llvm::ArrayRef<analysis::TuningPlan> tuning, const LoweringOptions& options)
      : unit_(unit),
        repairs_(repairs),
        tuning_(tuning),
        options_(options),
        rewritten_(files_to_rewrite(unit, repairs)) {}

  Generated generate(const std::string& header_prefix) {
    header_folder_ = options_.output_folder / header_prefix;
    const std::vector<std::size_t> forced = forced_sluice_headers(unit_);
    result_.is_original = !rewritten_[0] && forced.empty();
    result_.text = preamble(0);
    for (const std::size_t index : forced) {
      result_.forced_headers.push_back(unit_.files[index].real_path);
      result_.text += fmt::format("#include {}\n", spell(header_prefix + header_name(unit_.files[index]), {}));
    }
    result_.text += generate_file(0, is_overlaid(0) ? "" : header_prefix);
    for (std::size_t i = 1; i < unit_.files.size(); ++i) {
      if (rewritten_[i]) result_.headers.push_back({header_name(unit_.files[i]), preamble(i) + generate_file(i, "")});
    }
    return std::move(result_);
  }

 private:
  bool is_overlaid(std::size_t index) const {
    return options_.coverage == Coverage::regions && !unit_.files[index].is_system;
  }

  std::string generate_file(std::size_t index, const std::string& header_prefix) {
    const UnitFile& file = unit_.files[index];
    const std::string folder = llvm::sys::path::parent_path(file.real_path).str();
    if (!llvm::is_contained(result_.source_folders, folder)) result_.source_folders.push_back(folder);

    frontend::Edits edits(file.syntax);
    lower(file, tuning_[index], options_, edits);
    repair(file, edits);
    for (const frontend::Include& include : file.includes) {
      const auto redirect = [&](const std::string& path) {
        edits.replace(include.name, spell(path, {file.syntax.file, include.name}));
      };
      const UnitFile& target = unit_.files[include.file];
      if (rewritten_[include.file] && include.file != 0) {
        redirect(header_prefix + header_name(target));
      } else if (include.is_beside_includer) {
        redirect(path_from(index == 0 ? options_.output_folder : header_folder_, target));
      }
    }
    for (const frontend::Offset branch : file.syntax.skipped_branches) {
      edits.insert(branch,
                   "#error \"Sluice skipped this branch, but the C++ compiler takes it; pass both the same macros\"\n");
    }
    if (!is_overlaid(index)) return render(file.syntax, edits.apply(), options_.keeps_columns);
    LineForLine rendered = render_line_for_line(edits.apply());
    result_.overlays.push_back({file.real_path, std::move(rendered.text)});
    const bool runs_once = index > 0 && !rendered.directives.empty();
    return fmt::format("{}{}#include {}\n", runs_once ? "#pragma once\n" : "", rendered.directives,
                       spell(file.real_path, {}));
  }

  /// Only an absolute path can stand in angle brackets, which one with a quote needs.
  std::string path_from(const std::filesystem::path& folder, const UnitFile& target) const {
    const std::string relative = std::filesystem::path(target.real_path).lexically_relative(folder);
    return options_.output_folder.empty() || relative.find('"') != std::string::npos ? target.real_path : relative;
  }

  void repair(const UnitFile& file, frontend::Edits& edits) const {
    const auto planned = repairs_.find(file.real_path);
    if (planned == repairs_.end()) return;
    for (const analysis::RepairEdit& edit : planned->second.edits)
      edit.replaces ? edits.replace(edit.range, edit.before) : edits.wrap(edit.range, edit.before, edit.after);
  }

  std::string preamble(std::size_t index) const {
    const UnitFile& file = unit_.files[index];
    std::string text = "// Generated by Sluice. Edit the source that #line names, not this file.\n";
    if (file.is_system && index > 0) text += "#pragma GCC system_header\n";
    const auto repairs = repairs_.find(file.real_path);
    if (index == 0 && (unit_.uses_sluice || repairs != repairs_.end())) text += leading_feature_macros(file.syntax);
    if (repairs != repairs_.end())
      text += repairs->second.needs_atomic ? "#include <atomic>\n#include <sluice/guard.hpp>\n"
                                           : "#include <sluice/guard.hpp>\n";
    if (!unit_.uses_sluice) return text;
    text += "#include <sluice/generated.hpp>\n";
    if (index == 0) text += member_lists(unit_) + write_serialisers(unit_.sent_records);
    for (const std::string& header : index == 0 ? unit_.implied_headers : std::set<std::string>())
      text += fmt::format("#include <{}>\n", header);
    if (llvm::any_of(file.syntax.filters, [](const frontend::Filter& each) { return each.is_remote; }))
      text += "#include <sluice/detail/remote.hpp>\n";
    // A header is lowered the same way whoever includes it, so it goes by its own text alone.
    if (index > 0 && file.syntax.has_zip) text += "#include <sluice/detail/zip.hpp>\n";
    if (index > 0 && file.source().text().find("stop_token") != std::string_view::npos)
      text += "#include <sluice/stop_token.hpp>\n";
    return text;
  }

  /// An #include has no escapes, only two pairs of delimiters to choose from.
  std::string spell(const std::string& path, const frontend::Place& place) {
    if (path.find_first_of("\"\r\n") == std::string::npos) return '"' + path + '"';
    if (!path.starts_with('/') || path.find_first_of(">\r\n") != std::string::npos)
      result_.diagnostics.error(place, frontend::message::unspellable_include, path);
    return '<' + path + '>';
  }

  const frontend::Unit& unit_;
  const analysis::RepairPlan& repairs_;
  llvm::ArrayRef<analysis::TuningPlan> tuning_;
  const LoweringOptions& options_;
  std::vector<bool> rewritten_;
  std::filesystem::path header_folder_;
  Generated result_;
};

}  // namespace

std::vector<bool> files_reaching(const frontend::Unit& unit, llvm::function_ref<bool(const UnitFile&)> is_wanted) {
  std::vector<bool> reaches;
  reaches.reserve(unit.files.size());
  for (const UnitFile& file : unit.files) reaches.push_back(is_wanted(file));
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::size_t i = 0; i < unit.files.size(); ++i) {
      const auto leads_there = [&](const frontend::Include& include) -> bool { return reaches[include.file]; };
      if (!reaches[i] && std::ranges::any_of(unit.files[i].includes, leads_there)) reaches[i] = changed = true;
    }
  }
  return reaches;
}

Generated generate(const frontend::Unit& unit, const analysis::RepairPlan& repairs,
                   llvm::ArrayRef<analysis::TuningPlan> tuning, const LoweringOptions& options,
                   const std::string& header_prefix) {
  return Generator(unit, repairs, tuning, options).generate(header_prefix);
}

}  // namespace sluice::codegen
