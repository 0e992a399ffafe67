# shellcheck shell=bash
# Messages, child processes and locks for the set-up scripts. Standard output is left to uelu-host.

say() { printf 'uelu: %s\n' "$*" >&2; }

fail() {
  say "$@"
  exit 1
}

# Runs a long command. A signal to this shell ends the command too, and gives status 128 + N.
supervise() {
  local child signal status=0
  "$@" >&2 &
  child=$!
  for signal in HUP INT TERM; do
    # shellcheck disable=SC2064 # The child and the signal are meant to be expanded now.
    trap "kill $child 2>/dev/null || true; wait $child || true; exit $((128 + $(kill -l $signal)))" \
      $signal
  done
  wait "$child" || status=$?
  trap - HUP INT TERM
  return "$status"
}

# try_lock MODE DESCRIPTOR fails only if another process holds the lock. Some cluster file systems
# have no locks at all, and uelu must still work there.
try_lock() {
  local status=0
  flock --nonblock --conflict-exit-code 75 "$1" "$2" 2>/dev/null || status=$?
  ((status != 75))
}

# wait_for_lock DESCRIPTOR WHAT
wait_for_lock() {
  try_lock --exclusive "$1" && return
  say "waiting for another uelu, which is $2"
  supervise flock "$1"
}

# usable_kilobytes [ROOT]: the machine's memory, or the least limit of this process's control groups.
usable_kilobytes() {
  local root=${1:-} kilobytes controllers group file bytes
  read -r _ kilobytes _ <"$root/proc/meminfo"
  [[ ! -r $root/proc/self/cgroup ]] || while IFS=: read -r _ controllers group; do
    [[ -z $controllers || $controllers == *memory* ]] || continue
    group=$root/sys/fs/cgroup${controllers:+/memory}${group%/}
    while [[ $group == "$root"/sys/fs/cgroup* ]]; do
      for file in "$group"/memory.{max,high,limit_in_bytes}; do
        [[ -r $file ]] && read -r bytes <"$file" && [[ $bytes =~ ^[0-9]+$ ]] || continue
        kilobytes=$((bytes / 1024 < kilobytes ? bytes / 1024 : kilobytes))
      done
      group=${group%/*}
    done
  done <"$root/proc/self/cgroup"
  echo "$kilobytes"
}

# One for each core and 2 GB of memory: a file that includes LibTorch needs that much to compile.
count_jobs() {
  local cores kilobytes
  cores=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)
  # shellcheck disable=SC2119 # Only the tests name a root.
  kilobytes=$(usable_kilobytes)
  local by_memory=$((kilobytes < 2000000 ? 1 : kilobytes / 2000000))
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((cores < by_memory ? cores : by_memory))}"
}
