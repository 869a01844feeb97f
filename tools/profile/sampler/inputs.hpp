// The random inputs of `sluice profile`. Nothing is freed, since each sample is a process.
#pragma once

#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace sluice_probe {

// In sampler.cpp.
void describe(const char* text);
[[noreturn]] void refuse(const char* name, const char* reason);
void start_counting();
[[noreturn]] void stop_counting();

struct Uniform {
  long double low;  // which holds every 64-bit integer
  long double high;
};
struct Normal {
  double mean;
  double deviation;
};
template <class... Values>
struct Choice {
  std::tuple<Values...> values;
};
template <class Length, class Element>
struct Array {
  Length length;
  Element element;
};

inline Uniform uniform(long double low, long double high) { return {low, high}; }
inline Normal normal(double mean, double deviation) { return {mean, deviation}; }
template <class First, class... Others>
Choice<First, Others...> choice(First first, Others... others) {
  return {{first, others...}};
}
template <class Length, class Element>
Array<Length, Element> array(Length length, Element element) {
  return {length, element};
}

class Sample {
 public:
  // NOLINTNEXTLINE(cert-msc32-c, cert-msc51-cpp): it seeds `rng`
  Sample(unsigned long long seed, unsigned long long number) {
    std::seed_seq words{seed, seed >> 32U, number, number >> 32U};
    rng.seed(words);
    std::srand(static_cast<unsigned>(rng()));
  }

  /// For a parameter.
  template <class Parameter, class Spec>
  std::remove_cvref_t<Parameter>& make(const char* name, Spec&& spec) {
    using T = std::remove_cvref_t<Parameter>;
    begin(name);
    if constexpr (!std::is_move_constructible_v<T> && std::is_convertible_v<Spec, T&>) {  // such as a stream
      show(spec);
      return static_cast<T&>(spec);
    } else if constexpr (std::is_array_v<T>) {
      auto& values = *new T[1]{};
      return fill(values, spec), values;
    } else {
      return *new T(draw<T>(static_cast<Spec&&>(spec)));
    }
  }

  /// For a global.
  template <class T, class Spec>
  void set(const char* name, T& target, Spec&& spec) {
    begin(name);
    fill(target, static_cast<Spec&&>(spec));
  }

  void begin(const char* name) {
    if (name_ != nullptr) describe(", ");
    describe(name_ = name);
    describe(" = ");
  }

  /// It is left out of the input's description.
  template <class T, class Spec>
  T draw_unseen(const Spec& spec) {
    const bool was_shown = std::exchange(is_shown_, false);
    const T value = draw<T>(spec);
    is_shown_ = was_shown;
    return value;
  }

  /// A negative `room` is no limit.
  void check_length(long long length, long long room) const {
    if (length < 0 || length > longest_array) refuse(name_, "the length of an array is negative, or over a billion");
    if (room >= 0 && length > room) refuse(name_, "the array has fewer elements than that");
  }

  std::mt19937_64 rng;

 private:
  static constexpr std::size_t most_shown = 64;
  static constexpr long long longest_array = 1'000'000'000;

  void say(const char* text) const {
    if (is_shown_) describe(text);
  }

  template <class T>
  void show(const T& value) const {
    if (!is_shown_) return;
    if constexpr (std::is_enum_v<T>) {
      show(static_cast<long long>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      char digits[48];
      (void)__builtin_snprintf(digits, sizeof digits, "%.*Lg", std::numeric_limits<T>::max_digits10, 1.0L * value);
      say(digits);
    } else if constexpr (std::is_integral_v<T>) {
      say(std::to_string(+value).c_str());
    } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
      if (value == nullptr) return say("nullptr");
      if constexpr (std::is_convertible_v<T, const char*> && std::is_pointer_v<T>) return show(std::string_view(value));
      say("(a pointer)");
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      say(('"' + std::string(std::string_view(value)) + '"').c_str());
    } else if constexpr (requires { value.size(), value.begin() != value.end(); }) {
      std::size_t count = 0;
      for (auto each = value.begin(); each != value.end() && count < most_shown; ++each)
        say(count++ == 0 ? "{" : ", "), show(*each);
      if (count == 0) say("{");
      say(count < value.size() ? ", ...}" : "}");
    } else {
      say("(an object)");
    }
  }

  template <class T>
  T shown(T value) const {
    return show(value), value;
  }

  template <class T, class Spec>
  void fill(T& target, Spec&& spec) {
    if constexpr (std::is_array_v<T>) {
      fill_fixed(target, std::extent_v<T>, spec);
    } else {
      target = draw<T>(static_cast<Spec&&>(spec));
    }
  }

  template <class T, class Spec>
  T draw(Spec&& spec) {
    if constexpr (requires { draw_from(static_cast<T*>(nullptr), spec); }) {
      return draw_from(static_cast<T*>(nullptr), spec);
    } else if constexpr (std::is_invocable_r_v<T, Spec&, std::mt19937_64&>) {
      return shown<T>(spec(rng));
    } else if constexpr (std::is_invocable_r_v<T, Spec&, std::mt19937&>) {
      std::mt19937 narrow(static_cast<std::mt19937::result_type>(rng()));
      return shown<T>(spec(narrow));
    } else if constexpr (std::is_invocable_r_v<T, Spec&>) {
      return shown<T>(spec());
    } else {
      static_assert(std::is_convertible_v<Spec, T>, "this does not give a value of the input's type");
      return shown<T>(static_cast<Spec&&>(spec));
    }
  }

