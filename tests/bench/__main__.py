"""Time everything, on each repository: python -m tests.bench FOLDER..."""

import subprocess
import sys

from tests.bench import matrix, targets

for folder in sys.argv[1:]:
    files = subprocess.check_output(["git", "ls-files"], cwd=folder).count(b"\n")
    print(f"\n{folder}: {files:,} files")
    targets.main(folder)
    matrix.main(folder)
