"""find_nothing.py [--every N] FOLDER...: fails if `sluice ast` rejects a file in the folders, or prints anything."""

import argparse
import subprocess
import sys
from pathlib import Path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    parser.add_argument("folders", type=Path, nargs="+")
    options = parser.parse_args()
    failures = 0
    for folder in options.folders:
        headers = sorted(path for path in folder.rglob("*") if path.is_file())[::options.every]
        if not headers:
            sys.exit(f"no headers in {folder}")
        for header in headers:
            result = subprocess.run(["sluice", "ast", header], capture_output=True, text=True, errors="replace")
            if result.returncode != 0 or result.stdout or result.stderr:
                failures += 1
                print(f"{header}: status {result.returncode}\n{result.stdout}{result.stderr}")
        print(f"{folder}: {len(headers)} headers")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
