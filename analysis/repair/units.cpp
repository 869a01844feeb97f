#include "analysis/repair/units.hpp"

#include <llvm/ADT/STLExtras.h>

namespace sluice::analysis {
namespace {

using frontend::Range;
using Kind = Passage::Kind;

void collect_pushes(const Passage& passage, std::vector<const Passage*>& pushes) {
  if (passage.kind == Kind::push) pushes.push_back(&passage);
  for (const Passage& part : passage.parts) collect_pushes(part, pushes);
}

bool has_push(const Passage& passage) { return passage.kind == Kind::push || llvm::any_of(passage.parts, has_push); }

/// A jump from outside would pass the start of a unit.
bool has_label(const Passage& passage) {
  return passage.has_label || (!passage.is_switch && llvm::any_of(passage.parts, has_label));
}

class UnitFinder {
 public:
  UnitFinder(llvm::ArrayRef<WrittenAccess> accesses, const std::set<Range>& waits)
      : accesses_(accesses), waits_(waits) {}

  bool cover(const Passage& passage) {
    if (count(passage.range) == 0) return true;
    if (passage.kind == Kind::compound) return cover_sequence(passage.parts);
    const auto cover_parts = [&] {
      return llvm::all_of(passage.parts, [&](const Passage& part) { return cover(part); });
    };
    const std::size_t in_head = count_in_head(passage);
    if (in_head == 0) return cover_parts();

    const bool is_test =
        (passage.kind == Kind::choice || passage.kind == Kind::loop) && count(passage.value) == in_head;
    const bool stands_alone = in_head == count(passage.range) || only_watches(passage);
    if (is_test && stands_alone) {
      units.push_back({Unit::Form::condition, passage.value, {}});
      return cover_parts();
    }
    if (!can_hold(passage) || has_label(passage)) return false;
    add_unit(passage);
    return true;
  }

  /// Whether a lock can be held from the start of a passage until it ends or pushes.
  bool can_hold(const Passage& passage) const {
    const auto wait = waits_.lower_bound({passage.range.begin, 0});
    if (passage.kind == Kind::parallel || (wait != waits_.end() && passage.range.contains(wait->begin))) return false;
    const bool repeats = passage.kind == Kind::loop || passage.kind == Kind::range_loop;
    if (repeats && has_push(passage) && count(passage.range) > 0) return false;
    // A loop that only watches a variable waits for another thread.
    if (passage.kind == Kind::loop && count(passage.value) > 0 && only_watches(passage)) return false;
    bool has_pushed = false;
    for (const Passage& part : passage.parts) {
      if (!can_hold(part) || (has_pushed && passage.kind != Kind::choice && count(part.range) > 0)) return false;
      has_pushed |= !leaves_after_push(part);
    }
    return true;
  }

  std::vector<Unit> units;

 private:
  std::size_t count(Range range) const {
    return llvm::count_if(accesses_, [&](const WrittenAccess& each) { return range.contains(each.range.begin); });
  }

  /// Whether a test only reads, and nothing that it governs writes or depends on it.
  bool only_watches(const Passage& test) const {
    const bool governs_accesses = count_in_head(test) < count(test.range);
    return llvm::none_of(accesses_, [&](const WrittenAccess& each) {
      return (each.is_write && test.range.contains(each.range.begin)) ||
             (each.binds && governs_accesses && test.value.contains(each.range.begin));
    });
  }

  std::size_t count_in_head(const Passage& passage) const {
    std::size_t left = count(passage.range);
    for (const Passage& part : passage.parts) left -= std::min(left, count(part.range));
    return left;
  }

  bool cover_sequence(llvm::ArrayRef<Passage> parts) {
    const auto can_join = [&](const Passage& part) { return can_hold(part) && !has_label(part); };
    for (std::size_t first = 0; first < parts.size(); ++first) {
      if (count(parts[first].range) == 0) continue;
      std::size_t last = first;
      for (std::size_t next = first + 1;
           next < parts.size() && can_hold(parts[first]) && leaves_after_push(parts[last]); ++next) {
        const bool has_access = count(parts[next].range) > 0;
        if (!can_join(parts[next]) || (!has_access && !leaves_after_push(parts[next]))) break;
        if (has_access) last = next;
      }
      if (last > first) {
        add_unit(parts.slice(first, last - first + 1));
        units.back().ends_scope = last + 1 == parts.size() || parts[last].leaves;
      } else if (!cover(parts[first])) {
        return false;
      }
      // Nor can a jump pass the declaration of a guard.
      if (!units.empty() && units.back().form == Unit::Form::open && units.back().range.end == parts[last].range.end &&
          llvm::any_of(parts.drop_front(last + 1), has_label)) {
        return false;
      }
      first = last;
    }
    return true;
  }

  /// As in `if (found) { push x; continue; }`, where what follows is not after the push.
  static bool leaves_after_push(const Passage& passage) {
    if (!has_push(passage) || passage.leaves) return true;
    if (passage.kind == Kind::compound) return passage.parts.back().leaves;
    return passage.kind == Kind::choice && llvm::all_of(passage.parts, leaves_after_push);
  }

  void add_unit(llvm::ArrayRef<Passage> parts) {
    const Passage* first = &parts.front();
    while (first->has_label && !first->parts.empty()) first = &first->parts.front();
    const auto declares = [](const Passage& each) { return each.kind == Kind::declaration; };
    Unit unit{declares(*first) || llvm::any_of(parts, declares) ? Unit::Form::open : Unit::Form::block,
              {first->range.begin, parts.back().range.end},
              {}};
    for (const Passage& part : parts) collect_pushes(part, unit.pushes);
    units.push_back(std::move(unit));
  }

  llvm::ArrayRef<WrittenAccess> accesses_;
  const std::set<Range>& waits_;
};

}  // namespace

std::optional<std::vector<Unit>> find_units(const Passage& body, llvm::ArrayRef<WrittenAccess> accesses,
                                            const std::set<Range>& waits) {
  UnitFinder finder(accesses, waits);
  return finder.cover(body) ? std::optional(std::move(finder.units)) : std::nullopt;
}

bool can_lock_whole(const Passage& body, llvm::ArrayRef<WrittenAccess> accesses, const std::set<Range>& waits) {
  return !has_push(body) && UnitFinder(accesses, waits).can_hold(body);
}

}  // namespace sluice::analysis
