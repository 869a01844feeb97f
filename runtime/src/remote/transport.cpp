#include "transport.hpp"

// The C interface alone, so that the C++ bindings of old versions need not be linked.
#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <mutex>
#include <utility>

#include "../support/settings.hpp"
#include "../support/sync.hpp"

namespace sluice::detail {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

/// The pieces of a link have its number as their tag, plus one.
constexpr int envelope_tag = 0;

/// Going to sleep and waking takes about as long, so a wait starts by polling.
constexpr Nanoseconds eager_time = microseconds(120);
constexpr Nanoseconds shortest_pause = microseconds(20);
constexpr Nanoseconds usual_pause = milliseconds(2);
constexpr Nanoseconds idle_pause = milliseconds(5);
constexpr Nanoseconds time_until_idle = milliseconds(200);

/// A wait that has lasted so long is made longer by no more than half.
Nanoseconds pause_after(Nanoseconds waited) noexcept { return std::clamp(waited / 2, shortest_pause, usual_pause); }

bool is_complete(MPI_Request& request) noexcept {
  int flag = 0;
  MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
  return flag != 0;
}

/// An envelope on its way in or out.
struct Transfer {
  int rank = 0;
  std::vector<char> bytes;
  MPI_Request request = MPI_REQUEST_NULL;
};

void append_bytes(std::vector<char>& bytes, const void* data, std::size_t size) {
  bytes.insert(bytes.end(), static_cast<const char*>(data), static_cast<const char*>(data) + size);
}

}  // namespace

struct Transport::State {
  /// Many MPIs move a large message only within the calls of both ends. A call that takes long has most likely done so,
  /// and the next one follows at once. But it polls so for no longer than the bytes would take on a slow network.
  void await_pieces(std::span<MPI_Request> requests, std::size_t bytes) noexcept {
    constexpr Nanoseconds working_call = microseconds(3);
    Nanoseconds allowance = eager_time + Nanoseconds(2 * bytes);
    for (Time moved = now(); !requests.empty();) {
      std::unique_lock lock(mutex);
      const Time started = now();
      const bool is_done = is_complete(requests.front());
      lock.unlock();
      const Time time = now();
      if (is_done) requests = requests.subspan(1);
      if (is_done || (time - started > working_call && started - moved < eager_time && allowance > Nanoseconds())) {
        allowance -= std::min(time - std::exchange(moved, time), eager_time + (time - started));
      } else {
        time - moved < eager_time ? yield_cpu() : sleep_for(pause_after(time - moved));
      }
    }
  }

  MPI_Comm world = MPI_COMM_NULL;
  std::mutex mutex;
  std::list<Transfer> outgoing;
  std::list<Transfer> incoming;  // in the order in which they were sent

  std::atomic<Time> hurried = now();
  std::atomic<Time> last_used = now();
  std::atomic<std::uint32_t> alarms = 0;
  std::atomic<bool> is_stopped = false;
};

Transport::Transport(int& argc, char**& argv) : state_(std::make_unique<State>()) {
  int level = MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  if (level < MPI_THREAD_SERIALIZED && size_ > 1)
    abort("this MPI does not provide MPI_THREAD_SERIALIZED, which remote filters need");
  MPI_Comm_dup(MPI_COMM_WORLD, &state_->world);
  int* largest_tag = nullptr;
  int is_known = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&largest_tag), &is_known);
  most_links_ = static_cast<std::uint32_t>(*largest_tag);
}

Transport::~Transport() = default;

std::string Transport::host() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  return {name.data(), static_cast<std::size_t>(length)};
}

// Another rank may be in its static initialisers for long.
void Transport::gather_bytes(const void* own, void* all, std::size_t size) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgather(own, static_cast<int>(size), MPI_BYTE, all, static_cast<int>(size), MPI_BYTE, state_->world, &request);
  state_->await_pieces({&request, 1}, size);
}

void Transport::send(int rank, const Header& header, Packet* packet) noexcept {
  const auto parts = packet != nullptr ? packet->parts() : std::vector<std::span<const char>>(1);
  const std::span pieces = std::span(parts).subspan(1);
  std::list<Transfer> envelope(1);
  std::vector<char>& bytes = envelope.front().bytes;
  bytes.reserve(sizeof(Header) + (parts.size() * sizeof(std::size_t)) + parts[0].size());
  append_bytes(bytes, &header, sizeof(Header));
  const auto append_size = [&](std::size_t size) { append_bytes(bytes, &size, sizeof(size)); };
  append_size(pieces.size());
  for (const std::span<const char> piece : pieces) append_size(piece.size());
  append_bytes(bytes, parts[0].data(), parts[0].size());

  std::vector<MPI_Request> requests(pieces.size());
  {
    const std::lock_guard lock(state_->mutex);
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, envelope_tag, state_->world,
              &envelope.front().request);
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      MPI_Isend(pieces[i].data(), static_cast<int>(pieces[i].size()), MPI_BYTE, rank, static_cast<int>(header.link) + 1,
                state_->world, &requests[i]);
    }
    if (!is_complete(envelope.front().request)) state_->outgoing.splice(state_->outgoing.end(), envelope);
  }
  const Time time = now();
  // MPI may send a large envelope only once the other end has answered, and this one has polled.
  if (time - state_->last_used.exchange(time) > time_until_idle || parts[0].size() > largest_envelope / 4) hurry();
  state_->await_pieces(requests, packet != nullptr ? packet->size() : 0);
  if (packet != nullptr) packet->truncate(0);
}

