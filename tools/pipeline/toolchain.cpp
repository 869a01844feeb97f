#include "tools/pipeline/toolchain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "frontend/clang/flags.hpp"
#include "tools/pipeline/coverage.hpp"
#include "tools/support/failure.hpp"

namespace sluice::tools {
namespace {

namespace fs = std::filesystem;

constexpr const char* tracing_flag = "-DSLUICE_LTTNG";

bool asks_for_tracing(llvm::StringRef definition) {
  const auto [name, value] = definition.split('=');
  return name == "SLUICE_LTTNG" && value != "0" && !value.equals_insensitive("off");
}

/// The compiler's own reason for refusing something, without its name and prefix.
std::string reason_in(llvm::StringRef output) {
  constexpr llvm::StringRef prefix = "error: ";
  const std::size_t error = output.find(prefix);
  if (error != llvm::StringRef::npos) output = output.substr(error + prefix.size());
  const llvm::StringRef line = output.split('\n').first;
  return line.empty() ? "it failed without a message" : line.str();
}

}  // namespace

Words compiler_command(const std::string& name) {
  std::error_code ignored;
  if (fs::exists(name, ignored)) return {name};
  const Words words = split_command(name);
  return words.empty() ? Words{name} : words;
}

Words abi_flags(const Words& flags) {
  static const llvm::Regex pattern(SLUICE_ABI_FLAGS);  // from cmake/package/abi_flags.txt
  Words shared;
  for (const frontend::Flag& flag : frontend::read_flags(flags)) {
    if (pattern.match(llvm::join(flag.words, ""))) llvm::append_range(shared, flag.words);
  }
  return shared;
}

Compiler::Compiler(std::string name) : name_(std::move(name)), command_(compiler_command(name_)) {
  const llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(command_[0]);
  if (!program || !fs::exists(*program))
    fail("cannot find the C++ compiler '{}'; name one with --cxx= or $CXX", command_[0]);
  const Output version = capture(command_ + Words{"--version"});
  if (!version.succeeded) fail("the C++ compiler '{}' does not work: {}", name_, reason_in(version.text));
  is_clang_ = llvm::StringRef(version.text).contains("clang version");
  // `c++` and `g++` may be one program, which only starts its version with the name that it was called by.
  identity_ = fmt::format("{}\n{}\n{}\n{}", fmt::join(llvm::drop_begin(command_), " "),
                          fs::canonical(*program).string(), fs::last_write_time(*program).time_since_epoch().count(),
                          llvm::StringRef(version.text).split(' ').second.str());
}

Words Compiler::profile_flags(const Words& flags, const Path& source) const {
  const auto names_a_profile = [](const std::string& flag) {
    return flag.starts_with("-fprofile-generate") || flag.starts_with("-fprofile-use");
  };
  if (is_clang_ || std::ranges::none_of(flags, names_a_profile)) return {};
  return {"-dumpbase", fs::weakly_canonical(source)};
}

void Compiler::check_flags(const Words& flags) const {
  // The front end reports the errors of forced headers, which may take long to parse. For coverage, GCC would
  // leave a file of notes behind.
  Words command = command_ + frontend::without_forced_headers(flags);
  std::erase_if(command, [](const std::string& word) { return coverage_of({word}) == codegen::Coverage::arcs; });
  const Output result = capture(command + Words{"-w", "-fsyntax-only", "-x", "c++", "/dev/null"});
  if (!result.succeeded)
    fail("the C++ compiler '{}' cannot compile with these flags: {}", name_, reason_in(result.text));
}

// The parts are named as in runtime/CMakeLists.txt.
RuntimeBuild::RuntimeBuild(const Compiler& compiler, const Words& program_flags)
    : RuntimeBuild(compiler, program_flags, {}, {"parts/runtime-0", "parts/runtime-1"}) {}

RuntimeBuild::RuntimeBuild(const Compiler& compiler, const Words& program_flags, const Words& mpi_flags)
    : RuntimeBuild(compiler, program_flags, mpi_flags, {"mpi_part/mpi"}) {}

RuntimeBuild::RuntimeBuild(const Compiler& compiler, const Words& program_flags, const Words& own_flags, Words parts)
    : compiler_(compiler),
      flags_(Words{"-std=c++20", "-O2", "-fPIC", "-pthread", "-w", "-fexceptions", "-frtti"} +
             abi_flags(program_flags) + own_flags),
      parts_(std::move(parts)) {
  const auto is_sanitizer = [](const std::string& flag) { return flag.starts_with("-fsanitize="); };
  // The project's own tests and its benchmark build the runtime with checks or counters.
  for (const frontend::Flag& flag : frontend::read_flags(program_flags)) {
    if (flag.name == "-D" && flag.value.starts_with("SLUICE_TEST_")) llvm::append_range(flags_, flag.words);
  }
  if (std::ranges::any_of(flags_, is_sanitizer)) flags_.insert(flags_.end(), {"-O1", "-g1", "-fno-omit-frame-pointer"});
  if (llvm::any_of(program_flags, asks_for_tracing) || exists(resource_folder() / "lttng"))
    flags_.emplace_back(tracing_flag);
  folder_ = cache_folder("runtime") / hash_text(fmt::format("{}\n{}\n{}", compiler.identity(),
                                                            fmt::join(flags_ + parts_, "\n"), hash_resources()));
}

Words RuntimeBuild::objects() const {
  Words paths;
  for (const std::string& part : parts_) paths.push_back(folder_ / Path(part + ".o").filename());
  return paths;
}

Words RuntimeBuild::libraries() const {
  return llvm::is_contained(flags_, tracing_flag) ? Words{"-llttng-ust", "-ldl"} : Words{};
}

std::vector<Words> RuntimeBuild::commands() {
  const Words targets = objects();
  mark_used(folder_);
  const auto exists = [](const std::string& object) { return fs::exists(object); };
  if (std::ranges::all_of(targets, exists)) return {};
  prune_cache(folder_.parent_path());
  make_folder(folder_);
  lock_.emplace(folder_, FolderLock::Patience::endless);
  if (std::ranges::all_of(targets, exists)) {
    lock_.reset();
    return {};
  }

  std::vector<Words> list;
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    const Path unit = resource_folder() / (parts_[part] + ".cpp");
    const Path& object = pending_.emplace_back(std::make_unique<PendingFile>(targets[part]))->path();
    list.push_back(command_for(unit, object));
  }
  return list;
}

Words RuntimeBuild::command_for(const Path& source, const Path& object) const {
  return compiler_.command() + flags_ + Words{"-I", resource_folder() / "include", "-c", source, "-o", object};
}

void RuntimeBuild::commit() {
  for (const auto& object : pending_) object->commit();
  pending_.clear();
  lock_.reset();
}

std::string hash_resources() {
  std::string hashes;
  for (const Path& file : files_in(resource_folder())) hashes += file.filename().string() + hash_file(file);
  return hash_text(hashes);
}

}  // namespace sluice::tools
