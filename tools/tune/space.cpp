#include "tools/tune/space.hpp"

#include <llvm/ADT/StringExtras.h>

#include "tools/tune/compiler_flags.hpp"

namespace sluice::tune {
namespace {

namespace fs = std::filesystem;

// How many of each kind change in a child, on average. Most flags do nothing to a given program.
constexpr double flags_in_a_child = 6;
constexpr double own_flags_in_a_child = 2;
constexpr double parameters_in_a_child = 1.5;
constexpr double rate_of_main_choices = 0.15;
constexpr double fading = 0.15;

class Explorer {
 public:
  Explorer(Lab& lab, const Path& out) : lab_(lab), project_(lab.project()), compiler_(project_.compiler), out_(out) {}

  Space explore() {
    Choice level{{{search::Dimension::Kind::unordered}},
                 {at_level("-O2"), at_level("-O3"), at_level("-Os"), at_level("-O1")}};
    llvm::append_range(level.values, profiled_levels());
    level.gene.dimension.count = static_cast<int>(level.values.size());
    const Choice linking = choice_of(link_time_optimisation());
    const int levels = level.gene.dimension.count;
    const int with_linking = linking.gene.dimension.count - 1;
    const Choice collecting =
        choice_of({Candidate{{Words{"-Wl,--gc-sections", "-ffunction-sections", "-fdata-sections"}}}});
    add({level, linking, collecting}, 3 * rate_of_main_choices, 0);
    add(own_choices(), own_flags_in_a_child, fading);
    if (!project_.has_only_own_choices) add(compiler_choices(), flags_in_a_child, fading);
    add(project_.parameters, parameters_in_a_child, fading, /*is_cheap=*/true);
    for (const auto& [first, second] :
         {std::pair(1, 0), {2, with_linking}, {levels - 1, with_linking}, {levels - 2, 0}}) {
      search::Point& founder = space_.founders.emplace_back();
      for (const Choice& choice : space_.choices) founder.push_back(choice.gene.usual);
      founder[0] = first;
      founder[1] = second;
      founder[2] = level.values[first] == at_level("-Os") ? 1 : 0;
    }
    return std::move(space_);
  }

 private:
  void add(const Choices& choices, double changes, double fade, bool is_cheap = false) {
    constexpr double highest_rate = 0.25;
    for (Choice choice : choices) {
      choice.gene.rate = std::min(changes / static_cast<double>(choices.size()), highest_rate);
      choice.gene.fading = fade;
      choice.gene.is_cheap = is_cheap;
      space_.choices.push_back(std::move(choice));
    }
  }

  bool accepts(const Words& flags, const Words& how) const {
    const Path source = lab_.workspace() / "probe.c";
    tools::write_file(source, "int main(void) { return 0; }\n");
    const Words files{"-x", "c", source, "-o", lab_.workspace() / "probe"};
    return tools::capture(compiler_.command() + flags + how + files).succeeded;
  }

  /// These may be for the linker or for C++ alone, so a warning is no refusal.
  const Choices& own_choices() const {
    if (project_.own_choices.empty() || !accepts({}, {"-c"})) return project_.own_choices;
    const auto is_taken = [&](const Words& flags) { return accepts(flags, {"-c", "-O2"}); };
    for (const Words& flag : refused_flags(project_.own_choices, is_taken))
      fail("'flags' has '{}', which the compiler '{}' does not take", join_quoted(flag), compiler_.name());
    return project_.own_choices;
  }

  Choices compiler_choices() {
    const Words ask{"-O2", "-Q", "--help=optimizers", "--help=params"};
    Choices choices = compiler_.is_clang()
                          ? clang_choices()
                          : gcc_choices(tools::capture(Words{"env", "LC_ALL=C"} + compiler_.command() + ask).text);
    Words decided = project_.given_flags;
    for (const Choice& choice : project_.own_choices) {
      for (const Candidate& value : choice.values) decided = decided + value.flags();
    }
    std::erase_if(choices, [&](const Choice& each) { return is_decided_by(each, decided); });
    const auto is_taken = [&](const Words& flags) { return accepts(flags, {"-c", "-O2", "-Werror"}); };
    choices = is_taken({}) ? without_flags(choices, refused_flags(choices, is_taken)) : Choices();
    if (choices.empty()) space_.notes.push_back(fmt::format("'{}' lists no flags that it takes", compiler_.name()));
    return choices;
  }

