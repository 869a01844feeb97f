// Writes and reads the types that a remote filter may use. All ranks run one build, so a value whose bytes are all that
// there is to it goes as those. The compiler has refused what this file cannot do (frontend/sema/remote_filters.cpp).
//
// As in weight.hpp, the standard types are known by their members.
#ifndef SLUICE_DETAIL_WIRE_HPP
#define SLUICE_DETAIL_WIRE_HPP

#include <sluice/detail/weight.hpp>
#include <sluice/detail/writer.hpp>

#include <bit>
#include <new>
#include <vector>

namespace sluice::detail {

// Generated code defines these two for each other aggregate, and knows it as members_of() does.
template <class T>
void write_record() = delete;
template <class T>
void read_record() = delete;

template <class T>
concept HasSerialiser = requires { sizeof(Serialiser<T>); };
template <class T>
concept IsRecord = std::is_class_v<T> && requires(Reader& in) { read_record<T>(Sized<sizeof(T)>(), in); };

template <class T>
constexpr bool is_bytes() noexcept;

/// The arguments of a standard wrapper, such as `optional<Handle>`, may have serialisers of their own.
template <class T>
inline constexpr bool holds_bytes = true;
template <template <class...> class Whole, class... Parts>
  requires(is_standard<Whole<Parts...>>())
inline constexpr bool holds_bytes<Whole<Parts...>> = (is_bytes<Parts>() && ...);
template <template <class, std::size_t> class Array, class Value, std::size_t Count>
  requires(is_standard<Array<Value, Count>>())
inline constexpr bool holds_bytes<Array<Value, Count>> = is_bytes<Value>();

template <class T>
constexpr bool is_bytes() noexcept {
  using Value = std::remove_cv_t<std::remove_all_extents_t<T>>;
  if constexpr (HasSerialiser<Value> || !std::is_trivially_copyable_v<Value>) {
    return false;
  } else if constexpr (is_standard<Value>()) {
    return std::is_empty_v<Value> || holds_bytes<Value>;
  } else {
    return !IsRecord<Value>;
  }
}

/// Constructs a value in place, since it may be too large for the stack.
template <class T>
void read_at(Reader& in, void* place) {
  if constexpr (is_bytes<T>()) {
    in.read_bytes(place, sizeof(T));
  } else {
    ::new (place) T(in.read<T>());
  }
}

template <class Array>
void fill_array(Reader& in, Array& array) {
  if constexpr (is_bytes<Array>()) {
    in.read_bytes(__builtin_addressof(array), sizeof(Array));
  } else if constexpr (std::is_array_v<Array>) {
    for (auto& part : array) fill_array(in, part);
  } else {
    array = in.read<Array>();
  }
}

/// A linked list nests as deeply as it is long.
template <class Code>
void descend(Code code) {
  descend([](void* own) { (*static_cast<Code*>(own))(); }, &code);
}

/// It follows what a serialiser of the program's own has written, to show at once if that is read wrongly.
inline constexpr unsigned end_of_own_bytes = 0x5e71a115;

/// How to write and read a standard type.
template <class T>
struct Wire {
  static_assert(sizeof(T) == 0, "no remote filter of this file sends this type, so it needs a sluice::Serialiser");
};

template <class T>
concept Container = requires(T container) {
  container.get_allocator();
  container.begin();
};
template <class T>
concept HashTable = Container<T> && requires(T table) { table.bucket_count(); };

template <class T>
void insert_next(Reader& in, T& container) {
  const auto insert = [&](auto&&... parts) {
    if constexpr (HashTable<T>) {
      container.emplace(std::move(parts)...);
    } else if constexpr (requires { typename T::key_type; }) {
      container.emplace_hint(container.end(), std::move(parts)...);
    } else {
      container.push_back(std::move(parts)...);
    }
  };
  if constexpr (requires { typename T::mapped_type; }) {
    auto key = in.read<typename T::key_type>();
    insert(key, in.read<typename T::mapped_type>());
  } else {
    insert(in.read<typename T::value_type>());
  }
}

template <class T>
void write_next(Writer& out, const typename T::value_type& entry) {
  if constexpr (requires { typename T::mapped_type; }) {
    out.write(entry.first);
    out.write(entry.second);
  } else {
    out.write(entry);
  }
}

template <Container T>
struct Wire<T> {
  using Value = typename T::value_type;
  static constexpr bool is_block = is_bytes<Value>() && requires(T buffer) { buffer.data(); };

  static void write(Writer& out, const T& container) {
    if constexpr (is_block) {
      out.write(container.size());
      out.write_bytes(container.data(), container.size() * sizeof(Value));
    } else {
      out.write(static_cast<std::size_t>(std::distance(container.begin(), container.end())));
      for (const Value& value : container) write_next<T>(out, value);
    }
  }

  static T read(Reader& in) {
    const auto size = in.read<std::size_t>();
    T container;
    if constexpr (is_block && std::is_default_constructible_v<Value>) {
      container.resize(size);
      in.read_bytes(container.data(), size * sizeof(Value));
    } else if constexpr (requires { container.before_begin(); }) {
      auto last = container.before_begin();
      for (std::size_t i = 0; i < size; ++i) last = container.insert_after(last, in.read<Value>());
    } else {
      if constexpr (requires { container.reserve(size); }) container.reserve(size);
      for (std::size_t i = 0; i < size; ++i) insert_next(in, container);
    }
    return container;
  }
};

/// A loop over the copy should meet the entries in the same order. A table puts a new entry before those of its bucket,
/// and a new bucket before all others. So they go last to first, into as many buckets.
template <HashTable T>
struct Wire<T> {
  static void write(Writer& out, const T& table) {
    std::vector<const typename T::value_type*> entries;
    entries.reserve(table.size());
    for (const auto& entry : table) entries.push_back(&entry);
    out.write(table.max_load_factor());
    out.write(table.bucket_count());
    out.write(table.size());
    for (; !entries.empty(); entries.pop_back()) write_next<T>(out, *entries.back());
  }

