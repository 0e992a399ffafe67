# shellcheck shell=bash
# Configuring and building. Needs process.sh and libtorch.sh.

# cached BUILD VARIABLE
cached() { sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt" 2>/dev/null || true; }

# configure ROOT PREFIX BUILD, if anything asks for it. CMake's cache keeps earlier choices.
configure() {
  local root=$1 prefix=$2 build=$3 libtorch search=$2 extra arguments=()
  choose_libtorch "$prefix"
  [[ ${libtorch:-$prefix} == "$prefix" ]] || search="$libtorch;$prefix"
  if [[ ! -f $build/build.ninja || ! $(cached "$build" CMAKE_HOME_DIRECTORY) -ef $root ||
    ! $(cached "$build" CMAKE_CXX_COMPILER) -ef $prefix/bin/c++ ||
    ($libtorch && $(cached "$build" CMAKE_PREFIX_PATH) != "$search") ]]; then
    arguments=(--fresh -G Ninja "-DCMAKE_PREFIX_PATH=$search"
      "-DCMAKE_C_COMPILER=$prefix/bin/cc" "-DCMAKE_CXX_COMPILER=$prefix/bin/c++"
      -DCMAKE_C_COMPILER_LAUNCHER=ccache
      "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache;sloppiness=pch_defines,time_macros")
  elif [[ -z ${UELU_CMAKE_ARGS:-} || $UELU_CMAKE_ARGS == "$(cached "$build" UELU_CMAKE_ARGS)" ]]; then
    return 0
  fi
  read -ra extra <<<"${UELU_CMAKE_ARGS:-}"
  supervise cmake -S "$root" -B "$build" --log-level=WARNING --no-warn-unused-cli \
    "${arguments[@]}" "${extra[@]}" "-DUELU_CMAKE_ARGS:INTERNAL=${UELU_CMAKE_ARGS:-}" ||
    fail "could not configure $build"
}

# has_no_work BUILD TARGETS... writes nothing.
has_no_work() { [[ $(ninja -C "$1" -f dry-run.ninja -n "${@:2}" 2>&1) == *"no work to do"* ]]; }

# is_up_to_date BUILD TARGETS...
is_up_to_date() {
  local build=$1 log
  shift
  log=$(ninja -C "$build" build.ninja 2>&1) || fail "$log"
  # A dry run of build.ninja itself would stop at the check of its globs, which is always due.
  ln -sf build.ninja "$build/dry-run.ninja"
  has_no_work "$build" "$@"
}

# For a host or worker that was started without the launcher, and so holds no lock.
is_running() {
  local executable
  for executable in /proc/[0-9]*/exe; do
    [[ ! $executable -ef $1 ]] || return 0
  done
  return 1
}

# ensure_built ROOT PREFIX BUILD TARGETS...
# Returns 1, with nothing replaced, if the build is out of date and in use. Either way the caller,
# and what it executes, is left holding a lock that marks the build as in use.
ensure_built() {
  local root=$1 prefix=$2 build=$3 building in_use stale=0
  shift 3
  local -x PATH=$prefix/bin:$PATH CCACHE_BASEDIR=$root
  if [[ -d $build && ! -w $build ]] && has_no_work "$build" "$@"; then
    exec {in_use}<"$build/in-use.lock"
    try_lock --shared "$in_use" || true
    return 0
  fi
  { mkdir -p "$build" && exec {building}>>"$build/building.lock" {in_use}<>"$build/in-use.lock"; } ||
    fail "cannot write in $build; set UELU_BUILD_DIR to another folder"
  wait_for_lock "$building" "building"
  configure "$root" "$prefix" "$build"
  if ! is_up_to_date "$build" "$@"; then
    if try_lock --exclusive "$in_use" && ! is_running "$build/bin/uelu-host"; then
      say "building in $build"
      supervise ninja -C "$build" -j "$(count_jobs)" "$@" || fail "the build failed"
    else
      stale=1
    fi
  fi
  try_lock --shared "$in_use"
  exec {building}>&-
  return "$stale"
}
