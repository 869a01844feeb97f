#include "failures.hpp"

#include <any>
#include <array>
#include <filesystem>
#include <functional>
#include <future>
#include <ios>
#include <optional>
#include <regex>
#include <variant>
#include <version>
#ifdef __cpp_lib_format
#include <format>
#endif

namespace sluice::detail {
namespace {

/// For a class whose constructors cannot give it that text.
template <class Exception>
struct WithText final : Exception {
  WithText(const Exception& exception, const std::string& own) : Exception(exception), text(own) {}
  const char* what() const noexcept override { return text.what(); }

  std::runtime_error text;  // whose copies cannot throw
};

template <class Exception>
std::exception_ptr with_text(const Exception& exception, const std::string& text) {
  return exception.what() == text ? std::make_exception_ptr(exception)
                                  : std::make_exception_ptr(WithText<Exception>(exception, text));
}

/// All ranks run one build, but not at the same addresses. portable() lets no other category pass.
auto categories() noexcept {
  return std::array{&std::generic_category(), &std::system_category(), &std::iostream_category(),
                    &std::future_category()};
}

void write_code(Writer& out, const std::error_code& code) {
  const auto known = categories();
  out.write(code.value());
  out.write(static_cast<std::size_t>(std::ranges::find(known, &code.category()) - known.begin()) % known.size());
}

std::error_code read_code(Reader& in) {
  const auto value = in.read<int>();
  return {value, *categories()[in.read<std::size_t>()]};
}

/// The text that the constructor was given, before it added that of the code, and perhaps paths.
std::string without_code(const std::string& text, const std::error_code& code) {
  constexpr std::string_view added_before = "filesystem error: ";
  return text.substr(0, text.rfind(": " + code.message()))
      .substr(text.starts_with(added_before) ? added_before.size() : 0);
}

/// What an exception has beside its text.
template <class Exception>
void write_details(Writer& out, const Exception& exception) {
  if constexpr (std::is_same_v<Exception, std::regex_error>) {
    out.write(exception.code());
  } else if constexpr (requires { exception.code(); }) {
    write_code(out, exception.code());
  }
  if constexpr (requires { exception.path1(); }) {
    out.write(exception.path1());
    out.write(exception.path2());
  }
}

template <class Exception>
Exception rebuild(Reader& in, const std::string& text) {
  if constexpr (std::is_same_v<Exception, std::filesystem::filesystem_error>) {
    const std::error_code code = read_code(in);
    const auto first = in.read<std::filesystem::path>();
    const auto second = in.read<std::filesystem::path>();
    const std::string given = without_code(text, code);
    if (!second.empty()) return Exception(given, first, second, code);
    return !first.empty() ? Exception(given, first, code) : Exception(given, code);
  } else if constexpr (std::is_same_v<Exception, std::ios_base::failure>) {
    const std::error_code code = read_code(in);
    return Exception(without_code(text, code), code);
  } else if constexpr (std::is_same_v<Exception, std::system_error>) {
    const std::error_code code = read_code(in);
    return text == code.message() ? Exception(code) : Exception(code, without_code(text, code));
  } else if constexpr (std::is_same_v<Exception, std::future_error>) {
    return Exception(static_cast<std::future_errc>(read_code(in).value()));
  } else if constexpr (std::is_same_v<Exception, std::regex_error>) {
    return Exception(in.read<std::regex_constants::error_type>());
  } else if constexpr (std::is_constructible_v<Exception, const std::string&>) {
    return Exception(text);
  } else {
    return Exception();
  }
}

/// Each class comes before its bases. One that is not listed, as of a later standard, arrives as its nearest base.
template <class... Exceptions>
struct ExceptionList {
  static void write(Writer& out, const std::exception& exception) {
    std::size_t index = 0;
    (void)((write_as<Exceptions>(out, exception, index++)) || ...);
  }

  static std::exception_ptr read(Reader& in) {
    constexpr std::array readers{&read_as<Exceptions>...};
    return readers[in.read<std::size_t>()](in);
  }

  template <class Exception>
  static bool write_as(Writer& out, const std::exception& exception, std::size_t index) {
    const auto* const own = dynamic_cast<const Exception*>(&exception);
    if (own == nullptr) return false;
    out.write(index);
    const std::string_view text = exception.what();
    out.write(text.size());
    out.write_bytes(text.data(), text.size());
    write_details(out, *own);
    return true;
  }

  template <class Exception>
  static std::exception_ptr read_as(Reader& in) {
    std::string text(in.read<std::size_t>(), ' ');
    in.read_bytes(text.data(), text.size());
    return with_text(rebuild<Exception>(in, text), text);
  }
};

using StandardExceptions =
    ExceptionList<Stopped, Error,
#ifdef __cpp_lib_format
                  std::format_error,
#endif
                  std::filesystem::filesystem_error, std::ios_base::failure, std::system_error, std::regex_error,
                  std::range_error, std::overflow_error, std::underflow_error, std::runtime_error, std::future_error,
                  std::domain_error, std::invalid_argument, std::length_error, std::out_of_range, std::logic_error,
                  std::bad_array_new_length, std::bad_alloc, std::bad_any_cast, std::bad_cast, std::bad_typeid,
                  std::bad_exception, std::bad_function_call, std::bad_optional_access, std::bad_variant_access,
                  std::bad_weak_ptr, std::exception>;

}  // namespace

void write_failure(Writer& out, const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& exception) {
    StandardExceptions::write(out, exception);
  }
}

std::exception_ptr read_failure(Reader& in) { return StandardExceptions::read(in); }

}  // namespace sluice::detail
