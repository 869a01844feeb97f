// A YAML file of settings. Each fault names the file, the line and the key.
#pragma once

#include <initializer_list>
#include <vector>

#include "tools/support/failure.hpp"
#include "tools/support/files.hpp"
#include "tools/support/process.hpp"

namespace sluice::tools {

struct Setting {
  enum class Kind : std::uint8_t { text, list, map };

  Kind kind = Kind::text;
  std::string place;  // FILE:LINE
  std::string key;    // its own, or that of the list that holds it
  std::string value;
  std::vector<Setting> items;

  [[noreturn]] void refuse(const std::string& why) const;
  /// Fails unless it is a map with no other keys.
  void allow_only(std::initializer_list<std::string_view> keys) const;
  const Setting* find(std::string_view name) const;
  const Setting& require(std::string_view name) const;

  const std::string& text() const;
  /// Gives its text to a function, and adds its place to that one's failure.
  template <class Parse>
  auto parse(Parse from_text) const {
    const std::string& own = text();
    try {
      return from_text(own);
    } catch (const Failure& failure) {
      fail("{}: {}", place, failure.what());
    }
  }
  double number(double least, double most, bool is_whole) const;
  /// Sets a variable to the number under a key, if the map has that.
  template <class Number>
  void read(std::string_view name, Number& variable, double least, double most) const {
    if (const Setting* const found = find(name))
      variable = static_cast<Number>(found->number(least, most, std::is_integral_v<Number>));
  }
  /// Its items, or itself if it is no list.
  std::vector<Setting> list() const;
  /// A list of words, or a text that is split at spaces outside quotes. No shell sees it.
  Words command() const;
};

/// The file may give the `version` of its format, which is 1.
Setting read_settings(const Path& path);

}  // namespace sluice::tools
