#include "tools/pipeline/front_end_flags.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

#include <map>

#include "frontend/clang/flags.hpp"
#include "frontend/frontend.hpp"
#include "tools/pipeline/toolchain.hpp"

namespace sluice::tools {
namespace {

/// What a compiler says of itself when it preprocesses with `-v`.
struct CompilerFacts {
  bool is_gcc = false;
  std::string target;
  std::vector<Path> system_folders;
};

CompilerFacts ask_compiler(const Words& command) {
  const llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(command[0]);
  if (!program || !llvm::sys::fs::can_execute(*program)) return {};
  // The folders in CPATH would be listed too, but are no system's.
  const Output output = capture(command + Words{"-E", "-v", "/dev/null"}, {"LC_ALL=C", "CPATH="});
  CompilerFacts facts;
  bool is_in_list = false;
  for (llvm::StringRef line : llvm::split(output.succeeded ? llvm::StringRef(output.text) : "", '\n')) {
    is_in_list = is_in_list ? line.starts_with(' ') : line.starts_with("#include <...>");
    if (is_in_list && line.consume_front(" ")) facts.system_folders.emplace_back(line.str());
    if (line.consume_front("Target: ")) facts.target = line.str();
    facts.is_gcc |= line.starts_with("gcc version");
  }
  return facts;
}

const CompilerFacts& facts_of(const Words& command) {
  static std::map<Words, CompilerFacts> known;
  const auto [entry, is_new] = known.try_emplace(command);
  if (is_new) entry->second = ask_compiler(command);
  return entry->second;
}

/// The folder with a compiler's own headers has <stddef.h>, but neither a C library's headers nor a C++ library's.
bool is_compilers_own(const Path& folder) {
  std::error_code ignored;
  return exists(folder / "stddef.h", ignored) && !exists(folder / "stdlib.h", ignored);
}

/// Clang's own headers take the place of the compiler's, which go last for those that Clang lacks, such as <omp.h>.
Words search_flags(const std::vector<Path>& folders) {
  if (folders.empty()) return {};
  Words flags{"-nostdlibinc"};
  for (const Path& folder : folders) {
    llvm::append_range(flags, is_compilers_own(folder)
                                  ? Words{"-isystem", frontend::builtin_header_folder(), "-idirafter", folder}
                                  : Words{"-isystem", folder});
  }
  return flags;
}

/// Has Clang accept what GCC does.
Words tolerance_flags(const Words& flags) {
  std::uint64_t operations = std::uint64_t{1} << 25U;  // GCC's default; each is at least one of Clang's steps
  for (llvm::StringRef flag : flags) {
    if (flag.consume_front("-fconstexpr-ops-limit=")) flag.getAsInteger(10, operations);
  }
  Words words{fmt::format("-fconstexpr-steps={}", std::min<std::uint64_t>(operations, UINT32_MAX)),
              "-fbracket-depth=4096",           // which also bounds the length of a fold expression
              "-D__malloc__(...)=__malloc__"};  // GCC's attribute can name a deallocator, and does in <omp.h>
  for (const char* warning :
       {"c++11-narrowing", "c++11-narrowing-const-reference", "elaborated-enum-class", "enum-constexpr-conversion",
        "invalid-constexpr", "missing-template-arg-list-after-template-kw", "non-pod-varargs", "register",
        "reserved-user-defined-literal", "implicit-function-declaration", "implicit-int", "int-conversion",
        "incompatible-function-pointer-types"})
    words.push_back(fmt::format("-Wno-error={}", warning));
  return words;
}

}  // namespace

Words front_end_flags(const BuildOptions& options, const Path& source) {
  // The compiler's name may bring flags along, as in "clang++ -stdlib=libc++".
  const Words named = compiler_command(options.compiler);
  const auto first_flag = llvm::find_if(named, [](const std::string& word) { return word.starts_with('-'); });
  Words flags = parse_compiler_command({first_flag, named.end()}, {}).compile_flags + flags_for(options, source);
  if (options.compiler.empty() || first_flag == named.begin()) return flags;

  Words query(named.begin(), first_flag);
  for (const frontend::Flag& flag : frontend::read_flags(flags)) {
    const bool is_asked = flag.name.starts_with("-nostdinc") || flag.name == "-nostdlibinc" ||
                          (flag.name != "-D" && !abi_flags(flag.words).empty());
    if (is_asked) llvm::append_range(query, flag.words);
  }
  const CompilerFacts& facts = facts_of(query + Words{"-x", is_c_source(source) ? "c" : "c++"});
  const Words target = facts.target.empty() ? Words{} : Words{"--target=" + facts.target};
  return target + (facts.is_gcc ? tolerance_flags(flags) : Words{}) + flags + search_flags(facts.system_folders);
}

Words flags_for_view(const BuildOptions& options, const Path& source) {
  const Path resources = resource_folder();
  return Words{"-isystem", resources / "include", "-DSLUICE_VIEW_FOR_TOOLS", "-include",
               resources / "view_prelude.hpp"} +
         frontend::flags_for_clang(front_end_flags(options, source)) + Words{"-ferror-limit=0", "-x", "c++"};
}

std::string find_clang_tool(const std::string& name, const char* variable) {
  // One of Sluice's own version of LLVM comes first, since it is given that version's built-in headers.
  const std::optional<std::string> chosen = llvm::sys::Process::GetEnv(variable);
  for (const std::string& each :
       chosen ? Words{*chosen} : Words{fmt::format("{}-{}", name, LLVM_VERSION_MAJOR), name}) {
    if (each.empty()) continue;
    const llvm::ErrorOr<std::string> found = llvm::sys::findProgramByName(each);
    if (found && llvm::sys::fs::can_execute(*found)) return *found;
  }
  return "";
}

}  // namespace sluice::tools
