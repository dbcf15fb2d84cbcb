"""Dialogues from the files that people hold. Importing this loads nothing heavy."""

from coarsen.core.report import Report
from coarsen.readers.formats.table import FORMATS
from coarsen.readers.inputs import Inputs
from coarsen.storage.files import InputFile

__all__ = ["FORMATS", "InputFile", "Inputs", "Report"]
