/* C that is no C++. */
#include <stdlib.h>

#define SPACE ' '
typedef enum { RED, BLUE = 7 } Colour;
typedef struct {
  int width, height;
} Shape;

extern int limit;
static short table[4];
static volatile int sink;

static Shape* make_square(void) {
  Shape* shape = malloc(sizeof *shape);
  shape->width = shape->height = 3;
  return shape;
}

static int is_odd(int number) { return number % 2; }

static void kinds(const void* bytes, size_t count, const double (*new)[3], const Shape* shape, const Colour class,
                  int (*test)(int)) {
  const char* text = bytes;
  int i;
  for (i = 0; text[i]; ++i) {
    if (text[i] == SPACE)
      ++sink; /* space */
  }
  for (i = 0; i < 6; ++i) {
    if (new[i / 3][i % 3] < 0.5)
      ++sink; /* cell */
  }
  if (shape && shape->width == shape->height)
    ++sink; /* square */
  if (class == BLUE)
    ++sink; /* blue */
  if (test(count))
    ++sink; /* odd */
  for (i = 0; i < limit; ++i)
    ++sink; /* limit */
  for (i = table[0] + table[1] + table[2]; i > 0; --i)
    sink += i > 3 ? 1 : 0; /* table */
}

int old_style(n)
int n;
{
  while (n-- > 0)
    ++sink; /* old */
  return 0;
}
