#include "tools/tune/compiler_flags.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <set>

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
Choice number_of(StringRef name, std::int64_t usual, StringRef bounds) {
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
    values.push_back(number == usual ? Candidate() : flag(fmt::format("--param={}={}", name.str(), number)));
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
  if (is_parameter && !usual.getAsInteger(10, number) && number >= 0) return number_of(name, number, range);
  if (is_parameter) return std::nullopt;
  if (range.starts_with("[")) return one_of("-f" + name.str() + '=', range.trim("[]"));
  if (name.starts_with("align-") && spelling.ends_with("=")) return one_of("-f" + spelling.str(), "1|16|32|64");
  if (spelling.contains('=') || name.starts_with("align-")) return std::nullopt;
  if (usual == "[enabled]" || usual == "[disabled]") return switch_of(name, usual == "[enabled]");
  return std::nullopt;
}

/// What the forms of a flag have in common.
StringRef stem_of(StringRef word) {
  for (const char* prefix : {"--param=", "-fno-", "-f"}) word.consume_front(prefix);
  return word.split('=').first;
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
  for (const char* name : {"unroll-loops", "vectorize", "slp-vectorize", "omit-frame-pointer", "jump-tables",
                           "optimize-sibling-calls", "inline-functions", "plt", "strict-aliasing"})
    choices.push_back(switch_of(name, /*is_on=*/true));
  choices.push_back(one_of("-falign-functions=", "1|32|64"));
  choices.push_back(one_of("-falign-loops=", "1|32|64"));
  choices.push_back(one_of("-finline-max-stacksize=", "64|512|4096"));
  choices.push_back(choice_of({flag("-finline-hint-functions")}));
  return choices;
}

bool is_decided_by(const Choice& choice, const Words& flags) {
  return llvm::any_of(choice.values, [&](const Candidate& value) {
    const auto is_same = [&](const std::string& given) { return stem_of(given) == stem_of(value.options[0][0]); };
    return !value.options.empty() && llvm::any_of(flags, is_same);
  });
}

}  // namespace sluice::tune
