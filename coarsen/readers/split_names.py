"""The split that a file is named for, in the words that Hugging Face's folders use."""

import re

_WORDS = {
    "train": "train|training",
    "validation": "validation|valid|val|dev",
    "test": "test|testing|eval|evaluation",
}
_ANY = "|".join(f"(?P<{split}>{words})" for split, words in _WORDS.items())
_NAMED = re.compile(rf"(?<![^-._ /0-9])(?:{_ANY})(?![^-._ /0-9])", re.IGNORECASE)


def split_named_in(path: str) -> str | None:
    """`train` for `train/1.json` or `data/train-00000.parquet`, and None for `train_test.csv`."""
    if not _NAMED.search(path):
        return None
    found = ({match.lastgroup for match in _NAMED.finditer(part)} for part in path.split("/"))
    return next((splits.pop() for splits in found if len(splits) == 1), None)


def splits_named_in(paths: list[str]) -> list[str | None]:
    """Each file's split. One word alone, as in logs of `#ubuntu-dev`, must open the names."""
    splits = list(map(split_named_in, paths))
    is_alone = len(set(splits) - {None}) == 1
    if is_alone and not all(any(map(_NAMED.match, path.split("/"))) for path in paths):
        return [None] * len(paths)
    return splits
