"""Usage: check_skips.py JUNIT_FILE [REASON...]

Fails if ctest did not run one of its tests, unless that test skipped itself for one of the reasons.
Each reason is a regular expression for the start of the message given to GTEST_SKIP.
"""

import re
import sys
from xml.etree import ElementTree


def main(junit_file: str, *allowed: str) -> int:
    refused = 0
    for test in ElementTree.parse(junit_file).iter("testcase"):
        if test.get("status") in ("run", "fail"):
            continue
        reasons = re.findall(r": Skipped\n(.*)", test.findtext("system-out", ""))
        for reason in reasons or ["it gave no reason"]:
            if not any(re.match(pattern, reason) for pattern in allowed):
                print(f"{test.get('name')} must run in CI, but did not: {reason}", file=sys.stderr)
                refused += 1
    return 1 if refused else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
