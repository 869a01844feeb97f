#include "analysis/core/memory.hpp"

#include <llvm/ADT/STLExtras.h>

namespace sluice::analysis {

LocationId Memory::add_object(Object object) {
  return locations_.add({objects_.add(std::move(object)), none, none, false, {}});
}

LocationId Memory::child(LocationId parent, NameId step) {
  if (const LocationId known = find_child(parent, step); known != none) return known;
  constexpr unsigned longest_path = 16;
  unsigned length = 0;
  llvm::SmallVector<LocationId, 2> repeats;
  for (LocationId each = parent; each != none; each = locations_[each].parent, ++length) {
    if (locations_[each].step == step && step != element_step) repeats.push_back(each);
  }
  LocationId id = repeats.size() > 1 ? repeats.front() : parent;
  if (repeats.size() <= 1 && length < longest_path) {
    id = locations_.add(
        {locations_[parent].object, parent, step, locations_[parent].is_many || step == element_step, {}});
    locations_[parent].children.push_back(id);
  }
  return children_[{parent, step}] = id;
}

LocationId Memory::find_child(LocationId parent, NameId step) const {
  const auto known = step != none ? children_.find({parent, step}) : children_.end();
  return known != children_.end() ? known->second : none;
}

LocationId Memory::root_of(LocationId id) const {
  while (locations_[id].parent != none) id = locations_[id].parent;
  return id;
}

bool Memory::contains(LocationId outer, LocationId inner) const {
  while (inner != none && inner > outer) inner = locations_[inner].parent;
  return inner == outer;
}

bool Memory::overlap(llvm::ArrayRef<LocationId> left, llvm::ArrayRef<LocationId> right) const {
  return llvm::any_of(
      left, [&](LocationId one) { return llvm::any_of(right, [&](LocationId other) { return overlap(one, other); }); });
}

void Memory::for_each_part(LocationId id, llvm::function_ref<void(LocationId)> visit) const {
  visit(id);
  for (const LocationId part : locations_[id].children) for_each_part(part, visit);
}

}  // namespace sluice::analysis
