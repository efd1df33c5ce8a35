"""The built-in metrics, one module for each family."""

from scoring.metrics.bleu import Bleu
from scoring.metrics.chrf import Chrf
from scoring.metrics.classification import CLASSIFICATION
from scoring.protocol import Metric

BUILT_IN: tuple[type[Metric], ...] = (*CLASSIFICATION, Bleu, Chrf)
