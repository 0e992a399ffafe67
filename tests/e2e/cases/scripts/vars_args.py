import argparse
import json

p = argparse.ArgumentParser()
p.add_argument("--width", default=32)
print(vars(p.parse_args()))
print(json.dumps({"val_loss": 1.5}))
