#!/usr/bin/env bash
# Runs the launcher on a toy project, with a stand-in for micromamba that installs nothing.
# Usage: launcher_test.sh SOURCE_DIR CMAKE
set -euo pipefail

TOOLS=$(dirname "$2"):$PATH
PATH=$TOOLS type -P ninja >/dev/null || exit 77
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
project="$scratch/my project"
mkdir -p "$project" "$scratch/bin"
cp -r "$1/uelu" "$1/setup" "$project"
unset UELU_BUILD_DIR UELU_CMAKE_ARGS UELU_CUDA CMAKE_PREFIX_PATH
export TOOLS PATH=$scratch/bin:$PATH UELU_ENV_DIR=$scratch/environment CALLS=$scratch/calls
cd "$scratch"

printf 'dependencies:\n  - gcc=15\n  - blas=*=*open\n' >"$project/environment.yml"
echo first >"$project/plugin"
cat >"$project/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.25)
project(toy NONE)
file(GLOB unused CONFIGURE_DEPENDS *.cpp)
function(copy target from to)
  add_custom_command(OUTPUT ${to} DEPENDS ${from}
    COMMAND ${CMAKE_COMMAND} -E copy "${PROJECT_SOURCE_DIR}/${from}" ${to} VERBATIM)
  add_custom_target(${target} ALL DEPENDS "${PROJECT_BINARY_DIR}/${to}")
endfunction()
copy(uelu-host host bin/uelu-host)
copy(uelu_plugins plugin lib/plugin)
copy(tests plugin tests/copy)
enable_testing()
add_test(NAME built COMMAND test -f tests/copy)
END
cat >"$project/host" <<'END'
#!/bin/sh
exec "$@"
END
cat >bin/micromamba <<'END'
#!/usr/bin/env bash
echo "$1" >>"$CALLS"
echo "$*" >"$CALLS.last"
mkdir -p "$UELU_ENV_DIR"/{bin,include,conda-meta} && cd "$UELU_ENV_DIR" || exit
touch bin/c++ conda-meta/{gcc-15.3.0-h1_0,blas-3.1-h2_open}.json
[[ $1 != install ]] || touch conda-meta/zlib-1.3-h3_0.json
echo header >include/gnuplot-iostream.h
for tool in cmake ctest ninja; do ln -sf "$(PATH=$TOOLS type -P $tool)" bin; done
exit "${INSTALL_STATUS:-0}"
END
cat >bin/nvidia-smi <<'END'
#!/bin/sh
[ -n "$DRIVER" ] || exit
case $1 in
  --query-gpu=driver_version) printf '%s\n' "$DRIVER" "$DRIVER" ;;
  --query-gpu=compute_cap,name) printf '%b\n' "${CARDS:-12.0, NVIDIA GeForce RTX 5090}" ;;
  *) exit 2 ;;
esac
END
chmod +x bin/micromamba bin/nvidia-smi "$project/host"

# expect WHAT EXPECTED ACTUAL
expect() {
  [[ $3 == "$2" ]] && return
  printf 'FAILED: %s\n  expected: %s\n  actual:   %s\n' "$@"
  cat errors
  exit 1
}
uelu() { "$project/uelu" "$@" 2>errors; }
status_of() { "$@" >/dev/null && echo 0 || echo $?; }
plugin=$project/build/lib/plugin

mkdir environment && touch environment/thesis.tex
expect "a folder of other things is refused" 1 "$(status_of uelu true)"
rm environment/thesis.tex

expect "a failed installation fails" 1 "$(INSTALL_STATUS=1 status_of uelu true)"
expect "its size is announced" 1 "$(grep -c "4 GB" errors)"
expect "with advice" 1 "$(grep -c "channel_alias" errors)"
expect "the packages are named in a form that every manager takes" \
  "create --yes --prefix $UELU_ENV_DIR --override-channels --channel conda-forge gcc=15 blas=*=*open" \
  "$(cat calls.last)"
"$project/uelu" true 2>/dev/null &
expect "arguments pass, and standard output is the host's" "a  'b'" "$(uelu echo "a  'b'")"
wait $!
expect "rivals repeat the failed installation once" $'create\ncreate' "$(cat calls)"
expect "tests are not built for a run" 1 "$(status_of test -e "$project/build/tests/copy")"

expect "the working folder stays" "$(pwd -P)" "$(uelu pwd -P)"
expect "nothing is said when nothing changed" "" "$(cat errors)"
expect "the exit status passes" 2 "$(status_of uelu sh -c 'exit 2')"
expect "test builds and runs the tests" 0 "$(status_of uelu test)"

echo "  - zlib" >>"$project/environment.yml"
uelu true
expect "a new dependency is added in place" $'create\ncreate\ninstall' "$(cat calls)"

