"""Dialogues from the files that people hold. Importing this loads nothing heavy."""

from coarsen.readers.files import InputFile
from coarsen.readers.inputs import Inputs
from coarsen.readers.options import CHAINS, FORMATS, ReadOptions
from coarsen.readers.report import Report

__all__ = ["CHAINS", "FORMATS", "InputFile", "Inputs", "ReadOptions", "Report"]
