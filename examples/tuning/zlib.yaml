# For `sluice tune --config`, in the folder of zlib's sources. It compresses the file `sample` there.
compiler: gcc
build: >-
  gcc {flags} -w -DHAVE_UNISTD_H -I. test/minigzip.c adler32.c compress.c crc32.c deflate.c gzclose.c gzlib.c gzread.c
  gzwrite.c infback.c inffast.c inflate.c inftrees.c trees.c uncompr.c zutil.c -o minigzip
binary: minigzip
run: ./minigzip
input: sample
search: {objectives: [time, size], budget: 4m, seed: 1}
