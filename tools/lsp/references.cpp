#include "tools/lsp/references.hpp"

#include <llvm/ADT/EquivalenceClasses.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Path.h>

#include "frontend/sema/occurrences.hpp"
#include "tools/pipeline/extract.hpp"
#include "tools/support/failure.hpp"

namespace sluice::lsp {
namespace {

using frontend::Occurrence;
using frontend::Offset;
using frontend::SourceRef;

/// By the real paths of the files.
using Texts = std::map<std::string, SourceRef>;

bool is_in_name(char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || !llvm::isASCII(c); }

/// The identifier that touches a request's position, or an empty range.
frontend::Range name_at(const Request& request, const Document& document, Encoding encoding) {
  const frontend::SourceFile& file = *document.source;
  const Offset offset = std::max(file.start(), from_position(file, member(request.params, {"position"}), encoding));
  frontend::Range word{offset, offset};
  while (word.begin > file.start() && is_in_name(file.text()[word.begin - 1])) --word.begin;
  while (word.end < file.text().size() && is_in_name(file.text()[word.end])) ++word.end;
  return word;
}

bool mentions(std::string_view text, std::string_view name) {
  for (std::size_t at = 0; (at = text.find(name, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + name.size();
    if ((at == 0 || !is_in_name(text[at - 1])) && (end == text.size() || !is_in_name(text[end]))) return true;
  }
  return false;
}

/// Adds the files that include one of `chosen`, directly or not. It goes by the names in their text, which is quick and
/// finds a few too many.
void add_includers(const Texts& files, std::set<std::string>& chosen) {
  std::multimap<std::string, std::string> includers;
  for (const auto& [path, file] : files) {
    for (llvm::StringRef line : llvm::split(file->text(), '\n')) {
      if (!line.ltrim().starts_with('#') || !line.contains("include")) continue;
      line = line.drop_until([](char c) { return c == '"' || c == '<'; }).substr(1);
      includers.emplace(llvm::sys::path::filename(line.substr(0, line.find_first_of("\">"))), path);
    }
  }
  for (std::vector<std::string> left(chosen.begin(), chosen.end()); !left.empty();) {
    const auto [first, last] = includers.equal_range(llvm::sys::path::filename(left.back()).str());
    left.pop_back();
    for (const auto& [name, path] : llvm::make_range(first, last)) {
      if (chosen.insert(path).second) left.push_back(path);
    }
  }
}

template <class... Arguments>
[[noreturn]] void decline(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Refusal{ErrorCode::request_failed, fmt::format(format, std::forward<Arguments>(arguments)...)};
}

/// The occurrences of one name, in the units that have been read.
class Search {
 public:
  Search(std::string name, Texts unsaved, Project& project)
      : name_(std::move(name)), unsaved_(std::move(unsaved)), project_(project) {}

  const std::string& name() const { return name_; }
  const std::vector<std::string>& units() const { return units_; }
  bool has_read(const std::string& path) const { return texts_.contains(path); }
  const SourceRef& text_of(const std::string& path) const { return texts_.at(path); }

  /// Returns the unit's first error, if it has one. Then nothing is taken from it.
  std::optional<std::string> read_unit(const std::string& path) {
    std::vector<Occurrence> found;
    tools::Editing editing;
    for (const auto& [real_path, source] : unsaved_)
      editing.unsaved.push_back(std::make_shared<frontend::SourceFile>(real_path, std::string(source->text())));
    editing.inspect = [&](const frontend::Checker& checker) { found = find_occurrences(checker, name_); };
    tools::BuildOptions line = project_.line_for(path);
    line.reports_cpp_warnings = false;
    frontend::Diagnostics diagnostics;
    const tools::Program program = extract(line, diagnostics, editing);
    if (diagnostics.has_errors()) return tools::first_error(diagnostics);
    units_.push_back(path);
    for (const frontend::UnitFile& file : program.sources[0].unit.files) {
      if (!file.is_system) texts_.emplace(file.real_path, file.syntax.file);
    }
    for (Occurrence& each : found) {
      for (const std::string& key : each.keys) entities_.unionSets(kept(each.keys[0]), kept(key));
      occurrences_.push_back(std::move(each));
    }
    return std::nullopt;
  }

  /// All those of the entity at a place, in the order of their own places.
  std::vector<Occurrence> of_entity_at(const std::string& path, Offset offset) const {
    const auto place = [](const Occurrence& each) { return std::tie(each.real_path, each.offset); };
    const auto start = std::ranges::find(occurrences_, std::tie(path, offset), place);
    std::map<std::pair<std::string, Offset>, Occurrence> by_place;
    for (const Occurrence& each : occurrences_) {
      if (start == occurrences_.end() || !entities_.isEquivalent(start->keys[0], each.keys[0])) continue;
      Occurrence& known = by_place.try_emplace({each.real_path, each.offset}, each).first->second;
      known.is_declaration |= each.is_declaration;
      if (!each.library_file.empty()) known.library_file = each.library_file;
    }
    const auto values = llvm::make_second_range(by_place);
    return {values.begin(), values.end()};
  }

 private:
  llvm::StringRef kept(const std::string& key) { return keys_.insert(key).first->getKey(); }

  std::string name_;
  Texts unsaved_;
  Project& project_;
  std::vector<std::string> units_;
  Texts texts_;
  std::vector<Occurrence> occurrences_;
  llvm::StringSet<> keys_;
  llvm::EquivalenceClasses<llvm::StringRef> entities_;  // of those keys
};

class Question {
 public:
  Question(const Request& request, const Documents& documents, Project& project)
      : documents_(documents),
        project_(project),
        document_(documents.open.at(request.uri)),
        path_(real_path_of(document_.source->path())),
        word_(name_at(request, document_, documents.encoding)),
        search_(std::string(document_.source->text(word_)), open_texts(), project) {}

  /// Returns the error that keeps the document itself from being read, if any.
  std::optional<std::string> search(bool is_for_renaming, std::vector<std::string>& warnings) {
    if (std::optional<std::string> error = search_.read_unit(path_)) return error;
    found_ = search_.of_entity_at(path_, word_.begin);
    if (llvm::all_of(found_, std::mem_fn(&Occurrence::is_local))) return std::nullopt;
    for (const std::string& path : files_to_read(is_for_renaming)) {
      if (path == path_ || (is_header(path) && search_.has_read(path))) continue;
      if (const std::optional<std::string> error = search_.read_unit(path))
        warnings.push_back(
            fmt::format("'{}' was not searched for '{}', since it has an error: {}", path, search_.name(), *error));
    }
    found_ = search_.of_entity_at(path_, word_.begin);
    return std::nullopt;
  }

  json::Value references(bool includes_declarations) const {
    if (found_.empty()) return nullptr;
    json::Array locations;
    for (const Occurrence& each : found_) {
      if (includes_declarations || !each.is_declaration)
        locations.push_back(json::Object{{"uri", documents_.uri_of(each.real_path)}, {"range", range_of(each)}});
    }
    return locations;
  }

  json::Value rename(const std::string& new_name) const {
    if (found_.empty())
      decline("'{}' cannot be renamed: it names no variable, function, type or namespace", search_.name());
    for (const Occurrence& each : found_) {
      if (!each.library_file.empty())
        decline("'{}' cannot be renamed: '{}' declares it", search_.name(), each.library_file);
    }
    check_renamed(new_name);
    json::Object changes;
    for (const Occurrence& each : found_) {
      changes.try_emplace(documents_.uri_of(each.real_path), json::Array())
          .first->second.getAsArray()
          ->push_back(json::Object{{"range", range_of(each)}, {"newText", new_name}});
    }
    return json::Object{{"changes", std::move(changes)}};
  }

  const std::string& name() const { return search_.name(); }

 private:
  /// The sources come first, since a header is read by itself only if none of them brings it in.
  std::vector<std::string> files_to_read(bool is_for_renaming) const {
    Texts files = open_texts();
    for (const std::string& path : project_.files_around(path_)) {
      if (SourceRef file = documents_.read(path)) files.emplace(path, std::move(file));
    }
    std::set<std::string> chosen;
    for (const auto& [path, file] : files) {
      if (mentions(file->text(), name())) chosen.insert(path);
    }
    // Without naming it, a source may instantiate a template that uses it, or have the new name already.
    if (is_for_renaming) add_includers(files, chosen);
    std::vector<std::string> paths(chosen.begin(), chosen.end());
    std::ranges::stable_partition(paths, std::not_fn(is_header));
    return paths;
  }

  Texts open_texts() const {
    Texts texts;
    for (const auto& [uri, document] : documents_.open) texts[real_path_of(document.source->path())] = document.source;
    return texts;
  }

  json::Value range_of(const Occurrence& each) const {
    const auto end = static_cast<Offset>(each.offset + name().size());
    return documents_.range_in(*search_.text_of(each.real_path), {each.offset, end});
  }

  /// The new name must draw no error, hide nothing and be hidden by nothing. Then it has just as many uses.
  void check_renamed(const std::string& new_name) const {
    std::map<std::string, std::string> renamed;
    for (const Occurrence& each : llvm::reverse(found_)) {
      renamed.try_emplace(each.real_path, search_.text_of(each.real_path)->text())
          .first->second.replace(each.offset, name().size(), new_name);
    }
    Texts texts = open_texts();
    for (auto& [path, text] : renamed) texts[path] = std::make_shared<frontend::SourceFile>(path, std::move(text));
    Search again(new_name, std::move(texts), project_);
    for (const std::string& unit : search_.units()) {
      if (const std::optional<std::string> error = again.read_unit(unit))
        decline("renaming '{}' to '{}' would break '{}': {}", name(), new_name, unit, *error);
    }
    if (again.of_entity_at(found_[0].real_path, found_[0].offset).size() != found_.size())
      decline("renaming '{}' to '{}' would clash with another use of that name", name(), new_name);
  }

  const Documents& documents_;
  Project& project_;
  const Document& document_;
  std::string path_;
  frontend::Range word_;
  Search search_;
  std::vector<Occurrence> found_;
};

}  // namespace

json::Value search_project(const Request& request, const Documents& documents, Project& project,
                           std::vector<std::string>& warnings) {
  Question question(request, documents, project);
  if (request.method == "textDocument/references") {
    if (question.name().empty() || question.search(/*is_for_renaming=*/false, warnings)) return nullptr;
    return question.references(member(request.params, {"context", "includeDeclaration"}).getAsBoolean().value_or(true));
  }
  const std::string new_name = require_text(member(request.params, {"newName"}), "newName");
  if (new_name.empty() || llvm::isDigit(new_name[0]) || !llvm::all_of(new_name, is_in_name))
    decline("'{}' is not an identifier", new_name);
  if (question.name().empty()) decline("there is no name here");
  if (const std::optional<std::string> error = question.search(/*is_for_renaming=*/true, warnings))
    decline("'{}' cannot be renamed while the file has an error: {}", question.name(), *error);
  return question.rename(new_name);
}

}  // namespace sluice::lsp
