#include "tools/build_steps/linters.hpp"

#include <llvm/Support/raw_ostream.h>

#include "frontend/frontend.hpp"
#include "tools/build_steps/compiler_call.hpp"
#include "tools/lint/tidy.hpp"
#include "tools/pipeline/front_end_flags.hpp"
#include "tools/support/database.hpp"

namespace sluice::build_steps {
namespace {

using tools::Words;

[[noreturn]] void become(Words command) {
  std::erase_if(command, tools::is_own_flag);
  tools::replace_process(command[0], command);
}

/// CMake leaves the compiler's command out if the project has told clang-tidy of a database.
Words command_in_database(const Words& arguments, const tools::Path& source) {
  tools::Path folder = ".";
  for (tools::Cursor cursor(arguments); !cursor.at_end();) {
    if (cursor.peek() == "-p" || cursor.peek().starts_with("-p=")) {
      folder = llvm::StringRef(cursor.take_value("-p").value_or("")).ltrim('=').str();
    } else {
      cursor.skip(1);
    }
  }
  return tools::CompileDatabase(folder).require(source).words;
}

}  // namespace

void run_clang_tidy(const Words& command, tools::Reporter& reporter) {
  // CMake's form is `clang-tidy ARGUMENTS... SOURCE -- COMPILER FLAGS...`.
  const auto dashes = std::ranges::find(command, "--");
  if (dashes - command.begin() < 2) become(command);
  const Words tidy(command.begin(), std::prev(dashes));
  const CompilerCall call(dashes != command.end() ? Words(std::next(dashes), command.end())
                                                  : command_in_database(tidy, command.back()));
  const tools::BuildOptions line = call.command_line();
  const frontend::Options options{front_end_flags(line, call.source()), tools::resource_folder()};
  if (!includes_sluice_file(tools::read_source(call.source()), options)) become(command);

  // CMake shows only standard output, unless the linter fails.
  const frontend::Diagnostics findings = lint::tidy(line, tidy, reporter);
  print(findings, llvm::outs());
  if (findings.has_errors()) throw tools::Failure(tools::Status::program_error, "");
}

void run_other_linter(const Words& command) {
  if (llvm::none_of(command, frontend::is_sluice_path)) become(command);
}

}  // namespace sluice::build_steps
