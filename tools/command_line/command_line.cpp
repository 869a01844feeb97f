#include "tools/command_line/command_line.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/Process.h>

#include "tools/pipeline/compiler_flags.hpp"
#include "tools/pipeline/mpi.hpp"
#include "tools/support/cursor.hpp"
#include "tools/support/depfile.hpp"
#include "tools/support/failure.hpp"

namespace sluice::tools {

const char* const help_text = R"(Sluice compiles C++ with filters and stream graphs.

usage: sluice run FILES... [flags] [-- ARGS...]   build if anything changed, then run
       sluice build FILES... [flags] -o EXE       build from .xcpp, .cpp, .o and .a files
       sluice emit FILE [flags] [-o OUT]          write the lowered C++
       sluice check FILES... [flags]              report errors and warnings, and write nothing
       sluice graph FILES... [flags] [-o OUT]     draw the stream graphs; OUT ends in .dot, .svg, .png or .pdf
       sluice params FILES... [flags] [--json]    list the tuning parameters, their presets and why
       sluice format [-i | --check] FILES...      lay out sources in the style of .clang-format
       sluice tidy FILES... [flags] [-- ARGS...]  run clang-tidy with ARGS, such as --fix, on your own lines
       sluice report REPORT.json -o PAGE.html     show what a run wrote to $SLUICE_REPORT
       sluice ast FILE                            show the stream constructs as a tree
       sluice lsp [flags]                         serve an editor on standard input and output
       sluice tune ...                            search flags and parameters; see 'sluice tune --help'
       sluice attach ...                          tune a running program; see 'sluice attach --help'
       sluice profile ...                         count how often each block runs; see 'sluice profile --help'
       sluice debug PROGRAM [GDB's arguments]     start GDB with step-push, info filters and step-rpc
       sluice --help | --version

flags:
  -I -isystem -iquote -include -D -U -std= -O -g -f... -m... -W... -l -L -pthread --coverage @file
                     as for GCC and Clang; the defaults are -std=c++20 and -O2
  -o FILE            where to write
  -c                 with build: make an object file of each source
  --cxx=COMPILER     the C++ compiler; by default $CXX, else c++
  --mpi[=WRAPPER]    spread remote filters over the ranks of 'mpirun'; by default $MPICC, else mpicc
  -p DIR             take each file's flags from DIR/compile_commands.json
  -MD -MMD -MP -MF FILE -MT TARGET
                     with emit or build -c: write the included files for make
  --report FILE      with graph: show the load that a run wrote to $SLUICE_REPORT
  -fno-sluice-fuse   never run neighbouring stages as one; implied by -O0
  --profile-use=FILE take the filters' costs from what 'sluice profile --json' wrote

analysis:
  -Wsluice-NAME -Wno-sluice-NAME -Werror[=sluice-NAME]
                     race, state, one-instance, join-rates, lock-order, push-under-lock,
                     thread-affinity, return-in-work, hidden-push, lost-write, stays-local,
                     incomplete; all are on
  --sync=none|locks|atomic
                     repair races in the generated code
  --model=FILE       what a library's classes and functions do; may be repeated
  --explain          with check: list what was proved of each statement, and what was assumed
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

using llvm::StringRef;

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

void add_file(const Path& file, CommandLine& line) {
  const std::string extension = file.extension().string();
  const bool is_object =
      llvm::is_contained({".o", ".a", ".so"}, extension) || StringRef(file.filename().string()).contains(".so.");
  const bool is_source =
      llvm::is_contained({".xcpp", ".xhpp", ".cpp", ".cc", ".cxx"}, extension) || (line.takes_c && is_c_source(file));
  require_file(file);
  if (!is_object && !is_source && line.command != Command::ast) {
    fail("cannot tell what '{}' is; expected .xcpp, .xhpp, .cpp, .cc, .cxx, {}.o, .a or .so{}", file.string(),
         line.takes_c ? ".c, " : "", line.runs() ? ", and the program's arguments after '--'" : "");
  }
  if (llvm::is_contained(line.sources, file)) fail("'{}' is given twice", file.string());
  (is_object ? line.objects : line.sources).push_back(file);
  line.link_inputs.push_back(file.string());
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
  const bool links = line.links;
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
    fail("'{}' goes with 'sluice check'", line.analysis.dump == analysis::Dump::explanation ? "--explain" : "--dump");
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

void set_purpose(CommandLine& line) {
  const Command command = line.command;
  const bool compiles = line.runs() || command == Command::build;
  line.links = compiles && !line.compiles_only;
  line.is_partial = line.compiles_only || command == Command::emit;
  line.reports_cpp_warnings = command == Command::check;
  line.keeps_columns = command != Command::emit;
  line.is_movable = command == Command::emit && line.output && *line.output != "-";
  line.header_caching = compiles ? HeaderCaching::write : HeaderCaching::read;
}

}  // namespace

CommandLine parse_command_line(const Words& words, bool takes_c) {
  if (words.empty()) fail("no command given; see 'sluice --help'");
  const auto command = llvm::StringSwitch<std::optional<Command>>(words[0])
                           .Case("--help", Command::help)
                           .Case("-h", Command::help)
                           .Case("help", Command::help)
                           .Case("--version", Command::version)
                           .Case("run", Command::run)
                           .Case("build", Command::build)
                           .Case("emit", Command::emit)
                           .Case("check", Command::check)
                           .Case("format", Command::format)
                           .Case("tidy", Command::tidy)
                           .Case("report", Command::report)
                           .Case("step", Command::step)
                           .Case("ast", Command::ast)
                           .Case("graph", Command::graph)
                           .Case("params", Command::params)
                           .Case("lsp", Command::lsp)
                           .Case("profile", Command::profile)
                           .Default(std::nullopt);
  if (!command)
    fail(
        "unknown command '{}'; expected run, build, emit, check, format, tidy, graph, params, report, ast, lsp, tune, "
        "attach, profile or debug",
        words[0]);
  const auto dashes = std::ranges::find(words, "--");
  const Words own = expand_response_files({std::next(words.begin()), dashes});
  CommandLine line;
  line.takes_c = takes_c;
  line.command = llvm::is_contained(own, "--help") || llvm::is_contained(own, "-h") ? Command::help : *command;
  if (line.command == Command::help || line.command == Command::version) return line;

  if (dashes != words.end() && !line.runs() && line.command != Command::tidy && line.command != Command::step)
    fail("'sluice {}' takes no arguments after '--'", words[0]);
  if (line.command >= Command::format) {
    line.program_arguments = own + Words(dashes, words.end());
    return line;
  }
  if (dashes != words.end()) line.program_arguments.assign(std::next(dashes), words.end());
  line.compiler = llvm::sys::Process::GetEnv("CXX").value_or("");
  std::optional<std::string> mpi;
  for (Cursor cursor(own); !cursor.at_end();) {
    if (line.command == Command::lsp && cursor.take_if("--stdio")) continue;  // clients add it
    if (line.command == Command::tidy && cursor.take_if("--fix")) {
      line.program_arguments.emplace_back("--fix");
    } else if (cursor.peek() == "--mpi" || cursor.peek().starts_with("--mpi=")) {
      mpi = StringRef(cursor.take()).split('=').second;
    } else if (!cursor.peek().starts_with("-")) {
      add_file(cursor.take(), line);
    } else if (!take_sluice_flag(cursor, line) && !take_own_flag(cursor, line) &&
               !take_dependency_flag(cursor, line.dependencies) && !take_toolchain_flag(cursor, line)) {
      fail("unknown flag '{}'; {}", cursor.take(),
           line.command == Command::tidy ? "those for clang-tidy go after '--'" : "see 'sluice --help'");
    }
  }
  if (StringRef(line.compiler).trim().empty()) line.compiler = "c++";
  set_purpose(line);
  validate_files(line, words[0]);
  validate_flags(line, words[0]);
  if (mpi) use_mpi(*mpi, line);  // last, so that its libraries come behind the objects
  return line;
}

}  // namespace sluice::tools
