#include "tools/tune/flag_list.hpp"

#include <llvm/ADT/StringExtras.h>

namespace sluice::tune {
namespace {

using llvm::StringRef;

Words numbers_in(StringRef range, const tools::Setting& entry) {
  constexpr std::int64_t most_values = 1024;
  llvm::SmallVector<StringRef> parts;
  range.split(parts, "..");
  int least = 0;
  int most = 0;
  int step = 1;
  if (parts.size() > 3 || parts[0].getAsInteger(10, least) || parts[1].getAsInteger(10, most) ||
      (parts.size() == 3 && parts[2].getAsInteger(10, step)) || least > most || step < 1)
    entry.refuse(fmt::format("has the range '{}'; expected LEAST..MOST or LEAST..MOST..STEP", range.str()));
  if ((std::int64_t{most} - least) / step >= most_values)
    entry.refuse(fmt::format("has over {} values in '{}'; give a larger step", most_values, range.str()));
  Words numbers;
  for (std::int64_t number = least; number <= most; number += step) numbers.push_back(std::to_string(number));
  return numbers;
}

/// Returns whether they are numbers in order.
bool add_values(const tools::Setting& entry, std::vector<Candidate>& values) {
  const StringRef text = entry.text();
  const auto [before, rest] = text.split('{');
  const auto [inside, after] = rest.split('}');
  if (text.count('{') > 1 || text.count('{') != text.count('}') || before.contains('}'))
    entry.refuse(fmt::format("has '{}', but a flag may have one pair of braces", text.str()));
  if (!text.starts_with('-')) entry.refuse(fmt::format("has '{}', which is no flag", text.str()));
  const bool is_range = inside.contains("..");
  llvm::SmallVector<StringRef> listed;
  inside.split(listed, ',');
  const Words middles = is_range ? numbers_in(inside, entry) : Words(listed.begin(), listed.end());
  for (const std::string& middle : middles)
    values.push_back({{tools::split_command(before.str() + StringRef(middle).trim().str() + after.str())}});
  return is_range;
}

}  // namespace

Choice read_choice(const tools::Setting& entry) {
  std::vector<Candidate> values;
  bool is_ordered = false;
  for (const tools::Setting& each : entry.list()) is_ordered = add_values(each, values) && entry.list().size() == 1;
  if (values.empty()) entry.refuse("has an empty list");
  if (!is_ordered) return choice_of(std::move(values));
  // The compiler's own value is not known, so the search sets out from the middle.
  const auto middle = static_cast<int>(values.size() / 2);
  values.insert(values.begin() + middle, Candidate());
  return choice_of(std::move(values), middle);
}

}  // namespace sluice::tune
