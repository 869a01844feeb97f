// Finds an object's base classes from its std::type_info, which the Itanium C++ ABI lays out in section 2.9.5.
#pragma once

#include <typeinfo>
#include <vector>

namespace sluice::detail {

/// Adds the addresses of an object's bases, direct or not. One may be added several times.
void list_bases(const volatile void* object, const std::type_info& type, std::vector<const volatile void*>& addresses);

}  // namespace sluice::detail
