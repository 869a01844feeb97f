#include "tools/driver/debugger.hpp"

#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

#include "tools/support/failure.hpp"
#include "tools/support/files.hpp"

namespace sluice::tools {
namespace {

const char* const debugger_help = R"(Starts GDB with commands for stream programs.

usage: sluice debug PROGRAM [GDB's arguments]     such as a core file, -p PID, -batch -ex COMMAND, or --args ARGS...

  info filters               each instance, what it does or waits for, and how full its channels are
  step-push                  run until the next element that this filter pushes enters its consumer; needs -g -O0
  backtrace                  names filters, hides the runtime, and goes on into the parallel statement
  rpc-pair CLIENT SERVER     declare the two ends of a remote call
  step-rpc, finish-rpc       go into the server, and back
  backtrace-rpc              the stacks of both as one

In GDB, 'help COMMAND' says more.
)";

}  // namespace

int start_debugger(const Words& arguments) {
  if (arguments.empty()) fail("'sluice debug' needs a program; see 'sluice debug --help'");
  if (arguments[0] == "--help" || arguments[0] == "-h") return llvm::outs() << debugger_help, 0;
  Words words = arguments;
  if (const std::string& program = arguments[0]; !program.starts_with('-')) {
    if (frontend::is_sluice_path(program) || program.ends_with(".cpp"))
      fail("'{0}' is a source; make a program of it with 'sluice build {0} -g -O0 -o PROGRAM'", program);
    if (!llvm::sys::findProgramByName(program) || program.find('/') != std::string::npos) require_file(program);
    // GDB wants the program behind this flag.
    const auto flag =
        std::ranges::find_if(words, [](const std::string& word) { return word == "--args" || word == "-args"; });
    if (flag != words.end()) std::rotate(words.begin(), std::next(words.begin()), std::next(flag));
  }
  if (!llvm::sys::findProgramByName("gdb")) fail("'sluice debug' needs GDB, with Python; on Debian, install gdb");
  replace_process("gdb", Words{"gdb", "-q", "-ix", resource_folder() / "debugger/load.py"} + words);
}

}  // namespace sluice::tools
