"""Prints the scalars that TensorBoard finds under a folder, by run and tag.

Each is a list of its step, its value and its wall time.
"""

import json
import sys

from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer

if __name__ == "__main__":
    events = EventMultiplexer().AddRunsFromDirectory(sys.argv[1]).Reload()
    found = {
        run: {
            tag: [[event.step, event.value, event.wall_time] for event in events.Scalars(run, tag)]
            for tag in tags["scalars"]
        }
        for run, tags in events.Runs().items()
    }
    print(json.dumps(found))
