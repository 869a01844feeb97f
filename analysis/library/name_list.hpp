// The first column of the library's tables.
#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/GlobPattern.h>

#include <vector>

namespace sluice::analysis::library {

/// Names with blanks between them. In a name, `*` stands for any text, `?` for one character, and `\*` for a star.
class NameList {
 public:
  /// `names` must outlive the list.
  NameList(const char* names) {  // NOLINT(google-explicit-constructor)
    for (const llvm::StringRef name : llvm::split(names, ' ')) {
      if (name.find_first_of("*?") == llvm::StringRef::npos) {
        plain_.push_back(name);
      } else {
        patterns_.push_back(llvm::cantFail(llvm::GlobPattern::create(name)));
      }
    }
  }

  bool contains(llvm::StringRef name) const {
    return llvm::is_contained(plain_, name) ||
           llvm::any_of(patterns_, [&](const llvm::GlobPattern& each) { return each.match(name); });
  }

 private:
  std::vector<llvm::StringRef> plain_;
  std::vector<llvm::GlobPattern> patterns_;
};

}  // namespace sluice::analysis::library