  template <class T>
  T draw_from(T* /*type*/, const Uniform& spec) {
    static_assert(std::is_arithmetic_v<T>, "'uniform' gives one number; for several, use array(LENGTH, uniform(...))");
    if (!(spec.low <= spec.high)) refuse(name_, "the first bound of 'uniform' is above the second");
    if (!holds<T>(spec.low) || !holds<T>(spec.high)) refuse(name_, "a bound of 'uniform' does not fit the type");
    if constexpr (std::is_floating_point_v<T>) {
      return shown(static_cast<T>(std::uniform_real_distribution<long double>(spec.low, spec.high)(rng)));
    } else {
      if (std::trunc(spec.low) != spec.low || std::trunc(spec.high) != spec.high)
        refuse(name_, "it is an integer, so the bounds of 'uniform' must be whole");
      using Wide = std::conditional_t<std::is_signed_v<T>, long long, unsigned long long>;
      std::uniform_int_distribution<Wide> numbers(static_cast<Wide>(spec.low), static_cast<Wide>(spec.high));
      return shown(static_cast<T>(numbers(rng)));
    }
  }

  template <class T>
  T draw_from(T* /*type*/, const Normal& spec) {
    static_assert(std::is_arithmetic_v<T>, "'normal' gives one number; for several, use array(LENGTH, normal(...))");
    if (!(spec.deviation >= 0)) refuse(name_, "the deviation of 'normal' is negative");
    long double value = spec.mean + (spec.deviation * std::normal_distribution<double>()(rng));
    if constexpr (std::is_integral_v<T>) value = std::round(value);
    if (holds<T>(value)) return shown(static_cast<T>(value));
    return shown(value < 0 ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max());
  }

  template <class T>
  static bool holds(long double value) {
    return value >= std::numeric_limits<T>::lowest() && value <= std::numeric_limits<T>::max();
  }

  template <class T, class... Values>
  T draw_from(T* /*type*/, const Choice<Values...>& spec) {
    return draw_chosen<T, 0>(spec.values, std::uniform_int_distribution<std::size_t>(0, sizeof...(Values) - 1)(rng));
  }

  template <class T, std::size_t Index, class Values>
  T draw_chosen(const Values& values, std::size_t chosen) {
    if constexpr (Index + 1 < std::tuple_size_v<Values>) {
      if (chosen != Index) return draw_chosen<T, Index + 1>(values, chosen);
    }
    return draw<T>(std::get<Index>(values));
  }

  template <class T, class Length, class Element>
  T draw_from(T* /*type*/, const Array<Length, Element>& spec) {
    if constexpr (std::is_pointer_v<T>) {
      return draw_elements<std::remove_cv_t<std::remove_pointer_t<T>>>(length_of(spec), spec);
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      T values{};
      return fill_fixed(values.data(), values.size(), spec), values;
    } else if constexpr (!requires { typename T::value_type; }) {
      static_assert(sizeof(T) == 0, "'array' needs a container, a span, an array or a pointer");
    } else {
      const std::size_t length = length_of(spec);
      auto* const values = draw_elements<typename T::value_type>(length, spec);
      return T(values, values + length);
    }
  }

  template <class Spec>
  std::size_t length_of(const Spec& spec, long long room = -1) {
    const auto length = draw_unseen<long long>(spec.length);
    check_length(length, room);
    return static_cast<std::size_t>(length);
  }

  /// One more follows them, which ends a C string.
  template <class T, class Spec>
  T* draw_elements(std::size_t length, const Spec& spec) {
    T* const values = new T[length + 1]{};
    fill_elements(values, length, spec);
    return values;
  }

  template <class T, class Spec>
  void fill_fixed(T* values, std::size_t room, const Spec& spec) {
    static_assert(requires { spec.element; }, "an array needs array(LENGTH, ...)");
    fill_elements(values, length_of(spec, static_cast<long long>(room)), spec);
  }

  template <class T, class Spec>
  void fill_elements(T* values, std::size_t length, const Spec& spec) {
    const bool was_shown = is_shown_;
    say("{");
    for (std::size_t i = 0; i < length; ++i) {
      is_shown_ = was_shown && i < most_shown;
      if (i > 0) say(", ");
      fill(values[i], spec.element);
    }
    is_shown_ = was_shown;
    say(length > most_shown ? ", ...}" : "}");
  }

  const char* name_ = nullptr;
  bool is_shown_ = true;
};

/// Keeps the C++ compiler from dropping a computation, and with it a crash.
template <class T>
void keep(const T& value) {
  __asm__ volatile("" : : "r"(__builtin_addressof(value)) : "memory");
}

}  // namespace sluice_probe
