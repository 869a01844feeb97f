// Counts the passes in which a variable has a value that only a tuner can have given it.
#include <atomic>
#include <cstdio>

int global = 1;
thread_local int own = 1;
const int fixed = 1;
double real = 1;
static int folded = 1;
int changed = 0;

namespace outer {
std::atomic<long> shared = 1;
}

[[gnu::noinline]] void note(long value) {
  if (value >= 100 && value <= 103) ++changed;
  asm volatile("" ::: "memory");
}

namespace outer {
struct Engine {
  [[gnu::noinline]] static void turn(int parameter) { note(parameter); }
};
}  // namespace outer

[[gnu::noinline]] void by_line(int seed) {
  volatile short local = static_cast<short>(seed);
  note(local);  // the line
  note(0);
}

[[gnu::noinline]] void by_globals() {
  note(global);
  note(own);
  note(outer::shared);
  note(folded - fixed);
}

int main(int argc, char** /*arguments*/) {
  for (int pass = 0; pass < 400; ++pass) {
  again:
    outer::Engine::turn(argc);
    by_line(argc);
    by_globals();
    if (argc == 99) goto again;
  }
  std::printf("%s\n", changed >= 390 && changed <= 400 ? "changed" : "unchanged");
  return 7;
}
