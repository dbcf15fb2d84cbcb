"""README.md, the data set's card. Its header tells `datasets.load_dataset` where the rows are."""

from hashlib import sha256

from coarsen.cleaning.masking.kinds import describe_masks
from coarsen.store.layout import SPLITS, WORDS
from coarsen.store.manifest import Manifest

_CARD = """\
---
configs:
- config_name: default
  description: "Rows {digest}"
  data_files:
{data_files}
---

# {title} dialogues with coarse sequences

Made by coarsen, in format version {version}. The fingerprint is `{fingerprint}`.

| split | dialogues | utterances | word tokens | parts |
|---|--:|--:|--:|--:|
{splits}
{account}
| path | content |
|---|---|
| `parquet/SPLIT/` | One row an utterance: its text, tokens, tags and coarse sequences |
| `arrays/SPLIT/` | The same utterances as packed ids with markers, ready to be memory-mapped |
| `vocab/STREAM.parquet` | The ids of each stream: {streams} |
| `dropped/` | The place of each record that was left out, and the reason |
| `history/` | For `--append`. It has messages that were left out, so delete it before sharing |
| `manifest.json` | The settings, and the SHA-256 of every input and every file |

```python
datasets.load_dataset(FOLDER)
duckdb.sql(f"SELECT * FROM '{{FOLDER}}/parquet/*/*.parquet'")
coarsen.Dataset(FOLDER, split="{split}")
```

The text keeps the licence of the corpus that it came from.
{masks}"""


def card(manifest: Manifest) -> str:
    splits = [split for split in SPLITS if manifest.splits[split]]
    return _CARD.format(
        data_files="\n".join(f"  - split: {s}\n    path: parquet/{s}/*.parquet" for s in splits),
        digest=_rows_digest(manifest),
        account=_account(manifest),
        masks=describe_masks(manifest.settings, is_old=manifest.has_old_masks),
        title=manifest.corpus.name.title(),
        version=manifest.format_version,
        fingerprint=manifest.fingerprint,
        splits="\n".join(_row(manifest, split) for split in splits),
        streams=", ".join(f"`{s}` ({size:,})" for s, size in manifest.vocabularies.items()),
        split=[*splits, *SPLITS][0],
    )


def _row(manifest: Manifest, split: str) -> str:
    total = manifest.total(split)
    counts = (total.dialogues, total.utterances, total.tokens[WORDS], len(manifest.splits[split]))
    return f"| {split} | {' | '.join(f'{count:,}' for count in counts)} |"


def _rows_digest(manifest: Manifest) -> str:
    """Hash the rows for the header, since `datasets` caches by that and the folder's name."""
    hashes = (manifest.files[paths.parquet] for paths, _ in manifest.parts())
    return sha256(" ".join(hashes).encode()).hexdigest()


def _account(manifest: Manifest) -> str:
    rows = [f"| Left out {reason} | {count:,} |" for reason, count in manifest.left_out.items()]
    rows += [f"| Masked {kind} | {count:,} |" for kind, count in manifest.masked.items()]
    if not rows or not manifest.account:
        return ""
    read = f"| Dialogues read | {manifest.account.read:,} |"
    return "\n".join(["", "| step | count |", "|---|--:|", read, *rows, ""])
