"""The built-in metrics, one module for each family."""

from scoring.metrics.answers import ExactMatch, TokenF1
from scoring.metrics.bertscore import BertScore
from scoring.metrics.bleu import Bleu
from scoring.metrics.chrf import Chrf
from scoring.metrics.cider import Cider
from scoring.metrics.classification import CLASSIFICATION, F1Samples
from scoring.metrics.correlation import Kendall, Pearson, Spearman
from scoring.metrics.edits import Cer, Ter, Wer
from scoring.metrics.extracted import AnswerMatch, MajorityVote, Unparsed
from scoring.metrics.item_scores import Mean, PassAt
from scoring.metrics.kappa import Kappa
from scoring.metrics.meteor import Meteor
from scoring.metrics.meteor15 import Meteor15
from scoring.metrics.meteor2005 import Meteor2005
from scoring.metrics.probabilities import AveragePrecision, Brier, LogLoss, RocAuc
from scoring.metrics.ranking import Map, Mrr, Ndcg, PrecisionAt, RecallAt
from scoring.metrics.regression import R2, Mae, Rmse, Rmsle
from scoring.metrics.rouge import Rouge1, Rouge2, RougeL, RougeLsum
from scoring.metrics.rouge_coco import RougeCoco
from scoring.metrics.spans import SpanF1, SpanPrecision, SpanRecall
from scoring.protocol import Metric

BUILT_IN: tuple[type[Metric], ...] = (
    *CLASSIFICATION,
    *(Bleu, Chrf, Meteor, Meteor2005, Cider, RougeCoco, BertScore),
    *(Kappa, F1Samples),
    *(Rouge1, Rouge2, RougeL, RougeLsum, Ter, Wer, Cer, ExactMatch, TokenF1, Meteor15),
    *(Rmse, Mae, Rmsle, R2, Pearson, Spearman, Kendall),
    *(RocAuc, AveragePrecision, LogLoss, Brier),
    *(SpanF1, SpanPrecision, SpanRecall),
    *(Map, Mrr, Ndcg, PrecisionAt, RecallAt),
    *(AnswerMatch, PassAt, MajorityVote, Unparsed, Mean),
)
