// Abstract memory. An object stands for all that one declaration or allocation makes in one context, and a location
// is a path into it through members and elements. All the elements of an array are one location.
#pragma once

#include "analysis/core/call_graph.hpp"

namespace sluice::analysis {

using LocationId = Id<struct LocationTag>;
using ObjectId = Id<struct ObjectTag>;

/// The step to the elements of an array or container.
inline constexpr NameId element_step = NameId(none) - 2;
/// The step to what a pointer in an external object leads to.
inline constexpr NameId pointee_step = NameId(none) - 3;

struct Object {
  enum class Kind : std::uint8_t { local, heap, global, function, port };

  Kind kind = Kind::local;
  NodeId origin = none;  // where it is made, if in one place
  NameId symbol = none;  // of a global or a function
  const Global* global = nullptr;
  std::string name;
  SiteId site = none;
  bool is_external = false;  // the program does not show what it holds
};

struct Location {
  ObjectId object = none;
  LocationId parent = none;
  NameId step = none;
  bool is_many = false;  // it is in an array
  llvm::SmallVector<LocationId, 2> children;
};

class Memory {
 public:
  LocationId add_object(Object object);
  /// Adds the location if it is new. A path that repeats itself, as in a tree of vectors, is folded.
  LocationId child(LocationId parent, NameId step);
  LocationId find_child(LocationId parent, NameId step) const;

  Index size() const { return size_of(locations_); }
  auto ids() const { return locations_.ids(); }
  const Location& operator[](LocationId id) const { return locations_[id]; }
  const Object& object_of(LocationId id) const { return objects_[locations_[id].object]; }
  Object& object_of(LocationId id) { return objects_[locations_[id].object]; }
  LocationId root_of(LocationId id) const;

  bool contains(LocationId outer, LocationId inner) const;
  bool overlap(LocationId left, LocationId right) const { return contains(left, right) || contains(right, left); }
  bool overlap(llvm::ArrayRef<LocationId> left, llvm::ArrayRef<LocationId> right) const;

  /// Calls `visit` for a location and all that it contains.
  void for_each_part(LocationId id, llvm::function_ref<void(LocationId)> visit) const;

 private:
  Table<ObjectId, Object> objects_;
  Table<LocationId, Location> locations_;
  llvm::DenseMap<std::pair<LocationId, NameId>, LocationId> children_;
};

}  // namespace sluice::analysis
