#include "analysis/model/permits.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace sluice::analysis {
namespace {

using frontend::Range;

class Scanner {
 public:
  explicit Scanner(const frontend::SyntaxTree& tree) : tree_(tree) {}

  Range permit_of(Range attribute) const {
    std::size_t first = index_at(attribute.begin);
    while (first > 0 && (text(first) != "[" || text(first + 1) != "[")) --first;
    const std::size_t last = end_of_construct(first);
    // The attribute may follow the name that it is about.
    const std::string_view before = first > 0 ? text(first - 1) : ";";
    const bool follows_name = (llvm::isAlnum(before.back()) || before.back() == '_') && before != "else";
    return {tree_.tokens[follows_name ? first - 1 : first].begin, tree_.tokens[last].end};
  }

 private:
  std::size_t index_at(frontend::Offset offset) const {
    return std::ranges::lower_bound(tree_.tokens, offset, {}, &Range::begin) - tree_.tokens.begin();
  }

  std::string_view text(std::size_t index) const {
    return index < tree_.tokens.size() ? tree_.file->text(tree_.tokens[index]) : "";
  }

  bool is_parameter(std::size_t index) const {
    for (int depth = 0; index-- > 0;) {
      const std::string_view token = text(index);
      if (token == ";" || token == "{" || token == "}") return false;
      if (token == ")") ++depth;
      if (token == "(" && --depth < 0) return true;
    }
    return false;
  }

  std::size_t end_of_construct(std::size_t first) const {
    const bool ends_at_comma = is_parameter(first);
    int depth = 0;
    int angles = 0;
    int open_dos = 0;
    for (std::size_t i = first; i < tree_.tokens.size(); ++i) {
      const std::string_view token = text(i);
      if (llvm::is_contained({"(", "[", "{"}, token)) ++depth;
      if (llvm::is_contained({")", "]", "}"}, token) && --depth < 0) return i - 1;
      if (depth > 0) continue;
      angles += static_cast<int>(std::ranges::count(token, '<') - std::ranges::count(token, '>'));
      if (token == "," && ends_at_comma && angles <= 0) return i - 1;
      if (token == "do") ++open_dos;
      if (token != ";" && token != "}") continue;
      const bool goes_on = llvm::is_contained({"else", "catch", ",", "{", "(", "."}, text(i + 1)) &&
                           (token == "}" || text(i + 1) == "else");
      if (!goes_on && open_dos-- <= 0) return i;
    }
    return tree_.tokens.size() - 1;
  }

  const frontend::SyntaxTree& tree_;
};

}  // namespace

std::vector<Range> find_permits(const frontend::SyntaxTree& tree) {
  std::vector<Range> permits;
  for (const Range attribute : tree.attributes) {
    if (llvm::StringRef(tree.file->text(attribute)).contains("allow_race"))
      permits.push_back(Scanner(tree).permit_of(attribute));
  }
  return permits;
}

}  // namespace sluice::analysis
