#!/usr/bin/env bash
# Conda runs this after it installs the package. Packaging and installing change the plugins' sizes
# and times, so their index must be written again. Without it, each command starts more slowly.
plugins=("$PREFIX"/lib/uelu/*.so)
"$PREFIX/bin/uelu-host" index "$PREFIX/lib/uelu" "${plugins[@]/#/--library=}"
