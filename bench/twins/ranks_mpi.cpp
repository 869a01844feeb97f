// The workloads of ranks.xcpp for two ranks, in plain MPI: ranks_mpi work COUNT ROUNDS CHUNK, or bytes COUNT
// WRITES_EACH.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>
#include <string>
#include <vector>

#include "../ranks.hpp"

namespace {

using bench::Word;

/// The master works too, and keeps two chunks with the worker so that it never waits.
Word run_master(Word count, Word rounds, Word chunk) {
  std::vector<Word> values(count);
  std::iota(values.begin(), values.end(), 0);
  std::deque<MPI_Request> awaited;
  for (Word next = 0; next < count || !awaited.empty();) {
    for (; awaited.size() < 2 && next < count; next += chunk) {
      const auto length = static_cast<int>(std::min(chunk, count - next));
      MPI_Send(&values[next], length, MPI_UINT64_T, 1, 0, MPI_COMM_WORLD);
      MPI_Irecv(&values[next], length, MPI_UINT64_T, 1, 0, MPI_COMM_WORLD, &awaited.emplace_back());
    }
    for (const Word end = std::min(count, next + 1 + (chunk / 4)); next < end; ++next)
      values[next] = bench::churn(values[next], rounds);
    int is_done = 0;
    MPI_Test(&awaited.front(), &is_done, MPI_STATUS_IGNORE);
    if (is_done != 0) awaited.pop_front();
  }
  MPI_Send(nullptr, 0, MPI_UINT64_T, 1, 0, MPI_COMM_WORLD);
  return std::accumulate(values.begin(), values.end(), Word{0}, bench::absorb);
}

void run_worker(Word rounds, Word chunk) {
  std::vector<Word> values(chunk);
  for (int length = 1; length > 0;) {
    MPI_Status status;
    MPI_Recv(values.data(), static_cast<int>(chunk), MPI_UINT64_T, 0, 0, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_UINT64_T, &length);
    std::for_each_n(values.begin(), length, [&](Word& x) { x = bench::churn(x, rounds); });
    if (length > 0) MPI_Send(values.data(), length, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD);
  }
}

/// Several messages are on their way at once. Bandwidth is usually measured with one buffer at each end, which stays
/// in the caches. A stream has to write each element anew.
Word stream_bytes(int rank, Word count, bool writes_each) {
  std::array<MPI_Request, 8> window{};
  window.fill(MPI_REQUEST_NULL);
  std::vector<std::string> buffers(writes_each ? window.size() : 1, std::string(bench::large_element, 1));
  for (Word sent = 0; sent < count; ++sent) {
    MPI_Request& request = window[sent % window.size()];
    std::string& bytes = buffers[sent % buffers.size()];
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (writes_each && rank == 0) bytes.assign(bytes.size(), static_cast<char>(sent));
    rank == 0 ? MPI_Isend(bytes.data(), bench::large_element, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request)
              : MPI_Irecv(bytes.data(), bench::large_element, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
  }
  MPI_Waitall(window.size(), window.data(), MPI_STATUSES_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool works = std::string(argv[1]) == "work";
  const auto number = [&](int index) { return std::stoul(argv[index]); };
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0)
    bench::print_timed([&] {
      return works ? run_master(number(2), number(3), number(4)) : stream_bytes(0, number(2), number(3) != 0);
    });
  if (rank == 1) works ? run_worker(number(3), number(4)) : (void)stream_bytes(1, number(2), number(3) != 0);
  MPI_Finalize();
  return 0;
}
