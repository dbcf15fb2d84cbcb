import random
import re
import string

from coarsen.cleaning.masking.masker import Masker
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from tests.dialogues import batch_of as named_batch


def batch_of(*dialogues):
    """A message is an author, a text and perhaps more columns, or the text of two who alternate."""
    unnamed = (
        [(None, m, {"sender": "ab"[n % 2]}) if isinstance(m, str) else m for n, m in enumerate(d)]
        for d in dialogues
    )
    return named_batch(*unnamed)


def masked(*messages, mask="all", **options):
    return Masker(Settings(mask=mask, **options))(batch_of(messages), Report())


def texts_of(*messages, **options):
    return masked(*messages, **options).values("text")


def check(marked, **options):
    """Mask a text in which `«card:4111…»` marks what must go, and where all else must stay."""
    lines = marked if isinstance(marked, list) else [marked]
    given = [re.sub(r"«\w+:|»", "", line) for line in lines]
    found = texts_of(*given, **options)
    assert found == [re.sub(r"«(\w+):[^»]*»", r"<\1>", line) for line in lines], found


def invented(shape, seed=0):
    """Fill in `{a20}` with 20 letters and digits, so that no scanner takes a file for a leak.

    `h` is hexadecimal, `d` digits, `U` capitals and digits and `l` letters. `w` adds `-` and `_`.
    """
    mixed = string.ascii_letters + string.digits
    alphabets = {"a": mixed, "w": mixed + "-_", "h": "0123456789abcdef", "d": string.digits}
    alphabets |= {"U": string.ascii_uppercase + "234567", "l": string.ascii_letters}
    draw = random.Random(f"{shape}{seed}")
    return re.sub(
        r"\{([awhdUl])(\d+)\}", lambda m: "".join(draw.choices(alphabets[m[1]], k=int(m[2]))), shape
    )
