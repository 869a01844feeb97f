// A libFuzzer target for the parser, the C++ view and the lowering. Clang is left out, which makes it a
// thousand times faster; what Clang would have found out is made up from the input's own bytes.
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "analysis/tuning/parameters.hpp"
#include "codegen/generate.hpp"
#include "frontend/syntax/parse.hpp"
#include "frontend/syntax/view.hpp"

namespace {

namespace frontend = sluice::frontend;
using frontend::Offset;

void require(bool holds, const char* what) {
  if (holds) return;
  llvm::errs() << "violated: " << what << '\n';
  std::abort();
}

frontend::SourceRef make_file(std::string_view text) {
  return std::make_shared<frontend::SourceFile>("input.xcpp", std::string(text));
}

frontend::FileFacts invent_facts(const frontend::SyntaxTree& tree, std::mt19937_64& random) {
  const auto coin = [&] { return random() % 2 == 0; };
  frontend::FileFacts facts;
  for (frontend::FilterId id = 0; id < tree.filters.size(); ++id) {
    frontend::FilterFacts& filter = facts.filters[id];
    filter.is_known = coin();
    filter.needs_own_stack = coin();
    filter.binds_by_type = coin();
    if (coin()) filter.function_name = "name";
    if (coin()) filter.bridges = {{"name", "int", "long", coin() ? "Base" : ""}};
    const frontend::Range inside = tree.filters[id].parameters.inside();
    if (coin()) filter.parameters.push_back({"", inside.end, inside, coin(), coin(), coin()});
  }
  for (const frontend::Push& push : tree.pushes) {
    if (coin()) facts.in_lambda.insert(push.range.begin);
    if (push.value_is_name && coin()) facts.moving_returns.insert(push.range.begin);
  }
  for (const frontend::Statement& statement : tree.statements) {
    if (coin()) facts.reading.insert(statement.range.begin);
    if (coin()) facts.writing.insert(statement.range.begin);
  }
  facts.teleport_names.insert(tree.teleport_names.begin(), tree.teleport_names.end());
  return facts;
}

void check_source_map(const frontend::SourceFile& file, const frontend::EditedText& view) {
  for (Offset offset = 0; offset < view.text.size(); ++offset) {
    const auto [origin, is_inserted] = view.origin_of(offset);
    require(origin <= file.text().size(), "every byte of the view maps into the file");
    require(is_inserted || file.text()[origin] == view.text[offset], "the user's bytes map to themselves");
  }
}

/// C++ that we wrote must have balanced brackets, and nothing left of the constructs.
void check_is_plain_cpp(std::string_view text) {
  frontend::Diagnostics diagnostics;
  const frontend::Preprocessing none;
  const frontend::SyntaxTree tree = frontend::parse(make_file(text), &none, diagnostics);
  const auto is_about_brackets = [](const frontend::Diagnostic& each) {
    return each.text.find(" close") != std::string::npos;
  };
  require(std::ranges::none_of(diagnostics.list(), is_about_brackets), "the output's brackets are balanced");
  require(tree.filters.empty(), "no filter is left in the output");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const frontend::SourceRef file = make_file(text);
  frontend::Diagnostics unpreprocessed;
  describe(frontend::parse(file, nullptr, unpreprocessed));
  print(unpreprocessed, llvm::nulls());

  frontend::Unit unit;
  const frontend::Preprocessing none;
  frontend::UnitFile& main = unit.files.emplace_back();
  main.is_sluice = unit.uses_sluice = true;
  main.syntax = frontend::parse(file, &none, unit.diagnostics);
  unit.diagnostics.tidy();
  print(unit.diagnostics, llvm::nulls());
  require(main.syntax.is_usable || unit.diagnostics.has_errors(), "a file is refused only with an error");
  check_source_map(*file, frontend::make_view(main.syntax));
  if (unit.diagnostics.has_errors()) return 0;

  std::mt19937_64 random(llvm::xxh3_64bits(llvm::StringRef(text)));
  main.facts = invent_facts(main.syntax, random);
  const sluice::codegen::LoweringOptions options{.may_fuse = true, .keeps_columns = random() % 2 == 0};
  const sluice::analysis::Module no_code;
  sluice::analysis::Estimates estimates(no_code);
  const auto tuning = plan_tuning(unit, estimates, options.may_fuse);
  const std::string lowered = sluice::codegen::generate(unit, {}, tuning, options, "").text;
  if (!main.syntax.has_constructs() && main.syntax.teleport_names.empty()) {
    require(lowered.find(text.substr(file->start())) != std::string::npos, "plain C++ is left as it is");
  }
  // Clang refuses a stray quote or backslash before anything is lowered.
  const auto is_stray = [&](frontend::Range token) {
    return file->text(token).size() == 1 && file->text(token).find_first_of("\"'\\") == 0;
  };
  if (std::ranges::none_of(main.syntax.tokens, is_stray)) check_is_plain_cpp(lowered);
  return 0;
}
