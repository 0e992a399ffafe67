"""A hand-made counter that rewrites its line. The last val_loss is 0.5."""

import json

print(json.dumps({"step": 0, "val_loss": 2.5}))
for step in range(1, 41):
    print(f"\rbatch {step}/40", end="")
    if step % 10 == 0:
        print(json.dumps({"step": step, "val_loss": 2.5 - step / 20}))
