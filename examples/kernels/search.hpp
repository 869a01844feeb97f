// An index from words to the files that hold them. A word is a run of letters, digits and `_`, in any case.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <unordered_map>
#include <unordered_set>

#include "tool.hpp"

using Words = std::vector<std::string>;

/// Each word once, in lower case.
inline Words words_in(std::string text) {
  const auto is_in_word = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_'; };
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  std::unordered_set<std::string_view> words;
  for (auto end = text.cbegin(); end != text.cend();) {
    const auto begin = std::find_if(end, text.cend(), is_in_word);
    end = std::find_if_not(begin, text.cend(), is_in_word);
    if (begin != end) words.emplace(begin, end);
  }
  return {words.begin(), words.end()};
}

/// A file that cannot be read is reported, and has none.
inline Words words_in_file(const std::string& path) {
  constexpr std::streamsize piece = 1 << 15;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  while (file) {
    const std::size_t size = text.size();
    text.resize(size + piece);
    text.resize(size + static_cast<std::size_t>(file.read(text.data() + size, piece).gcount()));
  }
  if (!file.eof()) (void)std::fprintf(stderr, "search: cannot read %s\n", path.c_str());
  return words_in(std::move(text));
}

/// The regular files beneath a folder. Links are not followed.
class FileWalk {
 public:
  explicit FileWalk(const std::string& folder)
      : entries_(folder, std::filesystem::directory_options::skip_permission_denied) {}

  /// Empty at the end.
  std::string next() {
    std::string path;
    for (; path.empty() && entries_ != std::filesystem::recursive_directory_iterator(); ++entries_) {
      if (!entries_->is_symlink() && entries_->is_regular_file()) path = entries_->path();
    }
    return path;
  }

 private:
  std::filesystem::recursive_directory_iterator entries_;
};

class Index {
 public:
  void add(std::string path, const Words& words) {
    for (const std::string& word : words) files_with_[word].push_back(static_cast<unsigned>(paths_.size()));
    paths_.push_back(std::move(path));
  }

  /// A heading, and the files that hold all the words of a query, in order.
  std::string answer(const std::string& query) const {
    std::vector<unsigned> files;
    bool is_first = true;
    for (const std::string& word : words_in(query)) {
      const auto found = files_with_.find(word);
      if (found == files_with_.end()) return query + ": 0\n";
      std::vector<unsigned> common;
      std::ranges::set_intersection(is_first ? found->second : files, found->second, std::back_inserter(common));
      files = std::move(common);
      is_first = false;
    }
    std::ranges::sort(files, [this](unsigned left, unsigned right) { return paths_[left] < paths_[right]; });
    std::string text = query + ": " + std::to_string(files.size()) + '\n';
    for (const unsigned file : files) text.append("  ").append(paths_[file]).push_back('\n');
    return text;
  }

 private:
  std::vector<std::string> paths_;
  std::unordered_map<std::string, std::vector<unsigned>> files_with_;
};

inline const std::string& folder_in(const Arguments& arguments) {
  require(arguments.size() == 1, "usage: search FOLDER < QUERIES");
  return arguments[0];
}

inline void print(const std::string& text) {
  require(std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0, "cannot write");
}