mkfifo started
"$project/uelu" sh -c 'echo >started; exec sleep 60' &
study=$!
read -r <started
echo second >"$project/plugin"
expect "a build in use is not replaced" first "$(uelu cat "$plugin")"
expect "and the user is told" 1 "$(grep -c "in use" errors)"
expect "old code is not tested" 1 "$(status_of uelu test)"
echo "  - zstd" >>"$project/environment.yml"
uelu true
expect "an environment in use is not updated" $'create\ncreate\ninstall' "$(cat calls)"
expect "and the user is told" 1 "$(grep -c "environment is in use" errors)"
sed -i /zstd/d "$project/environment.yml"
kill -TERM "$study"
status=0
wait "$study" || status=$?
expect "a signal reaches the host" 143 "$status"
expect "the change is built afterwards" second "$(uelu cat "$plugin")"

# Root heeds a file's mode only without this capability.
unprivileged=()
((EUID != 0)) || unprivileged=(setpriv --bounding-set -dac_override)
chmod -R a-w "$project/build"
expect "a current build need not be writable" second \
  "$("${unprivileged[@]}" "$project/uelu" cat "$plugin" 2>errors)"
echo third >"$project/plugin"
expect "an outdated one must" 1 "$(status_of "${unprivileged[@]}" "$project/uelu" true 2>errors)"
chmod -R u+w "$project/build"

cat >environment/bin/python <<'END'
#!/usr/bin/env bash
echo "$*" >>"$CALLS.pip"
mkdir -p "$5/torch"
exit "${INSTALL_STATUS:-0}"
END
chmod +x environment/bin/python
searched() { uelu sed -n 's/^CMAKE_PREFIX_PATH:[A-Z]*=//p' "$project/build/CMakeCache.txt"; }
with_cuda="$UELU_ENV_DIR/opt/pytorch-2.13.0/torch;$UELU_ENV_DIR"
expect "an old driver leaves the CPU's LibTorch" "$UELU_ENV_DIR" "$(DRIVER=550.54.15 searched)"
expect "and the user is told what to do" 1 "$(grep -c "550.54.15.*580 or later.*Update" errors)"
old='6.1, NVIDIA GeForce GTX 1080\n7.0, Tesla V100'
for driver in 550.54.15 580.65.06; do
  expect "so do old cards" "$UELU_ENV_DIR" "$(DRIVER=$driver CARDS=$old searched)"
  expect "and the user is told why" 1 \
    "$(grep -c "7.5 or more.*only NVIDIA GeForce GTX 1080 (6.1), Tesla V100 (7.0).*the CPU" errors)"
done
expect "nothing is downloaded for them" 1 "$(status_of test -e calls.pip)"
expect "a failed download fails" 1 "$(UELU_CUDA=1 INSTALL_STATUS=1 status_of uelu true)"
expect "a new driver and one good card get CUDA's LibTorch" "$with_cuda" \
  "$(DRIVER=580.65.06 CARDS="$old\n7.5, Tesla T4" searched)"
expect "the old cards are named before the download" 1 \
  "$(grep -B1 "installing LibTorch" errors | grep -c "no run will use NVIDIA.*V100 (7.0)$")"
expect "its size is announced" 1 "$(grep -c "4 GB" errors)"
expect "a good card needs no word" "$with_cuda" "$(DRIVER=580.65.06 searched && cat errors)"
expect "a machine with no GPU keeps that build" "$with_cuda" "$(searched)"
expect "UELU_CUDA=0 overrides the driver" "$UELU_ENV_DIR" "$(UELU_CUDA=0 DRIVER=590.1 searched)"
expect "UELU_CUDA=1 needs none" "$with_cuda" "$(UELU_CUDA=1 searched)"
expect "it is downloaded until that succeeds" 2 "$(grep -c torch==2.13.0 calls.pip)"
expect "another value is refused" 1 "$(UELU_CUDA=yes status_of uelu true)"
mkdir -p own/share/cmake/Torch && touch own/share/cmake/Torch/TorchConfig.cmake
expect "the user's own LibTorch comes first" "$PWD/own;$UELU_ENV_DIR" \
  "$(UELU_CUDA=1 CMAKE_PREFIX_PATH=$PWD/own/share/cmake searched)"

mkdir -p root/proc/self root/sys/fs/cgroup/{job/step,memory/box}
echo "MemTotal: 64000000 kB" >root/proc/meminfo
# shellcheck disable=SC2016 # The inner shell expands these.
kilobytes() { bash -ec 'source "$0/setup/process.sh"; usable_kilobytes "$1"' "$project" "$PWD/root"; }
expect "all memory is usable outside a control group" 64000000 "$(kilobytes)"
echo 0::/job/step >root/proc/self/cgroup
echo max >root/sys/fs/cgroup/job/step/memory.max
echo 4096000000 >root/sys/fs/cgroup/job/memory.high
expect "an outer group's limit counts" 4000000 "$(kilobytes)"
echo 3:memory:/box >root/proc/self/cgroup
echo 2048000000 >root/sys/fs/cgroup/memory/box/memory.limit_in_bytes
expect "and so does one of version 1" 2000000 "$(kilobytes)"

mv "$project" moved
expect "a moved project still builds" 0 "$(project=moved status_of uelu true)"
