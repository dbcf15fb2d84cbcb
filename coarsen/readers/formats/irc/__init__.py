"""A chat channel's log, as the Ubuntu archive, ZNC, irssi and WeeChat write it."""

from coarsen.readers.formats.irc.syntax import recognizes

__all__ = ["recognizes"]
