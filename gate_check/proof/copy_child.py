"""Copies a share of some files for `parallel_copy`.

Its argument is the folder that holds this package. It reads pairs of paths as JSON, and answers
with their signatures.
"""

import json
import sys

if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    from gate_check.proof import file_copy

    print(json.dumps(file_copy.copy_each(json.load(sys.stdin))))
