#include "bases.hpp"

#include <sluice/detail/synchronized.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>

// Declared here, since LLVM's include folder can hold a <cxxabi.h> that clashes with libstdc++.
// NOLINTNEXTLINE(readability-identifier-naming): the ABI's name
extern "C" std::type_info* __cxa_current_exception_type() noexcept;

namespace sluice::detail {
namespace {

// libc++abi does not declare the ABI's classes, so these repeat their layout.

struct BaseDescription {
  const std::type_info* type;
  long offset_and_flags;

  bool is_virtual() const noexcept { return (offset_and_flags & 1) != 0; }
  /// In the object; or for a virtual base, in the virtual table, which holds the offset in the object.
  long offset() const noexcept { return offset_and_flags >> 8; }
};

/// A class with one public base at its own address.
struct SingleInheritance {
  const void* virtual_table;
  const char* name;
  const std::type_info* base;
};

/// A class with any other bases.
struct MultipleInheritance {
  const void* virtual_table;
  const char* name;
  unsigned flags;
  unsigned base_count;
  BaseDescription first_base;
};

struct PointerDescription {
  const void* virtual_table;
  const char* name;
  unsigned flags;
  const std::type_info* pointee;
};

bool is_described_by(const std::type_info& type, std::string_view abi_class) noexcept {
  return std::string_view(typeid(type).name()).find(abi_class) != std::string_view::npos;
}

/// The direct bases of a class, or if it only adds to one base, those of that.
std::span<const BaseDescription> bases_of(const std::type_info& type) noexcept {
  if (is_described_by(type, "__si_class_type_info"))
    return bases_of(*reinterpret_cast<const SingleInheritance&>(type).base);
  if (!is_described_by(type, "__vmi_class_type_info")) return {};
  const auto& description = reinterpret_cast<const MultipleInheritance&>(type);
  return {&description.first_base, description.base_count};
}

}  // namespace

const std::type_info* if_bases_lie_apart(const std::type_info* type) noexcept {
  const auto lies_apart = [](const BaseDescription& base) {
    return base.is_virtual() || base.offset() != 0 || if_bases_lie_apart(base.type) != nullptr;
  };
  return type != nullptr && std::ranges::any_of(bases_of(*type), lies_apart) ? type : nullptr;
}

const std::type_info* pointee_of_current_exception() noexcept {
  return reinterpret_cast<const PointerDescription*>(__cxa_current_exception_type())->pointee;
}

void list_bases(const volatile void* object, const std::type_info& type, std::vector<const volatile void*>& addresses) {
  const auto* const start = static_cast<const char*>(const_cast<const void*>(object));
  for (const BaseDescription& base : bases_of(type)) {
    std::ptrdiff_t offset = base.offset();
    if (base.is_virtual()) {
      const char* const virtual_table = *reinterpret_cast<const char* const*>(start);
      offset = *reinterpret_cast<const std::ptrdiff_t*>(virtual_table + offset);
    }
    addresses.push_back(start + offset);
    list_bases(start + offset, *base.type, addresses);
  }
}

}  // namespace sluice::detail
