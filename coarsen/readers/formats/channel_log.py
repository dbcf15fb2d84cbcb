"""A channel's log. `irc/` has its syntax, and `stages/channels.py` finds its conversations."""

from coarsen.core.corpora import UBUNTU
from coarsen.readers.format import Format, Joining
from coarsen.readers.formats.irc import recognizes
from coarsen.readers.source import Source

FORMAT = Format(
    Source.filled_lines, lambda head: recognizes(head.lines), UBUNTU, Joining.LOGS, is_text=True
)
