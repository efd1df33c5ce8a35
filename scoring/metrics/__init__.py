"""The built-in metrics, one module for each family."""

from scoring.metrics.bertscore import BertScore
from scoring.metrics.bleu import Bleu
from scoring.metrics.chrf import Chrf
from scoring.metrics.cider import Cider
from scoring.metrics.classification import CLASSIFICATION
from scoring.metrics.correlation import Kendall, Pearson, Spearman
from scoring.metrics.meteor import Meteor
from scoring.metrics.meteor2005 import Meteor2005
from scoring.metrics.regression import R2, Mae, Rmse, Rmsle
from scoring.metrics.rouge import RougeCoco
from scoring.protocol import Metric

RESERVED: tuple[type[Metric], ...] = (*CLASSIFICATION, Bleu, Chrf, Meteor, Meteor2005, Cider, RougeCoco, BertScore)
"""Those of release 0.1.0, whose names no plug-in can take. A plug-in may be older than any later built-in metric."""

BUILT_IN: tuple[type[Metric], ...] = (*RESERVED, Rmse, Mae, Rmsle, R2, Pearson, Spearman, Kendall)
