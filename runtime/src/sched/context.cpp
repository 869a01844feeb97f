#include "context.hpp"

#include <sluice/stop_token.hpp>

#include <algorithm>
#include <new>
#include <optional>
#include <system_error>

#include "runtime.hpp"

namespace sluice::detail {

namespace {

/// How many cancellations are in force. While there is none, a deep recursion of tasks need not walk its chain.
long request_count = 0;
std::atomic_ref<long> requests() noexcept { return std::atomic_ref(request_count); }

}  // namespace

struct Cancellation::Source {
  struct Forward {
    std::stop_source target;
    const Cancellation* owner;
    void operator()() const noexcept {
      if (owner->requested()) std::stop_source(target).request_stop();
    }
  };

  std::stop_source source;
  std::optional<std::stop_callback<Forward>> from_outer;
};

Cancellation::~Cancellation() {
  if (cause_.load(std::memory_order_relaxed) != Cause::none) --requests();
  delete source_.load(std::memory_order_acquire);
}

bool Cancellation::has_cause(Cause least) const noexcept {
  if (requests().load(std::memory_order_acquire) == 0) return false;
  for (const Cancellation* level = this; level != nullptr; level = level->outer_) {
    if (level->cause_.load(std::memory_order_acquire) >= least) return true;
    least = std::max(least, level->inherited_);
  }
  return false;
}

// token() stores the source and then reads the flag; request() does the reverse. All four are sequentially
// consistent, so at least one of them stops the source.
std::stop_token Cancellation::token() {
  Source* source = source_.load();
  if (source == nullptr) {
    auto fresh = std::make_unique<Source>();
    if (outer_ != nullptr) fresh->from_outer.emplace(outer_->token(), Source::Forward{fresh->source, this});
    if (source_.compare_exchange_strong(source, fresh.get())) source = fresh.release();
  }
  if (cause_.load() != Cause::none) source->source.request_stop();
  return source->source.get_token();
}

std::stop_source Cancellation::request(Cause cause) noexcept {
  if (cause_.exchange(cause) == Cause::none) ++requests();
  // The monitor passes a failure on to the statements in the filter's body.
  if (Runtime* const runtime = cause == Cause::failure ? the_runtime.load() : nullptr) runtime->heartbeat.touch();
  const Source* const source = source_.load();
  return source != nullptr ? source->source : std::stop_source(std::nostopstate);
}

void Cancellation::reset() noexcept {
  if (cause_.exchange(Cause::none) != Cause::none) --requests();
  delete source_.exchange(nullptr);
}

const long& cancellation_count() noexcept { return request_count; }

void throw_error(const char* message, int error_number) {
  throw Error(error_number == 0 ? message : message + (": " + std::generic_category().message(error_number)));
}

void record_failure() noexcept { *current_context->failure = std::current_exception(); }

Instance& enclosing_instance(const void* definition) {
  for (const Context* context = current_context; context != nullptr; context = context->outer) {
    if (context->instance->definition == definition) return *context->instance;
  }
  throw Error("a lambda ran 'push' outside the filter that it belongs to");
}

namespace {

// Compilers do not pass a frame's alignment, but its size is a multiple of it.
std::size_t frame_alignment(std::size_t size) noexcept {
  constexpr std::size_t page = 4096;
  return std::clamp(size & (~size + 1), alignof(std::max_align_t), page);
}

/// A frame holds its filter's counters and sums, so it shares no cache line with anything else.
std::size_t frame_margin(std::size_t size) noexcept { return std::max(frame_alignment(size), cache_line); }

}  // namespace

void* allocate_frame(std::size_t size) {
  const std::size_t margin = frame_margin(size);
  return static_cast<char*>(::operator new(size + (2 * margin), std::align_val_t{frame_alignment(size)})) + margin;
}

void free_frame(void* frame, std::size_t size) noexcept {
  ::operator delete(static_cast<char*>(frame) - frame_margin(size), std::align_val_t{frame_alignment(size)});
}

}  // namespace sluice::detail

namespace sluice {

using detail::current_context;

int replica_index() noexcept { return current_context != nullptr ? current_context->replica_index : 0; }

int replica_count() noexcept { return current_context != nullptr ? current_context->replica_count : 1; }

bool cancelled() noexcept {
  return current_context != nullptr && current_context->cancellation != nullptr &&
         current_context->cancellation->requested();
}

std::stop_token stop_token() {
  if (current_context == nullptr || current_context->cancellation == nullptr) return {};
  return current_context->cancellation->token();
}

}  // namespace sluice
