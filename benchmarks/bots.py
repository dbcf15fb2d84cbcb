"""How well --drop bots does without authors: python -m benchmarks.bots DATA"""

from collections import Counter
from pathlib import Path

import click

from benchmarks.masks import read_logs
from coarsen.cleaning.bots import BOT_MESSAGES, BotRemover
from coarsen.core.corpora import UBUNTU


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Hide the logs' authors, and compare what the form says with what the names say."""
    remover, counts = BotRemover(UBUNTU, ()), Counter[tuple[bool, bool]]()
    for dialogue in read_logs(data):
        by_name, by_form = map(remover.find_reasons, (dialogue, dialogue.without("author")))
        pairs = zip(by_name, by_form, strict=True)
        counts.update((name == BOT_MESSAGES, form == BOT_MESSAGES) for name, form in pairs)
    for label, is_bots in (("bots'", True), ("people's", False)):
        total = counts[is_bots, True] + counts[is_bots, False]
        print(f"{label} messages taken for a bot's: {counts[is_bots, True]:,} of {total:,}")


if __name__ == "__main__":
    main()
