#!/usr/bin/env bash
# Usage: try.sh [FOLDER]
# Runs what pack.sh packed, within eight minutes, and keeps each step's output in FOLDER. With no GPU
# it rehearses on the CPU, for which the mock device needs a C++ compiler.
set -uo pipefail

pack=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
results=${1:-${OUT:-uelu-gpu-results}}
python=${PYTHON:-python3}
mkdir -p "$results"

read -r version device torch < <("$python" -c 'import torch
print(torch.__version__, "cuda" if torch.cuda.is_available() else "cpu", torch.__path__[0])')
if [[ ${version%+*} != "$(<"$pack/pytorch-version")" ]]; then
  echo "this pack needs PyTorch $(<"$pack/pytorch-version"), and $python has ${version:-none}." \
    "Set PYTHON, or pack again with UELU_PACK_PYTORCH" >&2
  exit 1
fi
export LD_LIBRARY_PATH=$torch/lib:$torch/../nvidia/cu13/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export UELU_TEST_PACK=$pack UELU_TEST_COMPILER=${CXX:-c++}

failed=()
# step NAME DEADLINE COMMAND...
# The deadline is in seconds from the start, so a step gets the time that the earlier ones left.
step() {
  local began=$SECONDS outcome=passed
  timeout --kill-after=3 $(($2 - began)) "${@:3}" >"$results/$1.log" 2>&1 || outcome="failed with status $?"
  [[ $outcome == passed ]] || failed+=("$1")
  tail -n 14 "$results/$1.log"
  printf '== %s %s, in %d s\n\n' "$1" "$outcome" $((SECONDS - began))
}

tests=("$pack/tests/bin/libtorch_test" --gtest_brief=1)
sanitizer=("$pack/sanitizer/compute-sanitizer" --error-exitcode 1)
benchmark=("$python" -B "$pack/tests/bench/training/compare.py" "$pack/tests/bin"
  --tables device --device "$device" --threads 2 --rounds 3)
doctor=("$pack/bin/uelu-host" doctor --device "$device")
training='--gtest_filter=Golden.Cuda*:OnGpu.*:GpuRun.*:CudaBackend.*:*Edges'
if [[ $device == cuda ]]; then
  step doctor 120 "${doctor[@]}"
  step tests 230 "${tests[@]}" "$training"
  # Each tensor gets memory of its own, so that a kernel cannot stray into another unseen. That
  # rules out graphs.
  for tool in memcheck:270 racecheck:310; do
    PYTORCH_NO_CUDA_MEMORY_CACHING=1 step "${tool%:*}" "${tool#*:}" "${sanitizer[@]}" \
      --tool "${tool%:*}" "${tests[@]}" --gtest_filter='CudaBackend.TakesThemWithout*:*NarrowMlpIsOne*'
  done
  step benchmark 470 "${benchmark[@]}" --models shakespeare mixer vit wikitext2 tinystories
else
  step doctor 180 "${doctor[@]}"
  step tests 360 "${tests[@]}" "$training"
  step sanitizer 370 "${sanitizer[@]}" --version
  step benchmark 470 "${benchmark[@]}" --models shakespeare
fi

((${#failed[@]} == 0)) || echo "failed: ${failed[*]}; see $results" >&2
exit "${#failed[@]}"
