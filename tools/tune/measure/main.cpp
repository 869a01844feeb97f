// sluice-measure FILE COMMAND...: runs the command, and writes to FILE its wait status, its seconds and its peak KiB.
// A child's peak counts the memory of the process that started it, so this one is kept small.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>

namespace {

double now() {
  timespec time{};
  (void)clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const double start = now();
  const pid_t child = fork();
  if (child == 0) {
    execvp(argv[2], argv + 2);
    std::perror(argv[2]);
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) < 0) return 1;
  const double seconds = now() - start;
  std::FILE* const file = std::fopen(argv[1], "we");
  if (file == nullptr) return 1;
  (void)std::fprintf(file, "%d %.9f %ld\n", status, seconds, usage.ru_maxrss);
  return std::fclose(file) == 0 ? 0 : 1;
}
