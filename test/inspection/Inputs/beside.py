"""beside.py PROGRAM COMMAND...: starts a program, and runs a command once that has printed a line.

In the command, {pid} stands for the program's process and {line} for that line. The program is then ended.
"""

import subprocess
import sys

with subprocess.Popen([sys.argv[1]], stdout=subprocess.PIPE, text=True) as program:
    try:
        line = program.stdout.readline().strip()
        words = [word.replace("{pid}", str(program.pid)).replace("{line}", line) for word in sys.argv[2:]]
        sys.exit(subprocess.run(words).returncode)
    finally:
        program.kill()
