/* workers PASSES: threads pass `step` until they have done so often enough, or standard input ends. A pass is slow
   unless `width` is 5 and `depth` is the thread's own. Beside them, one thread waits and one spins. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

volatile int width = 1;
static atomic_int is_over, torn, own_depths, signals, woken;
static int passes;

__attribute__((noipa)) int step(int depth, int wanted) {
  const int before = width;
  usleep(200 + (before == 5 ? 0 : 15000) + (depth == wanted ? 0 : 15000));
  torn += width != before;
  own_depths += depth == 0;
  return depth;
}

static void* work(void* wanted) {
  int depth = 0;
  for (int pass = 0; pass < passes && !is_over; ++pass) depth = step(0, (int)(long)wanted);
  return (void*)(long)depth;
}

static void* await_input(void* nothing) {
  struct epoll_event event = {.events = EPOLLIN};
  const int set = epoll_create1(0);
  epoll_ctl(set, EPOLL_CTL_ADD, 0, &event);
  while (epoll_wait(set, &event, 1, -1) < 0) ++woken;
  is_over = 1;
  return nothing;
}

static void* spin(void* nothing) {
  while (!is_over) sched_yield();
  return nothing;
}

static void count(int signal) { signals += signal == SIGUSR1; }

int main(int argc, char** argv) {
  passes = atoi(argv[1]);
  const long has_depths = argc > 2;
  signal(SIGUSR1, count);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  pthread_t threads[4];
  pthread_create(&threads[0], NULL, work, (void*)(2 * has_depths));
  pthread_create(&threads[1], NULL, work, (void*)(4 * has_depths));
  pthread_create(&threads[2], NULL, await_input, NULL);
  pthread_create(&threads[3], NULL, spin, NULL);
  int status = 0;
  if (fork() == 0) _exit(step(1, 1));
  wait(&status);
  printf("%d\n", getpid());
  fflush(stdout);
  void* depths[2];
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], &depths[i]);
  printf("{\"width\": %d, \"depths\": [%ld, %ld], \"torn\": %d, \"own_depths\": %d, \"signals\": %d, \"woken\": %d, "
         "\"child\": %d}\n", width, (long)depths[0], (long)depths[1], torn, own_depths, signals, woken, status);
  return 3;
}