  /// What is hidden can be inlined and dropped. A library's own headers are read first, and so stay visible.
  std::vector<Candidate> link_time_optimisation() {
    Words flags{"-flto"};
    if (!accepts(flags, {"-Werror"})) flags.emplace_back("-fuse-ld=lld");
    if (flags.size() > 1 && !accepts(flags, {"-Werror"})) {
      space_.notes.emplace_back("link-time optimisation is left out, since the compiler cannot link with -flto");
      return {};
    }
    if (project_.exported_headers.empty()) return {{{flags}}};
    std::string text = "#pragma GCC visibility push(default)\n";
    for (const Path& header : project_.exported_headers) {
      if (header.string().find_first_of("\"\n") != std::string::npos) fail("cannot include '{}'", header.string());
      text += fmt::format("#include \"{}\"\n", header.string());
    }
    tools::write_file(out_ / "exports.h", text + "#pragma GCC visibility pop\n");
    return {{{flags}}, {{flags, {"-fvisibility=hidden", "-include", out_ / "exports.h"}}}};
  }

  /// A profile fits only the level that it was recorded at.
  std::vector<Candidate> profiled_levels() {
    // GCC would otherwise know a static function by the path of the lowered file, which differs from build to build.
    const Words numbering =
        compiler_.is_clang() ? Words() : Words{"--param=profile-func-internal-id=1"} + project_.profile_naming;
    const Words leniency =
        compiler_.is_clang()
            ? Words{"-Wno-profile-instr-out-of-date", "-Wno-profile-instr-unprofiled", "-Wno-backend-plugin"}
            : Words{"-fprofile-correction", "-Wno-missing-profile", "-Wno-coverage-mismatch"};
    std::vector<Candidate> unrecorded;
    std::vector<Candidate> guided;
    for (const std::string level : {"-O2", "-O3"}) {
      const Path folder = out_ / ("profile" + level);
      if (tools::try_read(folder / "identity") != lab_.identity())
        unrecorded.push_back(
            {{{level}, Words{"-fprofile-generate=" + folder.string(), "-fprofile-update=single"} + numbering}});
      guided.push_back({{{level}, Words{"-fprofile-use=" + folder.string()} + numbering + leniency}});
    }
    lab_.build_all(unrecorded);
    for (const Candidate& each : unrecorded) {
      const std::string fault = record(each, out_ / ("profile" + each.options[0][0]));
      if (fault.empty()) continue;
      space_.notes.push_back("profile-guided builds are left out: " + fault);
      return {};
    }
    return guided;
  }

  std::string record(const Candidate& candidate, const Path& folder) {
    constexpr double patience = 4;
    fs::remove_all(folder);
    tools::make_folder(folder);
    if (const std::string fault = lab_.run(candidate, patience).fault; !fault.empty()) return "recording one " + fault;
    if (fs::is_empty(folder)) return fmt::format("the run left no profile in '{}'", folder.string());
    if (compiler_.is_clang()) {
      const std::string tool = tools::capture(compiler_.command() + Words{"-print-prog-name=llvm-profdata"}).text;
      const Words merge{"env", llvm::StringRef(tool).trim().str(), "merge", "-o", folder / "default.profdata", folder};
      if (!tools::capture(merge).succeeded) return "llvm-profdata is missing, or failed";
    }
    tools::write_file(folder / "identity", lab_.identity());
    return "";
  }

  Lab& lab_;
  const Project& project_;
  const tools::Compiler& compiler_;
  const Path& out_;
  Space space_;
};

}  // namespace

std::vector<search::Gene> Space::genes() const {
  std::vector<search::Gene> all;
  all.reserve(choices.size());
  for (const Choice& choice : choices) all.push_back(choice.gene);
  return all;
}

Space explore(Lab& lab, const Path& out) { return Explorer(lab, out).explore(); }

}  // namespace sluice::tune
