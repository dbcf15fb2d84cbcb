import numpy as np
import pytest

from coarsen.annotation.annotator import annotator_for
from coarsen.annotation.tagging import TAGS
from coarsen.core.settings import Settings
from coarsen.pipeline.building.build import build

TRAIN = [
    "install firefox __eou__ __eot__ delete grub __eou__ ls -l __eou__ __eot__ "
    "firefox is horse __eou__ __eot__",
    "deleted grub firefox __eou__ __eot__ will install firefox horse __eou__ __eot__",
]
TEST = ["install zebra __eou__ __eot__"]
FIXED_TAGS = {
    **dict.fromkeys(["firefox", "grub", "horse", "zebra", "something"], "NN"),
    **dict.fromkeys(["install", "delete", "log"], "VB"),
    **{"deleted": "VBD", "is": "VBZ", "will": "MD", "in": "RP"},
}


@pytest.fixture(scope="session")
def build_lines(tmp_path_factory):
    """Build from lines with tags from a table, so that figures can be worked out by hand."""

    def tag(_, tokens):
        tags = [FIXED_TAGS.get(word, "UH") for words in tokens.lists() for word in words]
        return np.array([TAGS.index(tag) for tag in tags], np.uint8)

    def build_lines(*, name="data", options=None, **splits):
        folder = tmp_path_factory.mktemp("analysis")
        paths = {split: folder / f"{split}.txt" for split in splits}
        for split, lines in splits.items():
            paths[split].write_text("\n".join(lines) + "\n", encoding="utf-8")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(type(annotator_for(Settings()).tagger), "tag", tag)
            build(output=folder / name, tokenizer="none", workers=1, **paths, **options or {})
        return folder / name

    return build_lines


@pytest.fixture(scope="session")
def small(build_lines):
    """Each dialogue is a part of its own, and validation is empty."""
    return build_lines(train=TRAIN, test=TEST, options={"shard_size": 1})


@pytest.fixture(scope="session")
def built(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for corpus in ("ubuntu", "twitter"):
        build(examples / f"{corpus}.txt", output=folder / corpus, shard_size=300, workers=1)
    return folder
