"""Fails, and then a logger says goodbye, as experiment trackers do."""

import atexit
import sys

atexit.register(print, "tracker: run closed", file=sys.stderr)
raise ValueError("width must be even")
