#include "host.hpp"

#include <algorithm>
#include <clocale>
#include <filesystem>
#include <utility>

#include "../channel/queue.hpp"
#include "../nodes/portable_failure.hpp"
#include "../support/invariant.hpp"
#include "../support/platform.hpp"
#include "failures.hpp"

namespace sluice::detail {
namespace {

/// After this an instance runs beside those that have the turns, since they may be waiting for it.
constexpr std::chrono::milliseconds longest_wait_for_a_turn{250};

/// Gives the calling thread a locale by its name while it lives, if this machine has that.
class NamedLocale {
 public:
  explicit NamedLocale(const std::string& name) noexcept : locale_(newlocale(LC_ALL_MASK, name.c_str(), nullptr)) {
    if (locale_ != nullptr) uselocale(locale_);
  }
  NamedLocale(const NamedLocale&) = delete;
  NamedLocale& operator=(const NamedLocale&) = delete;
  ~NamedLocale() {
    uselocale(LC_GLOBAL_LOCALE);
    if (locale_ != nullptr) freelocale(locale_);
  }

 private:
  locale_t locale_;
};

}  // namespace

void SharedArguments::read(const RemoteFilter& filter, Reader& in) noexcept {
  const std::lock_guard lock(mutex_);
  try {
    arguments_.reset(filter.read_arguments(in));
  } catch (...) {
    failure_ = std::current_exception();
  }
  is_read_.notify_all();
}

RemoteArguments& SharedArguments::get() {
  std::unique_lock lock(mutex_);
  is_read_.wait(lock, [this] { return arguments_ != nullptr || failure_; });
  if (failure_) std::rethrow_exception(failure_);
  return *arguments_;
}

InstanceHost::InstanceHost(Transport& transport, Permits& turns, std::shared_ptr<SharedArguments> arguments,
                           std::unique_ptr<Message> open)
    : transport_(transport), turns_(turns), arguments_(std::move(arguments)), open_(std::move(open)) {
  instance_.outlet = this;
}

InstanceHost::Memory InstanceHost::allocate(const ElementType& type, std::size_t count) {
  const std::align_val_t alignment{type.alignment};
  return {static_cast<char*>(::operator new(type.size * count, alignment)), {alignment}};
}

template <class Code>
void InstanceHost::guard(const Code& code) noexcept {
  try {
    code();
  } catch (...) {
    thrown_ = std::current_exception();
  }
}

void InstanceHost::run() noexcept {
  const Context context{
      &instance_, nullptr, &cancellation_, &thrown_, &latch_, opening_.replica_index, opening_.replica_count};
  const ContextScope scope(context);
  const NamedLocale locale(open_->read<std::string>());
  std::error_code ignored;  // this machine may not have the folder
  std::filesystem::current_path(open_->read<std::filesystem::path>(), ignored);
  std::fesetenv(&opening_.floating_point);
  if (opening_.has_arguments) arguments_->read(filter_, *open_);
  const Header open = std::exchange(open_, nullptr)->header();
  begin_command(open);
  guard([this] { start_body(); });
  // A coroutine waits at its work block now. Any other body has called refill() itself, and is over.
  if (instance_.act != nullptr) {
    while (refill()) guard([this] { instance_.act(instance_); });
    guard([this] { command_ == Header::Kind::finish ? instance_.frame.resume() : instance_.frame.destroy(); });
  }
  arguments_.reset();
  report(/*is_over=*/true);
  [[maybe_unused]] const Header last = commands_.take()->header();
  SLUICE_ASSERT(last.kind == Header::Kind::close);
}

void InstanceHost::start_body() {
  if (filter_.output.type != nullptr) slot_ = allocate(*filter_.output.type, 1);
  origin = reinterpret_cast<std::uintptr_t>(slot_.get());
  arguments_->get().start(instance_);
}

void InstanceHost::deliver(std::unique_ptr<Message> message) {
  using Cause = Cancellation::Cause;
  const Header& header = message->header();
  if (header.kind == Header::Kind::credit) {
    credits_.give();
  } else if (header.kind == Header::Kind::interrupt) {
    std::atomic_ref(tracker_.must_stop).store(true, std::memory_order_relaxed);
    cancellation_.request(header.has_failure ? Cause::failure : Cause::consumers_stopped).request_stop();
  } else {
    // The instance rests between two commands. After another's `break` it goes on to its epilogue.
    if (cancellation_.requested() && (header.kind == Header::Kind::batch || header.kind == Header::Kind::finish))
      cancellation_.reset();
    std::atomic_ref(tracker_.must_stop).store(false, std::memory_order_relaxed);
    commands_.put(std::move(message));
  }
}

void InstanceHost::begin_command(const Header& command) {
  latch_.release();
  take_turn();
  begin_ = resumed_;
  busy_ = {};
  const std::lock_guard lock(mutex_);
  reported_actions_ = 0;
  share_ = command.share;
  patience_ = command.patience;
  due_ = begin_ + patience_;
}

/// If two batches shared a core, they would end together, and it would then wait for both to be replaced.
void InstanceHost::take_turn() {
  has_turn_ = command_ == Header::Kind::batch && (opening_.traits & (is_seen_to_wait | may_spin)) == 0;
  if (has_turn_) turns_.take(now() + longest_wait_for_a_turn);
  resumed_ = now();
}

/// Returns whether another instance goes on with the core.
bool InstanceHost::end_turn() {
  busy_ += now() - resumed_;
  return std::exchange(has_turn_, false) && turns_.give();
}

std::uint32_t InstanceHost::current_action() const noexcept {
  if (elements_ == nullptr) return 0;
  const Position address = __atomic_load_n(&tracker_.progress, __ATOMIC_RELAXED);
  return static_cast<std::uint32_t>((address - reinterpret_cast<std::uintptr_t>(elements_.get())) /
                                    filter_.input.type->size);
}

bool InstanceHost::overflow() {
  const auto destroy = [this](char* element) {
    destroy_for_good(*filter_.output.type, element);
    origin -= filter_.output.type->size;  // so the next position is the same slot
  };
  const std::unique_ptr<char, decltype(destroy)> element(slot_.get(), destroy);
  return pass_on(element.get());
}

bool InstanceHost::pass_on(const void* element) {
  if (cancellation_.requested()) return false;
  const std::lock_guard lock(mutex_);
  const std::size_t before = packet_.size();
  try {
    packet_.write(current_action());
    filter_.output.write(packet_, element);
  } catch (...) {
    packet_.truncate(before);
    throw;
  }
  ++unsent_;
  // A piece may lie in the element.
  if (packet_.has_pieces() || packet_.size() >= std::min(share_ / credits_of_a_link, largest_envelope / 2)) {
    const KeptErrno kept;
    const bool has_credit = credits_.try_take();
    const bool waits = !has_credit || packet_.has_pieces();
    if (waits) end_turn();
    if (!has_credit) transport_.hurry(), credits_.take();
    send_pushes({.kind = Header::Kind::pushes, .actions = current_action()});
    if (waits) take_turn();
  }
  return true;
}

void InstanceHost::send_overdue(Time time) noexcept {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || time < due_ || (unsent_ == 0 && current_action() == reported_actions_)) return;
  if (!packet_.has_pieces() && credits_.try_take())
    send_pushes({.kind = Header::Kind::pushes, .actions = current_action()});
}

