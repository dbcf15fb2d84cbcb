"""Dialogues from the files that people hold. Importing this loads nothing heavy."""

from coarsen.core.report import Report
from coarsen.files.inputs import InputFile
from coarsen.readers.formats.table import FORMATS
from coarsen.readers.inputs import Inputs

__all__ = ["FORMATS", "InputFile", "Inputs", "Report"]
