"""Reads a switch as Python spells it. With augment = true the loss is 1.0, and else 2.0."""

import argparse
import json

p = argparse.ArgumentParser()
p.add_argument("--augment", type=lambda s: s == "True")
print(json.dumps({"val_loss": 1.0 if p.parse_args().augment else 2.0}))
