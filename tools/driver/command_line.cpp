#include "tools/driver/command_line.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Process.h>

#include <array>

#include "frontend/flags.hpp"
#include "tools/driver/cursor.hpp"
#include "tools/driver/database.hpp"
#include "tools/driver/depfile.hpp"
#include "tools/driver/failure.hpp"

namespace sluice::driver {

const char* const help_text = R"(Sluice compiles C++ with filters and stream graphs.

usage: sluice run FILES... [flags] [-- ARGS...]   build if anything changed, then run
       sluice build FILES... [flags] -o EXE       build from .xcpp, .cpp, .o and .a files
       sluice emit FILE [flags] [-o OUT]          write the lowered C++
       sluice check FILES... [flags]              report errors and warnings, and write nothing
       sluice graph FILES... [flags] [-o OUT]     draw the stream graphs; OUT ends in .dot, .svg, .png or .pdf
       sluice params FILES... [flags] [--json]    list the tuning parameters, their presets and why
       sluice ast FILE                            show the stream constructs as a tree
       sluice lsp [flags]                         serve an editor on standard input and output
       sluice tune ...                            search flags and parameters; see 'sluice tune --help'
       sluice attach ...                          tune a running program; see 'sluice attach --help'
       sluice profile ...                         count how often each block runs; see 'sluice profile --help'
       sluice debug PROGRAM [GDB's arguments]     start GDB with step-push, info filters and step-rpc
       sluice --help | --version

flags:
  -I -isystem -iquote -include -D -U -std= -O -g -f... -m... -W... -l -L -pthread @file
                     as for GCC and Clang; the defaults are -std=c++20 and -O2
  -o FILE            where to write
  -c                 with build: make an object file of each source
  --cxx=COMPILER     the C++ compiler; by default $CXX, else c++
  -p DIR             take each file's flags from DIR/compile_commands.json
  -MD -MMD -MP -MF FILE -MT TARGET
                     with emit or build -c: write the included files for make
  --report FILE      with graph: show the load that a run wrote to $SLUICE_REPORT
  -fno-sluice-fuse   never run neighbouring stages as one; implied by -O0
  --profile-use=FILE take the filters' costs from what 'sluice profile --json' wrote

analysis:
  -Wsluice-NAME -Wno-sluice-NAME -Werror[=sluice-NAME]
                     race, state, one-instance, join-rates, lock-order, push-under-lock,
                     thread-affinity, return-in-work, hidden-push, incomplete; all are on
  --sync=none|locks|atomic
                     repair races in the generated code
  --points-to=filter|insensitive
                     whether to tell instances and their calls apart
  --analysis-budget=N
                     stop after N million steps; by default 200
  --diagnostics-format=text|sarif
  --dump=ir|points-to|locksets|accesses|cost
                     with check: print the result of one analysis

exit status: 0, 1 for errors in the program, 2 for a wrong command line or a missing file or tool.
'sluice run' ends as the program does.
)";

namespace {

constexpr const char* no_fuse_flag = "-fno-sluice-fuse";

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

/// Takes the next flag if it is one for the compiler or the linker.
bool take_toolchain_flag(Cursor& cursor, CommandLine& line) {
  const Flag flag = frontend::read_flag(cursor.rest());
  if (flag.lacks_value) fail("'{}' needs a value", flag.name);
  if (!is_for_compiler(flag) && flag.kind != Flag::Kind::link) return false;
  cursor.skip(flag.words.size());
  llvm::append_range(is_for_compiler(flag) ? line.compile_flags : line.link_inputs, in_usual_form(flag, {}));
  return true;
}

bool take_dependency_flag(Cursor& cursor, DependencyOptions& options) {
  if (const auto file = cursor.take_value("-MF")) {
    options.file = *file;
  } else if (const auto target = cursor.take_value("-MT")) {
    options.targets.push_back(*target);
  } else if (const auto plain = cursor.take_value("-MQ")) {
    options.targets.push_back(escape_for_make(*plain));
  } else if (cursor.take_if("-MP")) {
    options.adds_phony_targets = true;
  } else if (cursor.peek() == "-MD" || cursor.peek() == "-MMD") {
    options.is_wanted = true;
    options.skips_system_headers = cursor.take() == "-MMD";
  } else {
    return false;
  }
  return true;
}

bool take_own_flag(Cursor& cursor, CommandLine& line) {
  const StringRef word = cursor.peek();
  if (cursor.take_if("-c")) {
    line.compiles_only = true;
  } else if (cursor.take_if(no_fuse_flag)) {
    line.may_fuse = false;
  } else if (cursor.take_if("--json")) {
    line.lists_json = true;
  } else if (const auto report = cursor.take_value("--report")) {
    require_file(line.report.emplace(*report));
  } else if (const auto compiler = cursor.take_value("--cxx")) {
    line.compiler = *compiler;
  } else if (const auto output = cursor.take_value("-o")) {
    line.output = *output;
  } else if (word == "-p" || word.starts_with("-p=")) {
    line.database_folder = StringRef(cursor.take_value("-p").value_or("")).ltrim('=').str();
  } else {
    return false;
  }
  return true;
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

bool take_analysis_flag(Cursor& cursor, CommandLine& line) {
  using Outcome = frontend::WarningLevels::Outcome;
  analysis::Options& options = line.analysis;
  const Outcome outcome = options.levels.apply(cursor.peek());
  if (outcome == Outcome::unknown) fail("unknown warning in '{}'; see 'sluice --help'", cursor.take());
  if (outcome == Outcome::taken) return line.warning_flags.push_back(cursor.take()), true;
  if (const auto profile = cursor.take_value("--profile-use")) return line.profile = *profile, true;
  if (const auto budget = cursor.take_value("--analysis-budget")) {
    constexpr std::uint64_t largest = 1000000000;
    if (StringRef(*budget).getAsInteger(10, options.budget) || options.budget == 0 || options.budget > largest)
      fail("'--analysis-budget' takes a number of millions from 1 to {}, not '{}'", largest, *budget);
    return true;
  }
  return take_choice(cursor, "--sync", {"none", "locks", "atomic"}, options.sync) ||
         take_choice(cursor, "--points-to", {"insensitive", "filter"}, options.tells_frames_apart) ||
         take_choice(cursor, "--dump", {"", "ir", "points-to", "locksets", "accesses", "cost"}, options.dump) ||
         take_choice(cursor, "--diagnostics-format", {"text", "sarif"}, line.reports_sarif);
}

void add_file(const Path& file, CommandLine& line) {
  const std::string extension = file.extension().string();
  const bool is_object =
      llvm::is_contained({".o", ".a", ".so"}, extension) || StringRef(file.filename().string()).contains(".so.");
  const bool is_source = llvm::is_contained({".xcpp", ".xhpp", ".cpp", ".cc", ".cxx"}, extension);
  require_file(file);
  if (!is_object && !is_source && line.command != Command::ast) {
    fail("cannot tell what '{}' is; expected .xcpp, .xhpp, .cpp, .cc, .cxx, .o, .a or .so{}", file.string(),
         line.runs() ? ", and the program's arguments after '--'" : "");
  }
  if (llvm::is_contained(line.sources, file)) fail("'{}' is given twice", file.string());
  (is_object ? line.objects : line.sources).push_back(file);
  line.link_inputs.push_back(file.string());
}

Words expand_response_files(const Words& words, const Path& folder = {}) {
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

void check_output(const CommandLine& line, const Path& output) {
  if (frontend::is_sluice_path(output.string()))
    fail("refusing to write '{}', which is the name of a source file", output.string());
  std::error_code ignored;
  for (const std::string& input : line.link_inputs) {
    if (std::filesystem::equivalent(input, output, ignored))
      fail("refusing to write '{}', which is an input", output.string());
  }
}

/// Checks that the files suit the command.
void validate_files(const CommandLine& line, const std::string& name) {
  const bool links = line.links();
  if (line.command == Command::lsp && !line.link_inputs.empty())
    fail("'sluice lsp' takes no files; the editor opens them");
  if (line.command != Command::lsp && line.sources.empty() && (!links || line.objects.empty()))
    fail("'sluice {}' needs a source file; see 'sluice --help'", name);
  if (!links && line.command != Command::check && line.command != Command::graph && line.command != Command::params &&
      !line.objects.empty()) {
    fail("'{}' is for linking, which this command does not do", line.objects[0].string());
  }
  const bool takes_one = line.command == Command::emit || line.command == Command::ast ||
                         (line.compiles_only && (line.output || !line.dependencies.file.empty()));
  if (takes_one && line.sources.size() > 1) fail("this command takes one source file, not {}", line.sources.size());
  for (const Path& source : line.sources) {
    if (source.extension() == ".xhpp" && (links || line.compiles_only))
      fail("'{}' is a header; include it instead", source.string());
  }
}

/// Checks that the flags do.
void validate_flags(const CommandLine& line, const std::string& name) {
  const bool writes_one = line.command == Command::emit || line.compiles_only;
  if (line.compiles_only && line.command != Command::build) fail("'-c' goes with 'sluice build'");
  if (line.output && line.command != Command::build && line.command != Command::emit &&
      line.command != Command::graph && line.command != Command::profile)
    fail("'sluice {}' takes no '-o'", name);
  if (line.dependencies.is_wanted && !writes_one) fail("'-MD' goes with 'sluice emit' or 'sluice build -c'");
  if (!line.dependencies.is_wanted && (!line.dependencies.file.empty() || !line.dependencies.targets.empty())) {
    fail("'-MF' and '-MT' need '-MD' or '-MMD'");
  }
  for (const std::string& flag : line.compile_flags) {
    if (is_older_standard(flag)) fail("'{}' is too old; Sluice needs C++20 or later", flag);
  }
  if (line.analysis.dump != analysis::Dump::none && line.command != Command::check)
    fail("'--dump' goes with 'sluice check'");
  if (line.lists_json && line.command != Command::params) fail("'--json' goes with 'sluice params'");
  if (line.report && line.command != Command::graph) fail("'--report' goes with 'sluice graph'");
  if (line.command == Command::graph && line.output && *line.output != "-" &&
      !llvm::is_contained({".dot", ".svg", ".png", ".pdf"}, line.output->extension().string())) {
    fail("cannot tell what to write to '{}'; expected .dot, .svg, .png or .pdf", line.output->string());
  }
  if (line.profile) require_file(*line.profile);
  if (line.output) check_output(line, *line.output);
  check_output(line, line.dependencies.file);
}

Words database_flags(const Path& folder, const Path& source) {
  const CompileDatabase database(folder);
  const std::optional<CompileDatabase::Entry> entry = database.find(source);
  if (!entry) fail("'{}' has no entry for '{}'", database.path().string(), source.string());
  Words flags = parse_compiler_command(entry->words, entry->folder).compile_flags;
  std::erase_if(flags, is_older_standard);
  return flags;
}

}  // namespace

CommandLine parse_command_line(const Words& words) {
  if (words.empty()) fail("no command given; see 'sluice --help'");
  if (words[0] == "step") {
    CommandLine line;
    line.command = Command::step;
    line.program_arguments.assign(std::next(words.begin()), words.end());
    return line;
  }
  const auto dashes = std::ranges::find(words, "--");
  const Words own = expand_response_files({words.begin() + (dashes != words.begin() ? 1 : 0), dashes});
  const auto command = llvm::StringSwitch<std::optional<Command>>(words[0])
                           .Cases("--help", "-h", "help", Command::help)
                           .Case("--version", Command::version)
                           .Case("run", Command::run)
                           .Case("build", Command::build)
                           .Case("emit", Command::emit)
                           .Case("check", Command::check)
                           .Case("ast", Command::ast)
                           .Case("graph", Command::graph)
                           .Case("params", Command::params)
                           .Case("lsp", Command::lsp)
                           .Case("profile", Command::profile)
                           .Default(std::nullopt);
  if (!command)
    fail(
        "unknown command '{}'; expected run, build, emit, check, graph, params, ast, lsp, tune, attach, profile or "
        "debug",
        words[0]);
  CommandLine line;
  line.command = llvm::is_contained(own, "--help") || llvm::is_contained(own, "-h") ? Command::help : *command;
  if (line.command == Command::help || line.command == Command::version) return line;

  if (dashes != words.end() && !line.runs()) fail("'sluice {}' takes no arguments after '--'", words[0]);
  if (dashes != words.end()) line.program_arguments.assign(std::next(dashes), words.end());
  line.compiler = llvm::sys::Process::GetEnv("CXX").value_or("");
  for (Cursor cursor(own); !cursor.at_end();) {
    if (line.command == Command::lsp && cursor.take_if("--stdio")) continue;  // clients add it
    if (!cursor.peek().starts_with("-")) {
      add_file(cursor.take(), line);
    } else if (!take_analysis_flag(cursor, line) && !take_own_flag(cursor, line) &&
               !take_dependency_flag(cursor, line.dependencies) && !take_toolchain_flag(cursor, line)) {
      fail("unknown flag '{}'; see 'sluice --help'", cursor.take());
    }
  }
  if (StringRef(line.compiler).trim().empty()) line.compiler = "c++";
  validate_files(line, words[0]);
  validate_flags(line, words[0]);
  if (line.command == Command::graph) line.analysis.dump = analysis::Dump::graphs;
  return line;
}

CommandLine parse_compiler_command(const Words& words, const Path& folder) {
  Words own = expand_response_files(words, folder);
  std::erase(own, "-Xclang");  // CMake passes a precompiled header that way
  own = open_precompiled_headers(own);
  CommandLine line;
  // The words before the compiler are launchers, such as ccache.
  const auto first_flag =
      llvm::find_if(own, [](const std::string& word) { return word.starts_with('-') || word.ends_with("pp"); });
  if (first_flag != own.begin()) line.compiler = *std::prev(first_flag);
  for (Cursor cursor(own); !cursor.at_end();) {
    if (cursor.take_if(no_fuse_flag)) {
      line.may_fuse = false;
    } else if (!cursor.take_if("-fno-pch-timestamp") && !take_analysis_flag(cursor, line)) {
      const Flag flag = frontend::read_flag(cursor.rest());
      cursor.skip(flag.words.size());
      if (is_for_compiler(flag)) llvm::append_range(line.compile_flags, in_usual_form(flag, folder));
    }
  }
  if (line.profile) line.profile = folder / *line.profile;
  return line;
}

bool is_older_standard(std::string_view word) {
  StringRef flag = word;
  if (!flag.consume_front("-std=c++") && !flag.consume_front("-std=gnu++")) return false;
  return llvm::is_contained({"98", "03", "0x", "11", "1y", "14", "1z", "17"}, flag);
}

bool is_own_flag(const std::string& word) {
  const Words words{word, "-"};
  Cursor cursor(words);
  CommandLine ignored;
  return word == no_fuse_flag || take_analysis_flag(cursor, ignored);
}

Words default_flags() { return {"-std=c++20", "-O2", "-pthread"}; }

Words flags_for(const CommandLine& line, const Path& source) {
  Words flags = default_flags();
  // The compiler's own words come first on its command line, where the default would override them.
  for (const std::string& word : split_command(line.compiler)) {
    if (word.starts_with("-std=") && !is_older_standard(word)) flags.push_back(word);
  }
  if (line.database_folder) flags = flags + database_flags(*line.database_folder, source);
  return flags + line.compile_flags;
}

}  // namespace sluice::driver
