"""Standard scores, which count standard deviations, and what they are worth with few units or after several tries."""

import math
from statistics import NormalDist
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from scoring.arrays import Floats

SIGNIFICANCE = 0.05
Z = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)
"""1.96: a 95% interval reaches this many standard deviations to each side."""

Number = TypeVar("Number", float, Floats)

# With so few degrees of freedom, the approximation below is too wide.
_FIRST_STUDENTS = {1: 12.706, 2: 4.303, 3: 3.182}

# Normal scores, and minus the logarithm of the chance to exceed each. Past 37 a float cannot hold that chance.
_SCORES = np.linspace(0, 37, 741)
_RARITIES = np.array([-math.log(math.erfc(score / math.sqrt(2)) / 2) for score in _SCORES])


def _wallace(freedom: Number) -> Number:
    """By Wallace's approximation (1959), log(1 + t**2 / freedom) is this times the normal score squared."""
    return ((8 * freedom + 3) / (8 * freedom + 1)) ** 2 / freedom


def student(freedom: int) -> float:
    """What Z becomes if the deviation has only so many degrees of freedom."""
    return _FIRST_STUDENTS.get(freedom) or math.sqrt(freedom * math.expm1(_wallace(freedom) * Z**2))


def z_for_units(units: float) -> float:
    """What Z becomes if the deviation comes from resampling only so many units.

    That is Student's t. Resamples also understate a variance by (units - 1) / units.
    """
    freedom = max(units - 1, 1)
    return math.sqrt((freedom + 1) * math.expm1(_wallace(freedom) * Z**2))


def from_student(gaps: Floats, freedoms: Floats) -> Floats:
    """The normal scores of gaps whose deviations were stretched by `student`, which is right only for a gap of Z."""
    factors = _wallace(freedoms)
    return np.asarray(np.sqrt(np.log1p((gaps / Z) ** 2 * np.expm1(factors * Z**2)) / factors))


def from_best_of(scores: Floats, tries: ArrayLike) -> Floats:
    """The normal scores that are so many times as likely as these."""
    return np.asarray(np.interp(np.interp(scores, _SCORES, _RARITIES) - np.log(tries), _RARITIES, _SCORES))


def z_for_best_of(tries: float) -> float:
    """The score that `from_best_of` turns into Z."""
    return float(from_best_of(np.array([Z]), 1 / tries)[0])
