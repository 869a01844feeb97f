#include "tools/tune/compiler_flags.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace sluice::tune {
namespace {

using llvm::StringRef;

bool is_barred(StringRef name) {
  static const llvm::Regex barred(
      // These change arithmetic or the language,
      "math|^cx-|signed-zeros|nans|precision|float|fp-|fma|pow-sqrt|wrapv|trapv|finite|exceptions|nothrow|rtti|"
      "threadsafe|data-races|strict-enums|volatile|null-pointer|auto-var-init|interference|parallelize|parloops|"
      "min-pagesize|assume|"
      // these the binary interface or what guards a program,
      "short-|pack-struct|struct-return|unwind|interposition|stack-alignment|stack-(protector|check|clash)|^ssp|harden|"
      "zero-|patch|gc-roots|"
      // these need a profile, another machine or a library,
      "^profile|branch-probabilities|^vpt|delayed-branch|section-anchors|graphite|loop-nest|openacc|^tm-|"
      // and these do not change the code.
      "san-|analyzer|^ggc|^lto-|var-?track|debug|opt-info|record|^gimple|^cxx|modules|verification|share-limit|"
      "canonical|uninit|use-after");
  return barred.match(name);
}

Candidate flag(std::string word) { return {{{std::move(word)}}}; }

/// Levels differ in what they turn on, so either form can matter. The other one comes twice, to be likelier.
Choice switch_of(StringRef name, bool is_on) {
  const Candidate on = flag("-f" + name.str());
  const Candidate off = flag("-fno-" + name.str());
  return choice_of({on, off, is_on ? off : on});
}

Choice one_of(const std::string& prefix, StringRef values) {
  std::vector<Candidate> flags;
  for (const StringRef value : llvm::split(values, '|')) flags.push_back(flag(prefix + value.str()));
  return choice_of(std::move(flags));
}

/// Values from nothing to three times the usual one.
Choice number_of(const std::string& prefix, std::int64_t usual, StringRef bounds) {
  constexpr std::int64_t steps_to_usual = 8;
  std::int64_t least = 0;
  std::int64_t most = INT32_MAX;
  if (bounds.consume_front("<") && !bounds.consumeInteger(10, least) && bounds.consume_front(","))
    bounds.consumeInteger(10, most);
  std::set<std::int64_t> numbers{usual};
  for (std::int64_t step = 0; step <= 3 * steps_to_usual; ++step)
    numbers.insert(std::clamp(std::max<std::int64_t>(usual, 2) * step / steps_to_usual, least, most));
  std::vector<Candidate> values;
  values.reserve(numbers.size());
  for (const std::int64_t number : numbers)
    values.push_back(number == usual ? Candidate() : flag(prefix + std::to_string(number)));
  return choice_of(std::move(values), static_cast<int>(std::distance(numbers.begin(), numbers.find(usual))));
}

std::optional<Choice> choice_in(StringRef line) {
  auto [spelling, usual] = llvm::getToken(line);
  usual = usual.trim();
  const bool is_parameter = spelling.consume_front("--param=");
  if (!is_parameter && !spelling.consume_front("-f")) return std::nullopt;
  const auto [name, range] = spelling.split('=');
  if (is_barred(name)) return std::nullopt;
  std::int64_t number = 0;
  if (is_parameter && !usual.getAsInteger(10, number) && number >= 0)
    return number_of("--param=" + name.str() + '=', number, range);
  if (is_parameter) return std::nullopt;
  if (range.starts_with("[")) return one_of("-f" + name.str() + '=', range.trim("[]"));
  if (name.starts_with("align-") && spelling.ends_with("=")) return one_of("-f" + spelling.str(), "1|16|32|64");
  if (spelling.contains('=') || name.starts_with("align-")) return std::nullopt;
  if (usual != "[enabled]" && usual != "[disabled]") return std::nullopt;
  StringRef stem = name;
  const bool is_negated = stem.consume_front("no-");
  return switch_of(stem, (usual == "[enabled]") != is_negated);
}

/// What the forms of a flag have in common.
StringRef stem_of(StringRef word) {
  for (const char* prefix : {"--param=", "-mllvm=-", "-fno-", "-f"}) word.consume_front(prefix);
  return word.split('=').first;
}

void bisect(llvm::ArrayRef<Words> flags, llvm::function_ref<bool(const Words&)> accepts, std::set<Words>& refused) {
  constexpr std::size_t most_at_once = 256;  // GCC hands them on in one variable of the environment
  Words all;
  for (const Words& each : flags) llvm::append_range(all, each);
  if (flags.size() <= most_at_once && accepts(all)) return;
  if (flags.size() == 1) return void(refused.insert(flags[0]));
  bisect(flags.take_front(flags.size() / 2), accepts, refused);
  bisect(flags.drop_front(flags.size() / 2), accepts, refused);
}

}  // namespace

Choices gcc_choices(std::string_view help) {
  Choices choices;
  for (const StringRef line : llvm::split(help, '\n')) {
    if (std::optional<Choice> choice = choice_in(line)) choices.push_back(std::move(*choice));
  }
  return choices;
}

