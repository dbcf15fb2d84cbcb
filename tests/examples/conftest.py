import pytest

DIALOGUES = [
    ("my wifi broke after the upgrade", "which driver do you use ?", "try the old kernel"),
    ("is there a video player ?", "install vlc"),
    ("grub does not show windows", "run sudo update-grub", "that found the partition"),
    ("where are the apache logs ?", "look in the log folder"),
]


@pytest.fixture(scope="package")
def replies():
    return [f"{turn} __eou__" for dialogue in DIALOGUES for turn in dialogue[1:]]


@pytest.fixture(scope="package")
def few(run, tmp_path_factory):
    """A data set whose three splits hold the same few dialogues."""
    folder = tmp_path_factory.mktemp("few")
    lines = ("".join(f"{turn} __eou__ __eot__ " for turn in turns) for turns in DIALOGUES)
    options = []
    for split in ("train", "validation", "test"):
        options += [f"--{split}", folder / f"{split}.txt"]
    text = "\n".join(lines) + "\n"
    for path in options[1::2]:
        path.write_text(text)
    run("build", *options, "-o", folder / "data", "--workers", 1)
    return folder / "data"
