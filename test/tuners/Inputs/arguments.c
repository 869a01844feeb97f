#include <stdio.h>

volatile int seen[3], one = 1;

__attribute__((noinline)) void seventh(int a, int b, int c, int d, int e, int f, int tile) {
  seen[0] = tile + (a + b + c + d + e + f) / 100;
}

__attribute__((noinline)) void framed(int index, volatile int tile) {
  volatile int cells[64];
  cells[index] = tile;
  seen[1] = cells[index];
}

static __attribute__((noinline)) void leaf(int tile) { seen[2] = tile; }

int main(void) {
  int own = 0;
  for (int pass = 0; pass < 50; ++pass) {
    seventh(one, one, one, one, one, one, one);
    framed(one, one);
    own = one;
    leaf(own);
    one = own;
  }
  printf("%d %d %d, and the caller has %d\n", seen[0], seen[1], seen[2], one);
  return 0;
}
