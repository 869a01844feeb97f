#include "analysis/library/manipulators.hpp"

#include "analysis/library/name_list.hpp"

namespace sluice::analysis::library {

const Manipulator* find_manipulator(llvm::StringRef name) {
  using enum Applies;
  constexpr bool restores = true;
  static const std::vector<std::pair<NameList, Manipulator>> rows{
      {"hex oct setbase", {"(base)", integers, false, 10}},
      {"dec", {"(base)", integers, restores}},
      {"showbase", {"(showbase)", integers}},
      {"noshowbase", {"(showbase)", integers, restores}},
      {"fixed scientific hexfloat", {"(notation)", floats}},
      {"defaultfloat", {"(notation)", floats, restores}},
      {"setprecision precision", {"(precision)", floats, false, 6}},
      {"showpoint", {"(showpoint)", floats}},
      {"noshowpoint", {"(showpoint)", floats, restores}},
      {"showpos", {"(showpos)", numbers}},
      {"noshowpos", {"(showpos)", numbers, restores}},
      {"uppercase", {"(uppercase)", numbers}},
      {"nouppercase", {"(uppercase)", numbers, restores}},
      {"boolalpha", {"(boolalpha)", booleans}},
      {"noboolalpha", {"(boolalpha)", booleans, restores}},
      {"setw width", {width, padding, restores}},
      {"setfill fill", {"(fill)", padding, false, ' '}},
      {"left internal", {"(adjustment)", padding}},
      {"right", {"(adjustment)", padding, restores}},
      {"noskipws", {"(skipws)", input}},
      {"skipws", {"(skipws)", input, restores}},
      {"imbue", {"(locale)", always}},
      {"setf setiosflags flags copyfmt", {"", always}},
      {"unsetf resetiosflags", {"", always, restores}},
  };
  const auto found = llvm::find_if(rows, [&](const auto& row) { return row.first.contains(name); });
  return found != rows.end() ? &found->second : nullptr;
}

}  // namespace sluice::analysis::library
