/* signals MODE: three threads pass `step` until standard input ends. Then it says what became of its signals. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

volatile int width = 1;
static atomic_int is_over, queued, traps, unblocked, torn, started;
static const char* mode;
static pthread_t threads[3];

__attribute__((noipa)) int step(void) { return width; }

/* A call takes a while, and starts with its loop. */
static _Thread_local volatile int rounds;
__attribute__((noipa, optimize("Os"))) void spin(int left) {
  do {
    ++rounds;
  } while (--left > 0);
}

static void count(int signal) { ++*(signal == SIGTRAP ? &traps : &queued); }

static void step_in_handler(int signal) {
  sigset_t mask;
  step();
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  unblocked += !sigismember(&mask, SIGTRAP);
  (void)signal;
}

/* Between its passes it blocks the signal, ignores it, and has it blocked by a handler. */
static void toggle(void) {
  sigset_t trap, mask;
  sigemptyset(&trap);
  sigaddset(&trap, SIGTRAP);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = step_in_handler, .sa_mask = trap}, NULL);
  while (!is_over) {
    step();
    sigprocmask(SIG_BLOCK, &trap, NULL);
    step();
    sigprocmask(SIG_UNBLOCK, &trap, &mask);
    unblocked += !sigismember(&mask, SIGTRAP);
    signal(SIGTRAP, SIG_IGN);
    step();
    unblocked += signal(SIGTRAP, count) != SIG_IGN;
    raise(SIGUSR1);
    step();
    unblocked += signal(SIGTRAP, SIG_DFL) != count;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    unblocked += sigismember(&mask, SIGTRAP) || system("true") != 0;
  }
}

static void* work(void* nothing) {
  if (strcmp(mode, "toggling") == 0) {
    if (++started == 1) toggle();
    return nothing;
  }
  sigset_t mask;
  sigfillset(&mask);
  const int blocks = strcmp(mode, "blocking") == 0;
  if (blocks) pthread_sigmask(SIG_BLOCK, &mask, NULL);
  for (++started; !is_over; step()) {
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    if (strcmp(mode, "looping") == 0) {
      rounds = 0;
      spin(3000000);
      torn += rounds != 3000000 && rounds != 1000;
    }
    unblocked += blocks && !sigismember(&mask, SIGTRAP);
  }
  return nothing;
}

static void* report(void* nothing) {
  while (started < 3) usleep(1000);
  printf("%d\n", getpid());
  fflush(stdout);
  getchar();
  is_over = 1;
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);
  if (strcmp(mode, "blocking") == 0 || strcmp(mode, "ignoring") == 0) raise(SIGTRAP);
  printf("{\"queued\": %d, \"traps\": %d, \"unblocked\": %d, \"width\": %d, \"torn\": %d}\n", queued, traps,
         unblocked, width, torn);
  exit(0);
  return nothing;
}

int main(int argc, char** argv) {
  mode = argv[argc - 1];
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  signal(SIGRTMIN, count); /* such signals do not merge */
  if (strcmp(mode, "blocking") == 0) signal(SIGTRAP, count);
  if (strcmp(mode, "ignoring") == 0) signal(SIGTRAP, SIG_IGN);
  for (int i = 0; i < 3; ++i) pthread_create(&threads[i], NULL, work, NULL);
  if (strcmp(mode, "headless") != 0) report(NULL);
  pthread_t heir;
  pthread_create(&heir, NULL, report, NULL);
  pthread_exit(NULL);
}
