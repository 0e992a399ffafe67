#!/usr/bin/env bash
# Usage: skips_test.sh ROOT CTEST SKIPPING_PROGRAM
# CI's check of skipped tests, on what ctest and Google Test really write.
set -euo pipefail

root=$1 ctest=$2 program=$3
PATH=$(dirname "$ctest"):$PATH
type -P python3 >/dev/null || exit 77
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cat >"$scratch/CTestTestfile.cmake" <<END
add_test(passes true)
add_test(skips [[$program]] --gtest_filter=Abi.RunsAPluginOfAnotherCompiler)
set_tests_properties(skips PROPERTIES SKIP_REGULAR_EXPRESSION "  SKIPPED ")
add_test(exits sh -c "exit 77")
set_tests_properties(exits PROPERTIES SKIP_RETURN_CODE 77)
add_test(disabled true)
set_tests_properties(disabled PROPERTIES DISABLED ON)
END

# expect OUTPUT TEST [REASON...]. The check must fail exactly when it has something to say.
expect() {
  local output status=0
  env -u UELU_TEST_COMPILER "$ctest" --test-dir "$scratch" -Q -R "passes|$2" --output-junit out.xml
  output=$(python3 "$root/.ci/check_skips.py" "$scratch/out.xml" "${@:3}" 2>&1) || status=$?
  [[ $output == "$1"* && $status == "$((${#1} > 0))" ]] && return
  echo "for \"${*:2}\", expected \"$1\", but got status $status and \"$output\"" >&2
  exit 1
}

expect "" passes
expect "" skips 'this CPU' 'UELU_TEST_COMPILER'
expect "skips must run in CI, but did not: UELU_TEST_COMPILER" skips 'this CPU'
expect "exits must run in CI, but did not: it gave no reason" exits 'this CPU'
expect "disabled must run in CI" disabled 'this CPU'