  static T read(Reader& in) {
    T table;
    table.max_load_factor(in.read<float>());
    if (const auto buckets = in.read<std::size_t>(); buckets != table.bucket_count()) table.rehash(buckets);
    for (auto size = in.read<std::size_t>(); size > 0; --size) insert_next(in, table);
    return table;
  }
};

/// Stacks and queues, which show their container only to a derived class.
template <class T>
  requires requires { typename T::container_type; }
struct Wire<T> : T {
  static void write(Writer& out, const T& adaptor) { out.write(adaptor.*&Wire::c); }
  static T read(Reader& in) {
    T adaptor;
    adaptor.*& Wire::c = in.read<typename T::container_type>();
    return adaptor;
  }
};

template <class T>
  requires requires(const T& path) { path.native(); }
struct Wire<T> {
  static void write(Writer& out, const T& path) { out.write(path.native()); }
  static T read(Reader& in) { return T(in.read<typename T::string_type>()); }
};

template <class T>
  requires requires(T optional) { optional.has_value(); }
struct Wire<T> {
  static void write(Writer& out, const T& optional) {
    out.write(optional.has_value());
    if (optional.has_value()) out.write(*optional);
  }
  static T read(Reader& in) { return in.read<bool>() ? T(std::in_place, in.read<typename T::value_type>()) : T(); }
};

template <class T>
  requires requires(T pointer) { pointer.get_deleter(); }
struct Wire<T> {
  using Value = typename T::element_type;

  static void write(Writer& out, const T& pointer) {
    out.write(pointer != nullptr);
    if (pointer != nullptr) descend([&] { out.write(*pointer); });
  }
  static T read(Reader& in) {
    if (!in.read<bool>()) return T();
    if constexpr (is_bytes<Value>() && std::is_default_constructible_v<Value>) {
      auto* const value = new std::remove_cv_t<Value>;
      T pointer(value);
      in.read_bytes(value, sizeof(Value));
      return pointer;
    } else {
      T pointer;
      descend([&] { pointer.reset(new Value(in.read<Value>())); });
      return pointer;
    }
  }
};

/// Pairs, tuples and arrays.
template <class T>
  requires requires { std::tuple_size<T>::value; }
struct Wire<T> {
  static constexpr bool is_array = requires(T array) { array.data(); };

  static void write(Writer& out, const T& whole) {
    if constexpr (is_array) {
      for (const auto& part : whole) out.write(part);
    } else {
      [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        (out.write(get<Index>(whole)), ...);
      }(std::make_index_sequence<std::tuple_size_v<T>>());
    }
  }

  static T read(Reader& in) {
    if constexpr (is_array && std::is_default_constructible_v<T>) {
      T array;
      for (auto& part : array) fill_array(in, part);
      return array;
    } else {
      return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        return T{in.read<std::tuple_element_t<Index, T>>()...};  // braces keep the order
      }(std::make_index_sequence<std::tuple_size_v<T>>());
    }
  }
};

template <template <class...> class Variant, class... Parts>
  requires requires { &Variant<Parts...>::valueless_by_exception; }
struct Wire<Variant<Parts...>> {
  using T = Variant<Parts...>;

  static void write(Writer& out, const T& variant) {
    require(!variant.valueless_by_exception(), "a variant that holds no value cannot be sent");
    out.write(variant.index());
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      ((variant.index() == Index ? out.write(*get_if<Index>(&variant)) : void()), ...);
    }(std::index_sequence_for<Parts...>());
  }

  static T read(Reader& in) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      constexpr T (*readers[])(Reader&) = {read_alternative<Index, Parts>...};
      return readers[in.read<std::size_t>()](in);
    }(std::index_sequence_for<Parts...>());
  }

  template <std::size_t Index, class Part>
  static T read_alternative(Reader& in) {
    return T(std::in_place_index<Index>, in.read<Part>());
  }
};

template <class T>
void write_value(Writer& out, const T& value) {
  if constexpr (HasSerialiser<T>) {
    ++out.own_serialisers_;
    Serialiser<T>::write(out, value);
    --out.own_serialisers_;
    out.write(end_of_own_bytes);
  } else if constexpr (is_bytes<T>()) {
    out.write_bytes(__builtin_addressof(value), sizeof(T));
  } else if constexpr (std::is_array_v<T>) {
    for (const auto& part : value) out.write(part);
  } else if constexpr (!is_standard<T>() && IsRecord<T>) {
    write_record<T>(Sized<sizeof(T)>(), out, value);
  } else {
    Wire<T>::write(out, value);
  }
}

template <class T>
T read_value(Reader& in) {
  if constexpr (HasSerialiser<T>) {
    T value = Serialiser<T>::read(in);
    require(in.read<unsigned>() == end_of_own_bytes, "a sluice::Serialiser has not read what it wrote");
    return value;
  } else if constexpr (is_bytes<T>()) {
    struct {
      unsigned char bytes[sizeof(T)];
    } copy;  // NOLINT(cppcoreguidelines-pro-type-member-init): the next line fills it
    in.read_bytes(&copy, sizeof(T));
    return std::bit_cast<T>(copy);
  } else if constexpr (!is_standard<T>() && IsRecord<T>) {
    return read_record<T>(Sized<sizeof(T)>(), in);
  } else {
    return Wire<T>::read(in);
  }
}

}  // namespace sluice::detail

#endif
