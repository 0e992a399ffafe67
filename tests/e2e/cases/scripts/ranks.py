"""Two workers each print the loss of their own half of the data: 1.0 and 3.0."""

import json
import multiprocessing as mp
import time


def work(rank: int) -> None:
    time.sleep(0.2 * rank)
    print(json.dumps({"step": 1, "val_loss": 1.0 + 2 * rank}))


if __name__ == "__main__":
    workers = [mp.Process(target=work, args=(rank,)) for rank in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
