"""count_words.py FILE...: prints what examples/word_count.xcpp should."""

import sys
from collections import Counter
from pathlib import Path

counts = Counter(word for path in sys.argv[1:] for word in Path(path).read_bytes().split())
sys.stdout.buffer.write(b"%d words, %d distinct\n" % (counts.total(), len(counts)))
for word, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:10]:
    sys.stdout.buffer.write(b"%7d %s\n" % (count, word))
