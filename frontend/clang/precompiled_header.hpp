// One precompiled header on disk: a folder with a header's text, Clang's result, and a stamp.
//
// The language server keeps two for each document (preamble.hpp), and builds share theirs through the cache. Each step
// is one change on disk and the stamp comes last, so the process may be killed at any time.
#pragma once

#include <filesystem>
#include <string>

#include "frontend/clang/options.hpp"

namespace sluice::frontend {

class PrecompiledHeader {
 public:
  explicit PrecompiledHeader(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Whether `make` has run to its end. A header with errors leaves no result, and trying again would not help.
  bool is_tried() const;
  /// Whether it was tried with this text.
  bool is_of(const std::string& text) const;
  /// The path for Clang, or an empty string.
  std::string result() const;

  /// `base` is the result of another one to build on, or empty.
  void make(const std::string& text, const Options& options, const std::string& base = "") const;
  /// Counts the text as tried, with no result.
  void skip(const std::string& text) const;
  /// Drops the result, but still counts as tried.
  void reject() const;
  void discard() const;

 private:
  void write_header(const std::string& text) const;
  void write_stamp() const;

  std::filesystem::path folder_;
};

}  // namespace sluice::frontend
