"""Tell the user how far the reading has come, and afterwards what it left out."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from coarsen.core.dialogue import Dialogue
from coarsen.readers import Inputs

_DIALOGUES_PER_UPDATE = 256


@contextmanager
def reporting(inputs: Inputs, *, progress: bool) -> Iterator[Iterator[Dialogue]]:
    if progress and sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(total=inputs.size, unit="B", unit_scale=True, leave=False) as bar:

            def dialogues() -> Iterator[Dialogue]:
                for count, dialogue in enumerate(inputs):
                    if count % _DIALOGUES_PER_UPDATE == 0:
                        bar.set_postfix_str(f"{count:,} dialogues", refresh=False)
                        bar.update(inputs.position - bar.n)
                    yield dialogue

            yield dialogues()
    else:
        yield iter(inputs)
    for line in inputs.report.lines():
        print(line, file=sys.stderr)
