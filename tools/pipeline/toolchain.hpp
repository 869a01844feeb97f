// The user's C++ compiler, and the runtime built with it.
#pragma once

#include <string>
#include <vector>

#include "tools/support/files.hpp"
#include "tools/support/process.hpp"

namespace sluice::tools {

/// Splits a compiler's name, as in "ccache g++", unless it is the path of a file.
Words compiler_command(const std::string& name);

/// Those of a program's flags that choose its target and its standard library, and so hold for all the code in it.
Words abi_flags(const Words& flags);

class Compiler {
 public:
  /// `name` may have words after it, as in "ccache g++". Fails if it cannot be run.
  explicit Compiler(std::string name);

  const std::string& name() const { return name_; }
  const Words& command() const { return command_; }
  /// Changes when the compiler does.
  const std::string& identity() const { return identity_; }

  bool is_clang() const { return is_clang_; }

  /// What it needs beyond `flags` to file the profile of a source under that one's name, and not a temporary object's.
  Words profile_flags(const Words& flags, const Path& source) const;

  /// Fails if the compiler refuses the flags.
  void check_flags(const Words& flags) const;

 private:
  std::string name_;
  Words command_;
  std::string identity_;
  bool is_clang_ = false;
};

/// The runtime's object files for one compiler, standard library and set of sanitizers. A prebuilt one would
/// have another ABI, or draw false reports from ThreadSanitizer.
class RuntimeBuild {
 public:
  RuntimeBuild(const Compiler& compiler, const Words& program_flags);
  /// Only the part for MPI, which `mpi_flags` find.
  RuntimeBuild(const Compiler& compiler, const Words& program_flags, const Words& mpi_flags);

  /// What has to run before commit(). Empty if the objects are in the cache, or another process was making them.
  std::vector<Words> commands();
  void commit();
  /// Compiles a source with the flags of the runtime.
  Words command_for(const Path& source, const Path& object) const;
  Words objects() const;
  /// What a program must link behind them.
  Words libraries() const;

 private:
  RuntimeBuild(const Compiler& compiler, const Words& program_flags, const Words& own_flags, Words parts);

  const Compiler& compiler_;
  Words flags_;
  Words parts_;
  Path folder_;
  std::optional<FolderLock> lock_;
  std::vector<std::unique_ptr<PendingFile>> pending_;
};

/// Changes when any of the runtime's files does.
std::string hash_resources();

}  // namespace sluice::tools
