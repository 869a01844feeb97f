// The state of a search on disk: a heading, and a line for each trial. The search is a function of its seed and of
// those results, so replaying them resumes it.
#pragma once

#include "tools/tune/trial.hpp"

namespace sluice::tune {

class Journal {
 public:
  /// Reads the file if it is of the search that `identity` names, and otherwise moves it aside and starts another
  /// with `breeding`.
  Journal(Path path, const std::string& identity, const search::Breeding& breeding);

  const search::Breeding& breeding() const { return breeding_; }
  const std::vector<Trial>& trials() const { return trials_; }
  /// What the user should know about the earlier file.
  const Words& notes() const { return notes_; }

  const Trial* find(const Candidate& candidate) const;
  /// One with the same binary and settings.
  const Trial* find_twin(const Trial& trial) const;
  void add(Trial trial);

 private:
  bool read(llvm::StringRef text, const std::string& identity);
  void remember(Trial trial);
  void append(const std::string& line) const;

  Path path_;
  search::Breeding breeding_;
  std::vector<Trial> trials_;
  std::map<Candidate, std::size_t> places_;
  Words notes_;
};

}  // namespace sluice::tune
