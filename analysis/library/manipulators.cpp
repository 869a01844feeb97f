#include "analysis/library/manipulators.hpp"

#include "analysis/library/name_list.hpp"

namespace sluice::analysis::library {
namespace {

const std::vector<std::pair<NameList, Manipulator>>& manipulators() {
  using enum Applies;
  constexpr bool restores = true;
  constexpr bool no_flag = false;
  static const std::vector<std::pair<NameList, Manipulator>> rows{
      {"hex oct setbase _Setbase", {"(base)", integers, false, 10}},
      {"dec", {"(base)", integers, restores}},
      {"showbase", {"(showbase)", integers}},
      {"noshowbase", {"(showbase)", integers, restores}},
      {"fixed scientific hexfloat", {"(notation)", floats}},
      {"defaultfloat", {"(notation)", floats, restores}},
      {"setprecision precision _Setprecision", {"(precision)", floats, false, 6, no_flag}},
      {"showpoint", {"(showpoint)", floats}},
      {"noshowpoint", {"(showpoint)", floats, restores}},
      {"showpos", {"(showpos)", numbers}},
      {"noshowpos", {"(showpos)", numbers, restores}},
      {"uppercase", {"(uppercase)", numbers}},
      {"nouppercase", {"(uppercase)", numbers, restores}},
      {"boolalpha", {"(boolalpha)", booleans}},
      {"noboolalpha", {"(boolalpha)", booleans, restores}},
      {"setw width _Setw", {width, padding, false, {}, no_flag}},
      {"setfill fill _Setfill", {"(fill)", padding, false, ' ', no_flag}},
      {"left internal", {"(adjustment)", padding}},
      {"right", {"(adjustment)", padding, restores}},
      {"noskipws", {"(skipws)", input}},
      {"skipws", {"(skipws)", input, restores}},
      {"imbue", {"(locale)", numbers, false, {}, no_flag}},
      {"setf setiosflags flags _Setiosflags", {"", always}},
      {"unsetf resetiosflags", {"", always, restores}},
  };
  return rows;
}

}  // namespace

const Manipulator* find_manipulator(llvm::StringRef name) {
  const auto found = llvm::find_if(manipulators(), [&](const auto& row) { return row.first.contains(name); });
  return found != manipulators().end() ? &found->second : nullptr;
}

void for_each_manipulator(llvm::function_ref<void(const Manipulator&)> visit) {
  for (const auto& [names, manipulator] : manipulators()) visit(manipulator);
}

}  // namespace sluice::analysis::library