Choices clang_choices() {
  Choices choices;
  for (const char* name :
       {"unroll-loops", "vectorize", "slp-vectorize", "omit-frame-pointer", "jump-tables", "optimize-sibling-calls",
        "inline-functions", "plt", "strict-aliasing", "builtin", "struct-path-tbaa", "zero-initialized-in-bss"})
    choices.push_back(switch_of(name, /*is_on=*/true));
  choices.push_back(one_of("-falign-functions=", "1|32|64"));
  choices.push_back(one_of("-falign-loops=", "1|32|64"));
  choices.push_back(one_of("-finline-max-stacksize=", "64|512|4096"));
  choices.push_back(choice_of({flag("-finline-hint-functions")}));

  // The rest are LLVM's own options. A switch is given with the value that it does not have by default.
  const std::string prefix = "-mllvm=-";
  for (const char* name : {"enable-gvn-hoist",
                           "enable-gvn-sink",
                           "enable-loop-distribute",
                           "enable-loopinterchange",
                           "enable-loop-flatten",
                           "enable-unroll-and-jam",
                           "enable-dfa-jump-thread",
                           "enable-partial-inlining",
                           "enable-merge-functions",
                           "enable-loop-versioning-licm",
                           "enable-nontrivial-unswitch",
                           "enable-ext-tsp-block-placement",
                           "hot-cold-split",
                           "extra-vectorizer-passes",
                           "vectorizer-maximize-bandwidth",
                           "enable-interleaved-mem-accesses",
                           "enable-masked-interleaved-mem-accesses",
                           "slp-vectorize-hor-store",
                           "unroll-runtime-multi-exit",
                           "unroll-remainder",
                           "disable-licm-promotion",
                           "disable-machine-licm",
                           "disable-machine-sink",
                           "disable-block-placement",
                           "disable-tail-duplicate",
                           "disable-branch-fold",
                           "disable-lsr",
                           "disable-early-taildup",
                           "disable-constant-hoisting",
                           "enable-post-misched",
                           "x86-cmov-converter-force-all"})
    choices.push_back(choice_of({flag(prefix + name + "=true")}));
  for (const char* name :
       {"enable-pre", "enable-load-pre", "enable-misched", "enable-tail-merge", "enable-shrink-wrap", "enable-chr",
        "enable-constraint-elimination", "enable-epilogue-vectorization", "enable-if-conversion", "interleave-loops",
        "tail-dup-placement", "unroll-allow-partial", "unroll-allow-peeling", "unroll-runtime", "x86-cmov-converter",
        "x86-cmov-converter-force-mem-operand"})
    choices.push_back(choice_of({flag(prefix + name + "=false")}));
  for (const auto& [name, usual] : {std::pair{"inline-threshold", 225},
                                    {"inlinehint-threshold", 325},
                                    {"inlinecold-threshold", 45},
                                    {"inline-call-penalty", 25},
                                    {"hot-callsite-threshold", 3000},
                                    {"unroll-threshold", 150},
                                    {"unroll-partial-threshold", 150},
                                    {"unroll-peel-max-count", 7},
                                    {"unswitch-threshold", 50},
                                    {"jump-threading-threshold", 6},
                                    {"rotation-max-header-size", 16},
                                    {"phi-node-folding-threshold", 2},
                                    {"two-entry-phi-node-folding-threshold", 4},
                                    {"bonus-inst-threshold", 1},
                                    {"tail-dup-size", 2},
                                    {"tail-dup-placement-threshold", 2},
                                    {"tail-merge-size", 3},
                                    {"min-jump-table-entries", 4},
                                    {"small-loop-cost", 20},
                                    {"vectorizer-min-trip-count", 16},
                                    {"runtime-memory-check-threshold", 8},
                                    {"slp-recursion-max-depth", 12}})
    choices.push_back(number_of(prefix + name + '=', usual, "<1,100000>"));
  choices.push_back(one_of(prefix + "force-vector-interleave=", "1|2|4"));
  choices.push_back(one_of(prefix + "unroll-max-count=", "2|4|8"));
  choices.push_back(one_of(prefix + "slp-threshold=", "-4|4|16"));
  choices.push_back(one_of(prefix + "align-all-nofallthru-blocks=", "3|4|5"));
  return choices;
}

std::set<Words> refused_flags(const Choices& choices, llvm::function_ref<bool(const Words&)> accepts) {
  // A flag would hide an earlier one of its own choice, so each round has one of each.
  std::vector<std::vector<Words>> rounds;
  for (const Choice& choice : choices) {
    rounds.resize(std::max(rounds.size(), choice.values.size()));
    for (const auto& [index, value] : llvm::enumerate(choice.values)) {
      if (!value.options.empty()) rounds[index].push_back(value.flags());
    }
  }
  std::set<Words> refused;
  for (const std::vector<Words>& round : rounds) {
    if (!round.empty()) bisect(round, accepts, refused);
  }
  return refused;
}

Choices without_flags(const Choices& choices, const std::set<Words>& flags) {
  Choices rest;
  for (Choice choice : choices) {
    std::erase_if(choice.values, [&](const Candidate& value) { return flags.contains(value.flags()); });
    choice.gene.dimension.count = static_cast<int>(choice.values.size());
    choice.gene.usual = static_cast<int>(llvm::find(choice.values, Candidate()) - choice.values.begin());
    if (choice.values.size() > 1) rest.push_back(std::move(choice));
  }
  return rest;
}

bool is_decided_by(const Choice& choice, const Words& flags) {
  return llvm::any_of(choice.values, [&](const Candidate& value) {
    const auto is_same = [&](const std::string& given) { return stem_of(given) == stem_of(value.options[0][0]); };
    return !value.options.empty() && llvm::any_of(flags, is_same);
  });
}

}  // namespace sluice::tune
