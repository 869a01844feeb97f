#include "tools/pipeline/mpi.hpp"

#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

#include "frontend/clang/flags.hpp"
#include "tools/pipeline/toolchain.hpp"
#include "tools/support/failure.hpp"

namespace sluice::tools {

void use_mpi(std::string wrapper, BuildOptions& options) {
  if (wrapper.empty()) wrapper = llvm::sys::Process::GetEnv("MPICC").value_or("");
  const Words command = compiler_command(wrapper.empty() ? "mpicc" : wrapper);
  const llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(command[0]);
  if (!program || !std::filesystem::exists(*program))
    fail("cannot find MPI's compiler wrapper '{}'; install Open MPI or MPICH, or name one with --mpi= or $MPICC",
         command[0]);
  // Open MPI, MPICH and those derived from it print their compiler's command line for this flag.
  const Output shown = capture(command + Words{"-show"});
  const Words words = split_command(shown.text);
  if (!shown.succeeded || words.empty()) fail("'{} -show' fails, so it is no compiler wrapper of MPI", command[0]);

  Words& includes = options.mpi_flags.emplace();
  for (const frontend::Flag& flag : frontend::read_flags({words.begin() + 1, words.end()})) {
    if (flag.name == "-I" || flag.name == "-isystem") includes.insert(includes.end(), {"-isystem", flag.value});
    if (flag.kind == frontend::Flag::Kind::link) llvm::append_range(options.link_inputs, flag.words);
  }
  // The program may include <mpi.h> too. The wrapper for C does not link the C++ bindings of old versions.
  options.compile_flags =
      options.compile_flags + includes + Words{"-D", "OMPI_SKIP_MPICXX=1", "-D", "MPICH_SKIP_MPICXX=1"};
}

}  // namespace sluice::tools
