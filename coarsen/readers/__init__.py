"""Dialogues from the files that people hold. Importing this loads nothing heavy."""

from coarsen.core.report import Report
from coarsen.readers.inputs import Inputs
from coarsen.readers.options import CHAINS, FORMATS, ReadOptions
from coarsen.storage.files import InputFile

__all__ = ["CHAINS", "FORMATS", "InputFile", "Inputs", "ReadOptions", "Report"]
