"""Object localisation: how well each predicted box, [left, top, right, bottom], overlaps the gold one."""

import numpy as np


class ParticipantVisibleError(Exception):
    """The team sees its text. It sees nothing of any other error."""


def area(boxes):
    return (boxes[:, 2:] - boxes[:, :2]).clip(min=0).prod(axis=1)


def score(solution, submission, row_id_column_name):
    try:
        ours = np.array(submission["box"].tolist(), float).reshape(len(submission), 4)
    except (KeyError, TypeError, ValueError):
        raise ParticipantVisibleError('each item needs a "box" of four numbers') from None
    gold = np.array(solution["box"].tolist(), float)
    shared = area(np.hstack([np.maximum(ours, gold)[:, :2], np.minimum(ours, gold)[:, 2:]]))
    overlap = shared / (area(ours) + area(gold) - shared)
    return {"mean_iou": overlap.mean(), "miss_rate": (overlap < 0.5).mean()}