void InstanceHost::send_pushes(Header header) noexcept {
  header.link = link_;
  header.elements = std::exchange(unsent_, 0);
  transport_.send(0, header, &packet_);
  reported_actions_ = header.actions;
  due_ = header.kind == Header::Kind::done ? never : now() + patience_;
}

void InstanceHost::report(bool is_over) noexcept {
  const bool is_relieved = end_turn();
  Header done{.kind = Header::Kind::done,
              .is_over = is_over,
              .raised_flags = std::fetestexcept(FE_ALL_EXCEPT),
              .thread = thread_number(),
              .begin = begin_,
              .busy = busy_};
  const Batch batch = std::exchange(instance_.batch, {});
  if (command_ == Header::Kind::batch) {
    const ElementType& type = *filter_.input.type;
    for (char* rest = batch.next; rest != batch.end; rest += type.size) destroy_for_good(type, rest);
    const auto begun = static_cast<std::uint32_t>(static_cast<std::size_t>(batch.next - elements_.get()) / type.size);
    done.actions = begun - (batch.interrupted ? 1 : 0);
    if (unread_ && !batch.interrupted && batch.next == batch.end) thrown_ = unread_;
    done.is_interrupted = batch.interrupted || thrown_;
    done.has_returned = batch.returned;
  }
  const std::exception_ptr failure = thrown_ ? portable(thrown_) : nullptr;
  thrown_ = unread_ = nullptr;
  const std::lock_guard lock(mutex_);
  elements_.reset();
  done.has_failure = failure != nullptr;
  if (failure) write_failure(packet_, failure);
  send_pushes(done);
  if (!is_relieved) transport_.hurry();
}

void InstanceHost::read_batch(Message& message) noexcept {
  const Codec& codec = filter_.input;
  const std::size_t count = message.header().elements;
  Memory memory{nullptr, {}};
  std::size_t read = 0;
  try {
    memory = allocate(*codec.type, count);
    if (codec.is_bytes) {
      message.read_bytes(memory.get(), count * codec.type->size);
      read = count;
    }
    for (; read < count; ++read) codec.read(message, memory.get() + (read * codec.type->size));
  } catch (...) {
    unread_ = std::current_exception();
  }
  instance_.batch = {
      .next = memory.get(), .end = memory.get() + (read * codec.type->size), .returned = true, .tracker = &tracker_};
  const std::lock_guard lock(mutex_);
  elements_ = std::move(memory);
  tracker_.progress = reinterpret_cast<std::uintptr_t>(elements_.get());
}

bool InstanceHost::refill() {
  do {
    report(/*is_over=*/false);
    const std::unique_ptr<Message> message = commands_.take();
    command_ = message->header().kind;
    if (command_ == Header::Kind::batch) read_batch(*message);
    begin_command(message->header());
  } while (command_ == Header::Kind::batch && instance_.batch.next == instance_.batch.end);
  return command_ == Header::Kind::batch;
}

bool InstanceHost::reads_on() {
  if (command_ != Header::Kind::batch) return false;
  has_left_action_ = !refill();
  return !has_left_action_;
}

bool InstanceHost::reaches_epilogue() {
  has_left_action_ = false;
  return command_ == Header::Kind::finish;
}

}  // namespace sluice::detail
