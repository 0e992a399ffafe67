#!/usr/bin/env bash
# How try.sh chooses its parts and judges them, on a pack of mock programs that claims a GPU.
set -euo pipefail

pack=$(mktemp -d)
trap 'rm -rf "$pack"' EXIT
cp "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/try.sh" "$pack"
echo 2.11.0 >"$pack/pytorch-version"
export OUT=$pack/results PYTHON=$pack/python

# mock PATH makes a program of the shell on standard input.
mock() {
  mkdir -p "$(dirname "$pack/$1")"
  { echo '#!/usr/bin/env bash' && cat; } >"$pack/$1"
  chmod +x "$pack/$1"
}
mock python <<'END'
[[ $1 != -c ]] || exec echo 2.11.0+cu130 cuda /nowhere
[[ -z ${RIVAL_ERROR:-} ]] || { echo "$RIVAL_ERROR" >&2 && exit 1; }
echo "Target missed: a race with ${*:4}"
END
mock bin/uelu-host <<'END'
[[ $1 == run ]] || exit "${DOCTOR_STATUS:-0}"
mkdir -p "${*: -1}/runs" && echo "\"self_check\": \"${CHECK:-passed}\"," >"${*: -1}/runs/run.json"
END
mock tests/bin/libtorch_test <<<true

# expect STATUS PATTERN [PART...]
expect() {
  local output status=0
  output=$(bash "$pack/try.sh" "${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $output =~ $2 ]] && return
  echo "for \"${*:3}\", expected status $1 and \"$2\", but got status $status and: $output" >&2
  exit 1
}

expect 0 'doctor passed.*tests passed.*bf16 passed.*Target missed.*Target met: the front.*sites passed'
expect 0 '^== tf32.Target missed: a race with --device cuda --precisions tf32' tf32
expect 2 '"speed" is not a part' doctor speed
RIVAL_ERROR='no compiler' expect 1 'no compiler.*bf16 failed with status 1.*tests passed' bf16 tests
DOCTOR_STATUS=3 expect 1 'doctor failed with status 3' doctor
CHECK='a wrong gradient' expect 1 'a wrong gradient.*sites failed' sites
CHECK='a wrong gradient' expect 1 'Target missed: the front door failed' front-door
grep -q 'no compiler' "$OUT/uelu-gpu.log"
