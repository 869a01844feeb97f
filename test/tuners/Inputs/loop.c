#include <pthread.h>
#include <stdio.h>

static _Thread_local volatile int rounds;
volatile int one = 1;

__attribute__((noinline)) void spin(int count) {
  do {
    ++rounds;
  } while (--count > 0);
}

static void* work(void* last) {
  for (int pass = 0; pass < 50; ++pass) {
    rounds = 0;
    spin(one);
    /* no code */
  }
  *(int*)last = rounds;
  return last;
}

int main(void) {
  int last[2];
  pthread_t other;
  pthread_create(&other, NULL, work, &last[0]);
  work(&last[1]);
  pthread_join(other, NULL);
  printf("%d %d\n", last[0], last[1]);
  return 0;
}
