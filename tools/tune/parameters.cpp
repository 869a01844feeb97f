#include "tools/tune/parameters.hpp"

#include <llvm/Support/JSON.h>

#include <set>

namespace sluice::tune {
namespace {

namespace json = llvm::json;

/// Nothing for what only a run can tell.
std::optional<std::int64_t> number_in(const json::Value* value, int cores) {
  if (value == nullptr) return std::nullopt;
  if (*value == "n") return cores;
  if (*value == "2n") return 2 * cores;
  return value->getAsInteger();
}

std::optional<Choice> choice_in(const json::Object& parameter, int cores) {
  const std::string name = parameter.getString("name").value_or("").str();
  const auto setting = [&](std::string value) { return Candidate{{}, {{name, std::move(value)}}}; };
  const json::Object& range = *parameter.getObject("range");
  std::vector<Candidate> values;
  if (const json::Array* const words = range.getArray("values")) {
    // Two alternatives may have one name.
    const bool goes_by_place = parameter.getString("kind") == "alternative";
    for (const auto& [place, word] : llvm::enumerate(*words)) {
      const bool is_ambiguous = goes_by_place && llvm::count(*words, word) > 1;
      if (word != *parameter.get("preset"))
        values.push_back(setting(is_ambiguous ? std::to_string(place) : word.getAsString().value_or("").str()));
    }
    return choice_of(std::move(values));
  }

  const auto least = number_in(range.get("least"), cores);
  const auto most = number_in(range.get("most"), cores);
  const auto preset = number_in(parameter.get("preset"), cores);
  if (!least || !most || !preset) return std::nullopt;
  constexpr std::int64_t most_values = 1024;
  const std::int64_t step = std::max<std::int64_t>(1, number_in(range.get("step"), cores).value_or(1));
  const std::int64_t stride = step * (1 + ((*most - *least) / step / most_values));
  const bool doubles = parameter.getString("kind") == "batch";
  std::set<std::int64_t> numbers{*preset};
  for (std::int64_t number = *least; number <= *most; number += doubles ? number : stride) numbers.insert(number);
  values.reserve(numbers.size());
  for (const std::int64_t number : numbers)
    values.push_back(number == *preset ? Candidate() : setting(std::to_string(number)));
  return choice_of(std::move(values), static_cast<int>(std::distance(numbers.begin(), numbers.find(*preset))));
}

}  // namespace

Choices choices_of_parameters(const std::string& listing, int cores) {
  const json::Value parameters = llvm::cantFail(json::parse(listing));
  Choices choices;
  std::set<llvm::StringRef> names;
  for (const json::Value& each : *parameters.getAsArray()) {
    const json::Object& parameter = *each.getAsObject();
    const bool is_inlined = parameter.getString("why").value_or("").starts_with("inlined into");
    if (is_inlined || !names.insert(parameter.getString("name").value_or("")).second) continue;
    if (std::optional<Choice> choice = choice_in(parameter, cores)) choices.push_back(std::move(*choice));
  }
  return choices;
}

}  // namespace sluice::tune
