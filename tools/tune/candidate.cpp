#include "tools/tune/candidate.hpp"

#include <llvm/ADT/StringExtras.h>

#include <sluice/tuning/config.hpp>

namespace sluice::tune {

Words Candidate::flags() const {
  Words all;
  for (const Words& option : options) llvm::append_range(all, option);
  return all;
}

Words Candidate::traits() const {
  Words texts;
  for (const Words& option : options)
    texts.push_back(option[0].starts_with("-fprofile-use") ? "-fprofile-use" : option[0]);
  for (const auto& [name, value] : settings) texts.push_back(fmt::format("{}={}", name, value));
  return texts;
}

Candidate Candidate::without(std::size_t index) const {
  Candidate rest = *this;
  rest.options.erase(rest.options.begin() + static_cast<std::ptrdiff_t>(index));
  return rest;
}

std::string Candidate::flags_file() const {
  std::string text;
  for (const Words& option : options) text += join_quoted(option) + '\n';
  return text;
}

std::string Candidate::config_file() const {
  std::vector<detail::Assignment> values;
  values.reserve(settings.size());
  for (const auto& [name, value] : settings) values.push_back({name, value});
  return detail::format_config(values);
}

Choice choice_of(std::vector<Candidate> values, std::optional<int> usual) {
  using Kind = search::Dimension::Kind;
  if (!usual) values.insert(values.begin(), Candidate());
  const search::Dimension dimension{usual ? Kind::integer : Kind::unordered, static_cast<int>(values.size())};
  return {{dimension, usual.value_or(0)}, std::move(values)};
}

Candidate candidate_at(const Choices& choices, const search::Point& point) {
  Candidate whole;
  for (const auto& [choice, value] : llvm::zip(choices, point)) {
    const Candidate& part = choice.values[value];
    llvm::append_range(whole.options, part.options);
    whole.settings.insert(part.settings.begin(), part.settings.end());
  }
  return whole;
}

std::string join_quoted(const Words& words) {
  std::string text;
  for (const std::string& word : words) {
    if (!text.empty()) text += ' ';
    for (const char byte : word) {
      if (llvm::isASCII(byte) && !llvm::isAlnum(byte) && !llvm::StringRef("-_=+./:,%@").contains(byte)) text += '\\';
      text += byte;
    }
  }
  return text;
}

}  // namespace sluice::tune
