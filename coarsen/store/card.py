"""README.md, the data set's card. Its header tells `datasets.load_dataset` where the rows are."""

from coarsen.store.layout import SPLITS, WORDS
from coarsen.store.manifest import Manifest

_CARD = """\
---
configs:
- config_name: default
  data_files:
{data_files}
---

# {title} dialogues with coarse sequences

Made by coarsen, in format version {version}. The fingerprint is `{fingerprint}`.

| split | dialogues | utterances | word tokens | parts |
|---|--:|--:|--:|--:|
{splits}

| path | content |
|---|---|
| `parquet/SPLIT/` | One row an utterance: its text, tokens, tags and coarse sequences |
| `arrays/SPLIT/` | The same utterances as packed ids with markers, ready to be memory-mapped |
| `vocab/STREAM.parquet` | The ids of each stream: {streams} |
| `manifest.json` | The settings, and the SHA-256 of every input and every file |

```python
datasets.load_dataset(FOLDER)
duckdb.sql(f"SELECT * FROM '{{FOLDER}}/parquet/*/*.parquet'")
coarsen.Dataset(FOLDER, split="{split}")
```

The text keeps the licence of the corpus that it came from.
"""


def card(manifest: Manifest) -> str:
    splits = [split for split in SPLITS if manifest.splits[split]]
    return _CARD.format(
        data_files="\n".join(f"  - split: {s}\n    path: parquet/{s}/*.parquet" for s in splits),
        title=manifest.corpus.name.title(),
        version=manifest.format_version,
        fingerprint=manifest.fingerprint,
        splits="\n".join(_row(manifest, split) for split in splits),
        streams=", ".join(f"`{s}` ({size:,})" for s, size in manifest.vocabularies.items()),
        split=splits[0],
    )


def _row(manifest: Manifest, split: str) -> str:
    total = manifest.total(split)
    counts = (total.dialogues, total.utterances, total.tokens[WORDS], len(manifest.splits[split]))
    return f"| {split} | {' | '.join(f'{count:,}' for count in counts)} |"
