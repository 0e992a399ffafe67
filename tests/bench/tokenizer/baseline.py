"""baseline.py TEXT FOLDER encodes a text with Hugging Face's tokenizers, at its best.

It takes batches of short documents, tracks no offsets, and neither copies nor stores the ids.
"""

import os
import sys
from pathlib import Path

from tokenizers import Tokenizer

DOCUMENT_CHARACTERS = 4096
DOCUMENTS_FOR_A_CORE = 256

tokenizer = Tokenizer.from_file(str(Path(sys.argv[2]) / "tokenizer.json"))
tokenizer.no_padding()
tokenizer.no_truncation()
batch_size = DOCUMENTS_FOR_A_CORE * len(os.sched_getaffinity(0))
tokens = 0
with open(sys.argv[1], encoding="utf-8") as file:
    while True:
        documents = (file.read(DOCUMENT_CHARACTERS) + file.readline() for _ in range(batch_size))
        batch = [document for document in documents if document]
        if not batch:
            break
        tokens += sum(map(len, tokenizer.encode_batch_fast(batch, add_special_tokens=False)))
print(f"tokenizers: {tokens} tokens")
