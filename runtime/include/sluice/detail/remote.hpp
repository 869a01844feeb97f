// What the runtime needs to run a `[[sluice::remote]]` filter on another rank, with its types erased.
#ifndef SLUICE_DETAIL_REMOTE_HPP
#define SLUICE_DETAIL_REMOTE_HPP

#include <sluice/detail/filter.hpp>
#include <sluice/serialiser.hpp>

namespace sluice::detail {

/// How the elements of a stream travel. All is null for `void`.
struct Codec {
  const ElementType* type = nullptr;
  bool is_bytes = false;
  void (*write)(Writer& out, const void* element) = nullptr;
  void (*read)(Reader& in, void* slot) = nullptr;
  /// Reads an element and pushes it. Returns what the push does.
  bool (*push)(Reader& in, Outlet& outlet) = nullptr;
};

template <class T>
inline constexpr Codec codec_of{
    element_type<T>, is_bytes<T>(),
    [](Writer& out, const void* element) { out.write(*static_cast<const T*>(element)); }, read_at<T>,
    [](Reader& in, Outlet& outlet) {
      Position position = outlet.written;
      if constexpr (is_bytes<T>() && sizeof(T) >= least_lent_bytes) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): as in append(), which would take it over the stack
        read_at<T>(in, reinterpret_cast<void*>(outlet.origin + static_cast<std::uintptr_t>(position * sizeof(T))));
        __atomic_store_n(&outlet.written, position + 1, __ATOMIC_RELEASE);
        return overflow(outlet);
      } else {
        return append<T>(outlet, position, in.read<T>());
      }
    }};
template <>
inline constexpr Codec codec_of<void>{};

/// One rank's copy of the arguments of a call, which all its instances there share.
class RemoteArguments {
 public:
  RemoteArguments() = default;
  RemoteArguments(const RemoteArguments&) = delete;
  RemoteArguments& operator=(const RemoteArguments&) = delete;
  virtual ~RemoteArguments() = default;

  /// Runs the filter's body, as a Start does.
  virtual void start(Instance& instance) = 0;
};

struct RemoteFilter {
  Codec input;
  Codec output;
  void (*write_arguments)(Recipe& call, Writer& out);
  RemoteArguments* (*read_arguments)(Reader& in);
};

/// Returns the filter's number. Static initialisers call it, and so in the same order on each rank.
unsigned enrol(const RemoteFilter& filter);

template <class T>
class Received {
 public:
  explicit Received(Reader* in) {
    if constexpr (std::is_array_v<T> && !is_bytes<T>()) {
      fill_array(*in, (::new (&holder_) Holder{})->value);
    } else {
      read_at<T>(*in, &holder_);
    }
  }
  Received(const Received&) = delete;
  Received& operator=(const Received&) = delete;
  ~Received() { holder_.~Holder(); }

  T& value() noexcept { return holder_.value; }

 private:
  struct Holder {
    T value;
  };
  union {
    Holder holder_;
  };
};

template <class Call, class Handle, class Lambda>
class RemoteBody;

template <class In, class Out, class... Parameters, class Handle, class Lambda>
class RemoteBody<BasicCall<In, Out, void(Parameters...)>, Handle, Lambda> final : public RemoteArguments {
 public:
  static constexpr RemoteFilter filter() noexcept {
    return {codec_of<In>, codec_of<Out>,
            [](Recipe& call, Writer& out) {
              static_cast<BasicCall<In, Out, void(Parameters...)>&>(call).arguments().apply(
                  [&](const auto&... arguments) { (out.write(arguments), ...); });
            },
            [](Reader& in) -> RemoteArguments* { return new RemoteBody(in); }};
  }

  void start(Instance& instance) override {
    arguments_.apply(
        [&](auto&... arguments) { body_(Handle(instance), copy_argument<Parameters>(arguments.value())...); });
  }

 private:
  template <class Indices>
  struct List;
  template <std::size_t... Index>
  struct List<std::index_sequence<Index...>> : Slot<Index, Received<std::remove_cvref_t<Parameters>>>... {
    explicit List([[maybe_unused]] Reader& in)
        : Slot<Index, Received<std::remove_cvref_t<Parameters>>>{Received<std::remove_cvref_t<Parameters>>(&in)}... {}

    void apply(auto function) { function(Slot<Index, Received<std::remove_cvref_t<Parameters>>>::value...); }
  };

  explicit RemoteBody(Reader& in) : arguments_(in) {}

  List<std::index_sequence_for<Parameters...>> arguments_;
  Lambda body_;
};

template <class Call, class Handle, class Lambda>
inline constexpr RemoteFilter remote_filter = RemoteBody<Call, Handle, Lambda>::filter();
/// It is 0 while the static initialisers before its own run, so their statements stay on their rank.
template <class Call, class Handle, class Lambda>
inline const unsigned remote_number = enrol(remote_filter<Call, Handle, Lambda>);

/// What a remote filter returns.
template <class Call, class Lambda, class... Arguments>
Call remote(unsigned traits, Lambda body, Arguments&&... arguments) {
  Call call(traits, body, static_cast<Arguments&&>(arguments)...);
  call.remote = remote_number<Call, Self<typename Call::Input, typename Call::Output>, Lambda>;
  return call;
}

/// The same for the maker of a generic one, as `Made` is for others.
template <class Lambda>
struct MadeRemote {
  template <class Call, class Handle>
  static unsigned number() noexcept {
    return remote_number<Call, Handle, Lambda>;
  }

  unsigned traits;
  Lambda body;
};
template <class Lambda>
MadeRemote(unsigned, Lambda) -> MadeRemote<Lambda>;

}  // namespace sluice::detail

#endif
