// The two ways in which users give values: the list in SLUICE_SET, and a configuration file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sluice::detail {

struct Assignment {
  std::string name;  // `*` stands for any text
  std::string value;
};

bool matches(std::string_view pattern, std::string_view name) noexcept;

/// Reads `name=value,...`, and adds the parts that are no assignments to `rejected`.
std::vector<Assignment> parse_pins(std::string_view text, std::vector<std::string>& rejected);

struct Config {
  std::vector<Assignment> values;
  std::string fault;  // empty if all of the text was understood
  bool is_newer = false;
};

Config parse_config(std::string_view text);
std::string format_config(const std::vector<Assignment>& values);

}  // namespace sluice::detail
