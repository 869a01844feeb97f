/* A tiled matrix product that knows nothing of Sluice, for `sluice attach`:
     cc -O2 -g -pthread examples/matrix_product.c -o product
     sluice attach --at multiply --var tile=1:256 -- ./product 2 600
   Its arguments are the number of threads, the products that each computes, and the tile size to start with. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { size = 256, most_threads = 64, timed_rounds = 40 };
typedef double Matrix[size][size];

int tile = 2;
static int rounds = 600;
static Matrix left, right;

struct Worker {
  pthread_t thread;
  Matrix product;
  double seconds; /* of the last few rounds */
};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int end_of_tile(int start) { return start + tile < size ? start + tile : size; }

__attribute__((noinline)) void multiply(Matrix product) {
  memset(product, 0, sizeof(Matrix));
  for (int rows = 0; rows < size; rows += tile)
    for (int columns = 0; columns < size; columns += tile)
      for (int terms = 0; terms < size; terms += tile)
        for (int i = rows; i < end_of_tile(rows); ++i)
          for (int j = columns; j < end_of_tile(columns); ++j) {
            double sum = 0;
            for (int k = terms; k < end_of_tile(terms); ++k) sum += left[i][k] * right[k][j];
            product[i][j] += sum;
          }
}

static void* work(void* argument) {
  struct Worker* const worker = argument;
  for (int round = 0; round < rounds; ++round) {
    const double start = now();
    multiply(worker->product);
    if (round >= rounds - timed_rounds) worker->seconds += now() - start;
  }
  return NULL;
}

int main(int argc, char** argv) {
  static struct Worker workers[most_threads];
  const int threads = argc > 1 ? atoi(argv[1]) : 1;
  if (argc > 2) rounds = atoi(argv[2]);
  if (argc > 3) tile = atoi(argv[3]);
  if (threads < 1 || threads > most_threads || rounds < 1 || tile < 1 || tile > size) {
    fputs("usage: matrix_product [THREADS [ROUNDS [TILE]]]\n", stderr);
    return 2;
  }
  for (int i = 0; i < size; ++i)
    for (int j = 0; j < size; ++j) left[i][j] = right[j][i] = (i + 2 * j) % 7;
  for (int i = 0; i < threads; ++i)
    if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) return 1;
  double seconds = 0;
  for (int i = 0; i < threads; ++i) {
    pthread_join(workers[i].thread, NULL);
    seconds += workers[i].seconds / threads / (rounds < timed_rounds ? rounds : timed_rounds);
  }
  printf("tile %d, %.2f ms for a product, corner %g\n", tile, 1000 * seconds, workers[0].product[size - 1][size - 1]);
  return 0;
}
