#include "portable_failure.hpp"

#include <sluice/sluice.hpp>

#include <cstdlib>
#include <memory>
#include <string>
#include <system_error>
#include <typeinfo>

// Of the Itanium C++ ABI. Unlike `typeid`, the first serves classes that were compiled with -fno-rtti.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" std::type_info* __cxa_current_exception_type() noexcept;
extern "C" char* __cxa_demangle(const char* name, char* buffer, std::size_t* length, int* status);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace sluice::detail {
namespace {

std::string name_of_current_exception() {
  const std::type_info* const type = __cxa_current_exception_type();
  if (type == nullptr) return "foreign exception";
  const std::unique_ptr<char, decltype(&std::free)> name(__cxa_demangle(type->name(), nullptr, nullptr, nullptr),
                                                         std::free);
  return name != nullptr ? name.get() : type->name();
}

[[noreturn]] void throw_described(const std::string& type, const std::string& text) {
  throw Error("a remote filter threw '" + type + (text.empty() ? "'" : "': " + text));
}

bool has_foreign_code(const std::exception& error) {
  const auto* const coded = dynamic_cast<const std::system_error*>(&error);
  const std::string_view category = coded != nullptr ? coded->code().category().name() : "generic";
  return category != "generic" && category != "system" && category != "iostream" && category != "future";
}

[[noreturn]] void rethrow_portably(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    // What std::throw_with_nested throws is a template, and may derive from any class.
    const std::string type = name_of_current_exception();
    const bool is_standard = type.starts_with("std::") && type.find('<') == std::string::npos;
    if ((is_standard && !has_foreign_code(error)) || type.starts_with("sluice::")) throw;
    throw_described(type, error.what());
  } catch (const std::string& text) {
    throw_described("std::string", text);
  } catch (const char* text) {
    throw_described("const char*", text != nullptr ? text : "");
  } catch (int number) {
    throw_described("int", std::to_string(number));
  } catch (...) {
    throw_described(name_of_current_exception(), "");
  }
}

}  // namespace

std::exception_ptr portable(const std::exception_ptr& failure) noexcept {
  try {
    rethrow_portably(failure);
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace sluice::detail
