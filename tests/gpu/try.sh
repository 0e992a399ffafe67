#!/usr/bin/env bash
# Usage: try.sh [PART...]
# Runs parts of what pack.sh packed, in the order given, and ends within ten minutes. It fails if a
# part does. All the output is added to uelu-gpu.log, in the folder OUT or else the present one.
#
#   doctor      every model's self-check and step time, in bf16 and in float32
#   tests       the golden trajectories, repeating and resuming
#   bf16        the race against eager and compiled PyTorch in that precision
#   front-door  a whole `run --formula`, timed
#   sites       Muon, and a formula in each role, in bf16 and in float32
#   sanitizer   compute-sanitizer's checks of memory and of races
#   tf32        the race in that precision
#   float32     the race in that precision
#
# The first five are the default. With no GPU it rehearses on the CPU, at small sizes and with no
# deadline. The mock device then needs a C++ compiler.
set -uo pipefail

# The most seconds that each part may take, so that one that hangs leaves time for the next.
declare -A limits=([doctor]=150 [bf16]=270 [front-door]=180 [sites]=90 [tests]=150
  [sanitizer]=150 [tf32]=270 [float32]=270)
whole_limit=585

(($# > 0)) || set -- doctor tests bf16 front-door sites
for part; do
  [[ -v limits[$part] ]] || { echo "\"$part\" is not a part; they are: ${!limits[*]}" >&2 && exit 2; }
done

pack=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
python=${PYTHON:-python3}
read -r version device torch < <("$python" -c 'import torch
print(torch.__version__, "cuda" if torch.cuda.is_available() else "cpu", torch.__path__[0])')
if [[ ${version%+*} != "$(<"$pack/pytorch-version")" ]]; then
  echo "this pack needs PyTorch $(<"$pack/pytorch-version"), and $python has ${version:-none}." \
    "Set PYTHON, or pack again with UELU_PACK_PYTORCH" >&2
  exit 2
fi
export LD_LIBRARY_PATH=$torch/lib:$torch/../nvidia/cu13/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export UELU_TEST_PACK=$pack UELU_TEST_COMPILER=${CXX:-c++}

log=${OUT:-.}/uelu-gpu.log
mkdir -p "${OUT:-.}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
host=$pack/bin/uelu-host
tests=("$pack/tests/bin/libtorch_test" --gtest_brief=1)

is_rehearsal() { [[ $device == cpu ]]; }

# in_time COMMAND... stops the command at the part's deadline.
in_time() {
  if is_rehearsal; then
    "$@"
  elif ((deadline > SECONDS)); then
    timeout --verbose --kill-after=3 $((deadline - SECONDS)) "$@"
  else
    echo "no time is left for $1"
    return 124
  fi
}

# study FOLDER ARGUMENT... is `uelu-host run`. A run whose kernels fail their check goes on with
# plainer ones and succeeds, so this also reads what each run recorded.
study() {
  local folder=$scratch/$1
  in_time "$host" run "${@:2}" --device "$device" --offline --data-dir "$pack/data" \
    --output-root "$folder" || return
  ! grep -r --include=run.json '"self_check"' "$folder" | grep -v '"self_check": "passed"'
}

doctor() {
  local sizes=()
  ! is_rehearsal || sizes=(--set batch_size=8)
  in_time "$host" doctor --device "$device" "${sizes[@]}"
}

sites() {
  local sizes=() precision status=0
  ! is_rehearsal || sizes=(--dry-run-modules)
  for precision in bf16 float32; do
    study "sites-$precision" "$pack/sites.toml" --set "precision=$precision" --no-report \
      "${sizes[@]}" || status=$?
  done
  return "$status"
}

race() {
  local sizes=(--rounds 5)
  ! is_rehearsal || sizes=(--rounds 1 --models llama_tiny)
  in_time "$python" -B "$pack/tests/bench/training/compare.py" "$pack/tests/bin" \
    --device "$device" --precisions "$1" --threads 2 "${sizes[@]}"
}

front_door() {
  local sizes=() began=$SECONDS status=0 verdict=missed
  ! is_rehearsal || sizes=(--dry-run-modules --activations gelu mine --max-seeds 6)
  study front-door --formula 'mine=z * tanh(softplus(z))' "${sizes[@]}" || status=$?
  local taken=$((SECONDS - began)) ending=took
  ((status == 0)) || ending="failed after"
  ((status != 0 || taken >= 60)) || verdict=met
  is_rehearsal || echo "Target $verdict: the front door $ending $taken s, and should take under 60 s"
  return "$status"
}

sanitizer() {
  local program=("$pack/sanitizer/compute-sanitizer" --error-exitcode 1) tool status=0
  local chosen='CudaLayers.*:CudaBackend.TakesThemWithout*:*NarrowMlpIsOne*:Roles.HaveTheSame*'
  ! is_rehearsal || { "${program[@]}" --version; return; }
  # Each tensor gets memory of its own, so that a kernel cannot stray into another unseen. That
  # rules out graphs.
  for tool in memcheck racecheck; do
    PYTORCH_NO_CUDA_MEMORY_CACHING=1 in_time "${program[@]}" --tool "$tool" "${tests[@]}" \
      "--gtest_filter=$chosen" || status=$?
  done
  return "$status"
}

back_end_tests() {
  local chosen='Golden.Cuda*:Roles.HaveTheSame*:CudaLayers.*'
  is_rehearsal || chosen+=':Cuda*:OnGpu.*:GpuRun.*:ModernRecipe.TrainsAlike*'
  in_time "${tests[@]}" "--gtest_filter=$chosen"
}

run_part() {
  case $1 in
    doctor) doctor ;;
    bf16 | float32) race "$1" ;;
    tf32) if is_rehearsal; then echo "a CPU has no tf32"; else race tf32; fi ;;
    front-door) front_door ;;
    sites) sites ;;
    tests) back_end_tests ;;
    sanitizer) sanitizer ;;
  esac
}

failed=0
for part; do
  began=$SECONDS outcome=passed
  deadline=$((began + limits[$part] < whole_limit ? began + limits[$part] : whole_limit))
  echo "== $part" | tee -a "$log"
  run_part "$part" 2>&1 | tee -a "$log" >"$scratch/output" || { outcome="failed with status $?" failed=1; }
  tail -n 24 "$scratch/output"
  echo "== $part $outcome, in $((SECONDS - began)) s" >>"$scratch/summary"
  is_rehearsal || grep '^Target ' "$scratch/output" >>"$scratch/summary"
done
! is_rehearsal || echo "This was a rehearsal on the CPU, which says nothing of the targets." >>"$scratch/summary"
echo
tee -a "$log" <"$scratch/summary"
exit "$failed"
