"""The thesis's response metrics, with intervals and a paired bootstrap."""

from coarsen.evaluation.estimates import Evaluation
from coarsen.evaluation.scoring import evaluate

__all__ = ["Evaluation", "evaluate"]
