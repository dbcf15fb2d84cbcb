"""Write the derived lists into resources/lexicon.

apt-cache dumpavail > index.txt
python -m training.lexicon channel.txt.gz index.txt /usr/share/dict/american-english

The dictionary is Debian's `wamerican`. Another index gives other packages, and so another
fingerprint for every data set.
"""

from pathlib import Path

import click

from coarsen.annotation.lexicon import BUILTIN
from coarsen.annotation.lexicon.folder import read_entries
from training.lexicon.activities import activities
from training.lexicon.lists import HERE, forms_by_name, names_by_form, read_list, write_list
from training.lexicon.logs import read_usage
from training.lexicon.misspellings import foreseen, misspellings
from training.lexicon.packages import packages, read_index

DERIVED = {
    "activities.txt": "The 192 activities of I. V. Serban's thesis (Representation Learning for "
    "Dialogue Systems, 2019), each with its synonyms and their conjugations.",
    "activities-misspelt.txt": "Misspellings of those verbs in the Ubuntu IRC logs.",
    "entities-packages.txt": "Packages that people name in the Ubuntu IRC logs, beyond those of "
    "the topical lists. The packages of one piece of software share its name.",
    "entities-misspelt.txt": "Misspellings of entities in the Ubuntu IRC logs, and the usual slips "
    "in the commonest forms.",
}
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("logs", type=_FILE)
@click.argument("index", type=_FILE)
@click.argument("dictionary", type=_FILE)
def main(logs: Path, index: Path, dictionary: Path) -> None:
    usage, indexed = read_usage(logs), read_index(index)
    ordinary = {
        *dictionary.read_text(encoding="utf-8").lower().split(),
        *(word for entry in read_entries(HERE / "rejected.txt") for word in entry.forms),
    }
    topical = [path for path in sorted(BUILTIN.glob("entities*.txt")) if path.name not in DERIVED]
    conjugated = activities()
    verbs, curated = names_by_form(conjugated), names_by_form(read_list(*topical))
    mined = packages(indexed, usage, curated, ordinary)
    # In `find: !find, find command` the name alone is no form, and so has no misspellings.
    unlisted = {word for path in topical for entry in read_entries(path) for word in entry.removals}
    entities = {form: name for form, name in (curated | mined).items() if form not in unlisted}
    commands = read_list(*BUILTIN.glob("commands*.txt"))
    correct = ordinary.union(indexed, verbs, entities, commands)
    slips = foreseen(entities, usage, correct) | misspellings(entities, usage, correct)
    for entry in read_entries(HERE / "slips.txt"):
        slips |= dict.fromkeys(entry.forms, entities[entry.name])
    lists = (
        conjugated,
        forms_by_name(misspellings(verbs, usage, correct)),
        forms_by_name(mined),
        forms_by_name(slips),
    )
    for (name, about), entries in zip(DERIVED.items(), lists, strict=True):
        write_list(BUILTIN / name, about, entries)


if __name__ == "__main__":
    main()
