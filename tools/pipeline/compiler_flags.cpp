#include <clang/Basic/LangStandard.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>
#include <array>

#include "frontend/clang/flags.hpp"
#include "tools/pipeline/compiler_flags.hpp"
#include "tools/support/database.hpp"
#include "tools/support/failure.hpp"

namespace sluice::tools {
namespace {

using llvm::StringRef;

using frontend::Flag;

constexpr std::array path_flags{"-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-I"};

/// A flag that Clang does not know is taken for one of GCC's if it starts like those.
bool is_for_compiler(const Flag& flag) {
  constexpr std::array prefixes{"-O", "-g", "-f", "-m", "-W", "-specs=", "--specs="};
  const auto starts_it = [&](const char* prefix) { return flag.name.starts_with(prefix); };
  return flag.kind == Flag::Kind::compile || (flag.kind == Flag::Kind::unknown && llvm::any_of(prefixes, starts_it));
}

/// Gives the flags that Sluice looks for their usual form. The rest stay as written, since Clang's own names for them
/// may mean nothing to GCC. Paths are taken to be relative to `base`.
Words in_usual_form(const Flag& flag, const Path& base) {
  if (llvm::is_contained(path_flags, flag.name)) {
    std::error_code ignored;
    const bool is_searched =
        (flag.name == "-include" || flag.name == "-imacros") && !exists(base / flag.value, ignored);
    return {flag.name, is_searched ? flag.value : (base / flag.value).string()};
  }
  if (flag.name == "-D" || flag.name == "-U") return {flag.name, flag.value};
  if (flag.name == "-Xlinker") return {"-Wl," + flag.value};
  if (flag.name == "--sysroot=") return {flag.name + (base / flag.value).string()};
  const bool is_joined = llvm::is_contained({"-std=", "-stdlib=", "--target=", "-O", "-l", "-L", "-shared"}, flag.name);
  return is_joined ? Words{flag.name + flag.value} : flag.words;
}

/// The place of a flag's value among its choices, if that flag is next.
template <class Result>
bool take_choice(Cursor& cursor, const char* flag, std::initializer_list<StringRef> choices, Result& result) {
  const std::optional<std::string> value = cursor.take_value(flag);
  if (!value) return false;
  const auto* const found = llvm::find(choices, *value);
  if (found == choices.end()) {
    const StringRef list = *choices.begin();
    fail("'{}' takes one of {}, not '{}'", flag,
         llvm::join(choices.begin() + (list.empty() ? 1 : 0), choices.end(), ", "), *value);
  }
  result = static_cast<Result>(found - choices.begin());
  return true;
}

/// CMake's header calls all that it includes a system's, and the analyses would not look into those.
Words open_precompiled_headers(const Words& words) {
  Words opened;
  for (const std::string& word : words) {
    opened.push_back(word);
    if (!word.ends_with("/cmake_pch.hxx") || opened.size() < 2 || opened.end()[-2] != "-include") continue;
    opened.resize(opened.size() - 2);
    const std::string text = try_read(word).value_or("");
    for (StringRef line : llvm::split(text, '\n')) {
      if (line.consume_front("#include ")) opened.insert(opened.end(), {"-include", line.trim("<>\" \r").str()});
    }
  }
  return opened;
}

const clang::LangStandard* standard_named_by(StringRef flag) {
  return flag.consume_front("-std=") ? clang::LangStandard::getLangStandardForName(flag) : nullptr;
}

Words database_flags(const Path& folder, const Path& source) {
  const CompileDatabase::Entry entry = CompileDatabase(folder).require(source);
  Words flags = parse_compiler_command(entry.words, entry.folder).compile_flags;
  std::erase_if(flags, is_older_standard);
  return flags;
}

}  // namespace

bool take_toolchain_flag(Cursor& cursor, BuildOptions& options) {
  const Flag flag = frontend::read_flag(cursor.rest());
  if (flag.lacks_value) fail("'{}' needs a value", flag.name);
  if (!is_for_compiler(flag) && flag.kind != Flag::Kind::link) return false;
  cursor.skip(flag.words.size());
  llvm::append_range(is_for_compiler(flag) ? options.compile_flags : options.link_inputs, in_usual_form(flag, {}));
  return true;
}

bool take_sluice_flag(Cursor& cursor, BuildOptions& options) {
  if (cursor.take_if("-fno-sluice-fuse")) return options.may_fuse = false, true;
  if (cursor.take_if("--explain")) return options.analysis.dump = analysis::Dump::explanation, true;
  using Outcome = frontend::WarningLevels::Outcome;
  const Outcome outcome = options.analysis.levels.apply(cursor.peek());
  if (outcome == Outcome::unknown) fail("unknown warning in '{}'; see 'sluice --help'", cursor.take());
  if (outcome == Outcome::taken) return options.warning_flags.push_back(cursor.take()), true;
  if (const auto profile = cursor.take_value("--profile-use")) return options.profile = *profile, true;
  if (const auto model = cursor.take_value("--model")) return options.models.emplace_back(*model), true;
  if (const auto budget = cursor.take_value("--analysis-budget")) {
    constexpr std::uint64_t largest = 1000000000;
    if (StringRef(*budget).getAsInteger(10, options.analysis.budget) || options.analysis.budget == 0 ||
        options.analysis.budget > largest)
      fail("'--analysis-budget' takes a number of millions from 1 to {}, not '{}'", largest, *budget);
    return true;
  }
  return take_choice(cursor, "--sync", {"none", "locks", "atomic"}, options.analysis.sync) ||
         take_choice(cursor, "--points-to", {"insensitive", "filter"}, options.analysis.tells_frames_apart) ||
         take_choice(cursor, "--dump", {"", "ir", "points-to", "locksets", "accesses", "cost"},
                     options.analysis.dump) ||
         take_choice(cursor, "--diagnostics-format", {"text", "sarif"}, options.reports_sarif);
}

Words expand_response_files(const Words& words, const Path& folder) {
  llvm::SmallVector<const char*> list;
  for (const std::string& word : words) {
    if (word.starts_with('@')) require_file(folder / word.substr(1));
    list.push_back(word.c_str());
  }
  llvm::BumpPtrAllocator allocator;
  llvm::cl::ExpansionContext expansion(allocator, llvm::cl::TokenizeGNUCommandLine);
  expansion.setCurrentDir(folder.native());
  if (llvm::Error error = expansion.expandResponseFiles(list)) fail("{}", llvm::toString(std::move(error)));
  return {list.begin(), list.end()};
}

BuildOptions parse_compiler_command(const Words& words, const Path& folder) {
  Words own = expand_response_files(words, folder);
  std::erase(own, "-Xclang");  // CMake passes a precompiled header that way
  own = open_precompiled_headers(own);
  BuildOptions options;
  // The words before the compiler are launchers, such as ccache.
  const auto first_flag =
      llvm::find_if(own, [](const std::string& word) { return word.starts_with('-') || word.ends_with("pp"); });
  if (first_flag != own.begin()) options.compiler = *std::prev(first_flag);
  for (Cursor cursor(own); !cursor.at_end();) {
    if (!cursor.take_if("-fno-pch-timestamp") && !take_sluice_flag(cursor, options)) {
      const Flag flag = frontend::read_flag(cursor.rest());
      cursor.skip(flag.words.size());
      if (is_for_compiler(flag)) llvm::append_range(options.compile_flags, in_usual_form(flag, folder));
    }
  }
  if (options.profile) options.profile = folder / *options.profile;
  for (Path& model : options.models) model = folder / model;
  return options;
}

bool is_older_standard(std::string_view word) {
  const clang::LangStandard* const standard = standard_named_by(word);
  return standard != nullptr && standard->isCPlusPlus() && !standard->isCPlusPlus20();
}

bool is_own_flag(const std::string& word) {
  const Words words{word, "-"};
  Cursor cursor(words);
  BuildOptions ignored;
  return take_sluice_flag(cursor, ignored);
}

Words flags_for(const BuildOptions& options, const Path& source) {
  Words flags{"-std=c++20", "-O2", "-pthread"};
  // The compiler's own words come first on its command line, where the default would override them.
  for (const std::string& word : split_command(options.compiler)) {
    if (word.starts_with("-std=") && !is_older_standard(word)) flags.push_back(word);
  }
  if (options.database_folder && !source.empty()) flags = flags + database_flags(*options.database_folder, source);
  flags = flags + options.compile_flags;
  std::erase_if(flags, [&](StringRef flag) {
    const clang::LangStandard* const standard = standard_named_by(flag);
    return standard != nullptr && standard->isCPlusPlus() == is_c_source(source);
  });
  return flags;
}

}  // namespace sluice::tools
