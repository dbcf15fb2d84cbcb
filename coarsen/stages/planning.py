"""Cut the inputs into read tasks."""

from collections.abc import Iterator

from coarsen.core.dialogue import batched
from coarsen.readers import Inputs
from coarsen.readers.tasks import ReadAlready, ReadTask


def read_tasks(inputs: Inputs, characters: int) -> Iterator[ReadTask]:
    """Tasks of about this much text each, which give the dialogues in the input's order.

    What the driver itself leaves out on the way goes to `inputs.report`.
    """
    position = 0
    for batch in batched(inputs, characters):
        yield ReadAlready.of(batch, inputs.position - position)
        position = inputs.position
