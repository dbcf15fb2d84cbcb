"""Read and write word lists in the lexicon's syntax."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from coarsen.lexicon.syntax import read_entries
from coarsen.paths import replacing

HERE = Path(__file__).parent


def read_list(*paths: Path) -> dict[str, list[str]]:
    return {entry.name: entry.forms for path in paths for entry in read_entries(path)}


def format_entries(entries: Mapping[str, Iterable[str]]) -> str:
    lines = []
    for name, forms in entries.items():
        others = ", ".join(form for form in dict.fromkeys(forms) if form != name)
        lines.append(f"{name}: {others}\n" if others else f"{name}\n")
    return "".join(lines)


def write_list(path: Path, header: str, body: str) -> None:
    comment = "".join(f"# {line}\n" for line in header.splitlines())
    with replacing(path) as draft:
        draft.write_text(f"{comment}\n{body}", encoding="utf-8", newline="\n")