void Transport::receive_piece(int rank, std::uint32_t link, char* data, std::size_t size) noexcept {
  MPI_Request request = MPI_REQUEST_NULL;
  {
    const std::lock_guard lock(state_->mutex);
    MPI_Irecv(data, static_cast<int>(size), MPI_BYTE, rank, static_cast<int>(link) + 1, state_->world, &request);
  }
  state_->await_pieces({&request, 1}, size);
}

std::vector<std::unique_ptr<Message>> Transport::poll() {
  const std::lock_guard lock(state_->mutex);
  // A probe that finds nothing lets MPI take in what has come, which only the next one sees.
  bool has_begun_some = false;
  for (int misses = 0; misses < 2;) {
    int has_come = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, envelope_tag, state_->world, &has_come, &message, &status);
    misses = has_come != 0 ? 0 : misses + 1;
    if (has_come == 0) continue;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Transfer& transfer = state_->incoming.emplace_back();
    transfer.rank = status.MPI_SOURCE;
    transfer.bytes.resize(static_cast<std::size_t>(size));
    MPI_Imrecv(transfer.bytes.data(), size, MPI_BYTE, &message, &transfer.request);
    has_begun_some = true;
  }
  state_->outgoing.remove_if([](Transfer& transfer) { return is_complete(transfer.request); });

  std::vector<std::unique_ptr<Message>> arrived;
  std::vector<int> held_up;
  state_->incoming.remove_if([&](Transfer& transfer) {
    if (std::ranges::find(held_up, transfer.rank) != held_up.end()) return false;
    if (!is_complete(transfer.request)) return held_up.push_back(transfer.rank), false;
    arrived.push_back(std::make_unique<Message>(*this, transfer.rank, std::move(transfer.bytes)));
    return true;
  });
  if (has_begun_some && !held_up.empty()) state_->hurried = now();
  return arrived;
}

void Transport::serve(const std::function<void(std::unique_ptr<Message>)>& deliver, const std::function<void()>& tick) {
  while (true) {
    const std::uint32_t alarms = state_->alarms;
    std::vector<std::unique_ptr<Message>> arrived = poll();
    for (std::unique_ptr<Message>& message : arrived) deliver(std::move(message));
    if (state_->is_stopped) return;
    tick();
    const Time time = now();
    if (!arrived.empty()) state_->last_used = time;
    const Time hurried = state_->hurried;
    const bool is_idle = time - std::max(hurried, state_->last_used.load()) > time_until_idle;
    if (time - hurried < eager_time) {
      yield_cpu();
    } else {
      futex_wait(state_->alarms, alarms, time + (is_idle ? idle_pause : pause_after(time - hurried)));
    }
  }
}

void Transport::hurry() noexcept {
  const Time time = now();
  if (time - state_->hurried.exchange(time) < eager_time) return;  // it is awake, or will be soon
  ++state_->alarms;
  futex_wake(&state_->alarms);
}

void Transport::stop() noexcept {
  state_->is_stopped = true;
  ++state_->alarms;
  futex_wake(&state_->alarms);
}

void Transport::finalise() noexcept {
  state_->mutex.lock();
  for (Transfer& transfer : state_->outgoing) MPI_Request_free(&transfer.request);
  MPI_Comm_free(&state_->world);
  MPI_Finalize();
}

void Transport::abort(const std::string& reason) noexcept {
  complain(reason);
  (void)std::fflush(stdout);
  state_->mutex.lock();
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

Message::Message(Transport& transport, int rank, std::vector<char> envelope)
    : transport_(transport), rank_(rank), buffer_(std::move(envelope)) {
  next_ = buffer_.data();
  end_ = next_ + buffer_.size();
  read_bytes(&header_, sizeof(header_));
  const auto count = read<std::size_t>();
  for (std::size_t i = 0; i < count; ++i) size_ += pieces_.emplace_back(read<std::size_t>());
  std::ranges::reverse(pieces_);
  size_ += static_cast<std::size_t>(end_ - next_);
}

Message::~Message() {
  while (!pieces_.empty()) buffer_piece();
}

void Message::buffer_piece() {
  buffer_.resize(pieces_.back());
  pieces_.pop_back();
  transport_.receive_piece(rank_, header_.link, buffer_.data(), buffer_.size());
  next_ = buffer_.data();
  end_ = next_ + buffer_.size();
}

void Message::read_more(char* data, std::size_t size) {
  while (size > 0) {
    std::size_t length = std::min(size, static_cast<std::size_t>(end_ - next_));
    if (length > 0) {
      std::memcpy(data, std::exchange(next_, next_ + length), length);
    } else if (pieces_.empty()) {
      throw Error("a sluice::Serialiser has not read what it wrote");
    } else if (pieces_.back() <= size) {
      length = pieces_.back();
      pieces_.pop_back();
      transport_.receive_piece(rank_, header_.link, data, length);
    } else {
      buffer_piece();
    }
    data += length;
    size -= length;
  }
}

}  // namespace sluice::detail
