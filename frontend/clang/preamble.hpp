// A unit's headers, kept precompiled in a folder so that checking it again is quick.
//
// They are read before the unit's first line, and their own #include then does nothing. All state is on disk and
// changes in single steps, so a check may be killed at any time.
#pragma once

#include <filesystem>
#include <string>

#include "frontend/clang/options.hpp"
#include "frontend/syntax/unit.hpp"

namespace sluice::frontend {

class Preamble {
 public:
  /// The user's plain C++ headers are precompiled on top of the system's.
  enum class Layer : std::uint8_t { system, plain };

  /// Does nothing if the options name no folder.
  Preamble(const Options& options, Layer layer) : options_(options), layer_(layer) {}

  /// Whether no preamble in the folder is yet to be made.
  static bool is_settled(const std::filesystem::path& folder);

  /// Does without the plain headers' result until they change.
  static void reject_plain_layer(const std::filesystem::path& folder);

  /// The path for Clang, or an empty string.
  std::string precompiled() const;
  /// `key` stands for what else the result depends on.
  bool is_of(const std::string& text, const std::string& key = "") const;
  void update(const std::string& text, const std::string& key = "");
  void discard();

 private:
  std::filesystem::path path(const char* extension) const;
  bool is_tried() const;
  std::string with_digest(const std::string& text, const std::string& key) const;

  const Options& options_;
  Layer layer_;
};

}  // namespace sluice::frontend
