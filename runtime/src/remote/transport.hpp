// Messages between ranks. transport.cpp is the only file that calls MPI.
//
// MPI's own waits spin, so all calls here are ones that return at once, and threads sleep between them. One thread of
// each rank polls for envelopes: every 2 ms, and more often for a while after hurry(). Whoever sends or reads
// pieces polls for those itself. A mutex keeps the calls apart, as MPI_THREAD_SERIALIZED demands.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "packet.hpp"
#include "protocol.hpp"

namespace sluice::detail {

class Transport;

/// An envelope that has arrived. Its pieces are fetched as they are read, and dropped if they are not.
class Message final : public Reader {
 public:
  Message(Transport& transport, int rank, std::vector<char> envelope);
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;
  ~Message();

  const Header& header() const noexcept { return header_; }
  int rank() const noexcept { return rank_; }
  /// With its pieces.
  std::size_t size() const noexcept { return size_; }

 private:
  void read_more(char* data, std::size_t size) override;
  void buffer_piece();

  Transport& transport_;
  int rank_;
  Header header_;
  std::vector<char> buffer_;
  std::size_t size_ = 0;
  std::vector<std::size_t> pieces_;  // the sizes of those to come, last to first
};

class Transport {
 public:
  /// Initialises MPI. Ends the job if that cannot be called from several threads.
  Transport(int& argc, char**& argv);
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  ~Transport();

  int rank() const noexcept { return rank_; }
  int size() const noexcept { return size_; }
  /// Links to one rank have numbers below this.
  std::uint32_t most_links() const noexcept { return most_links_; }
  static std::string host();

  /// Before any message: all ranks give a plain value, and get those of all.
  template <class T>
  std::vector<T> gather(const T& own) {
    std::vector<T> all(static_cast<std::size_t>(size_));
    gather_bytes(&own, all.data(), sizeof(T));
    return all;
  }

  /// Empties the packet. If that has pieces, it waits until they have been read.
  void send(int rank, const Header& header, Packet* packet = nullptr) noexcept;

  /// Polls on the calling thread until stop(). Calls `tick` between two polls.
  void serve(const std::function<void(std::unique_ptr<Message>)>& deliver, const std::function<void()>& tick);
  void stop() noexcept;
  /// Says that a message is due, and that a core is idle until it comes.
  void hurry() noexcept;

  /// After serve(). Threads that still send or read then wait for ever.
  void finalise() noexcept;
  [[noreturn]] void abort(const std::string& reason) noexcept;

 private:
  friend class Message;
  struct State;

  void gather_bytes(const void* own, void* all, std::size_t size);
  void receive_piece(int rank, std::uint32_t link, char* data, std::size_t size) noexcept;
  std::vector<std::unique_ptr<Message>> poll();

  std::unique_ptr<State> state_;
  int rank_ = 0;
  int size_ = 1;
  std::uint32_t most_links_ = 0;
};

}  // namespace sluice::detail
