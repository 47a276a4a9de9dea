"""Counts the cases in Meson's test log: each line of a TAP test, and each other test as one.

summary.py LOG TESTS_NOT_RUN
"""

import json
import sys
from collections import Counter
from pathlib import Path

counts = Counter(SKIP=int(sys.argv[2]))
for line in Path(sys.argv[1]).read_text().splitlines():
    test = json.loads(line)
    cases = [case for case in test["stdout"].splitlines() if case.startswith(("ok ", "not ok "))]
    results = ["FAIL" if c[0] == "n" else "SKIP" if "# SKIP" in c else "OK" for c in cases]
    ended = test["result"] if test["result"] in ("OK", "SKIP") else "FAIL"
    counts.update(results)
    if not results or (ended == "FAIL" and "FAIL" not in results):
        counts[ended] += 1
print(f"{counts['OK']} passed, {counts['FAIL']} failed, {counts['SKIP']} skipped")
sys.exit(counts["FAIL"] != 0)
