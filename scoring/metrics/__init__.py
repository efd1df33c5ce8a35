"""The built-in metrics, one module for each family."""

from scoring.metrics.bertscore import BertScore
from scoring.metrics.bleu import Bleu
from scoring.metrics.chrf import Chrf
from scoring.metrics.cider import Cider
from scoring.metrics.classification import CLASSIFICATION
from scoring.metrics.meteor import Meteor
from scoring.metrics.meteor2005 import Meteor2005
from scoring.metrics.rouge import RougeCoco
from scoring.protocol import Metric

BUILT_IN: tuple[type[Metric], ...] = (*CLASSIFICATION, Bleu, Chrf, Meteor, Meteor2005, Cider, RougeCoco, BertScore)
