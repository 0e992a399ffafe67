#!/usr/bin/env bash
# The benchmark of the front door: run.sh FOLDER CASE [OPTION...], on a quiet machine. The options
# are those of `uelu-host run`, such as --data-dir.
#
#   one        an idea against GELU, from nothing
#   all        the same beside squared ReLU and SwiGLU, from nothing
#   rescaled   the control of rescaled.toml
#   precision  precision.toml, in float32 and in bf16
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
uelu=$here/../../../uelu
idea='ramp=z * clamp(0.5 + z / 2.5, 0, 1)'
folder=${1:?give a folder for the runs}
case=${2:?give one, all, rescaled or precision}
shift 2

"$uelu" list >/dev/null # so that a build is not timed
case $case in
  one) time "$uelu" run --formula "$idea" --activations gelu ramp --output-root "$folder/one" "$@" ;;
  all) time "$uelu" run --formula "$idea" --output-root "$folder/all" "$@" ;;
  rescaled)
    "$uelu" run "$here/rescaled.toml" --output-root "$folder/rescaled" "$@"
    for original in silu swiglu; do
      "$uelu" report "$folder/rescaled" --set "baseline=$original" --set figures=false \
        --activations "$original" "${original}_sharp" "${original}_soft"
    done
    ;;
  precision)
    for precision in float32 bf16; do
      "$uelu" run "$here/precision.toml" --set "precision=$precision" \
        --output-root "$folder/$precision" "$@"
    done
    ;;
  *)
    echo "run.sh: the case is one, all, rescaled or precision, not $case" >&2
    exit 2
    ;;
esac
