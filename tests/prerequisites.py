"""What some tests need beyond Python: they skip without it on a user's machine, and fail without it in CI."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"


def need(present, reason):
    if present:
        return
    if os.environ.get("CI"):
        pytest.fail(f"nothing may skip in CI: {reason}")
    pytest.skip(reason)


def shared(relative):
    """A path in the folder of real shared tasks that lies beside the checkout."""
    path = SHARED / relative
    need(path.exists(), f"../shared/{relative} is absent")
    return path


def module(name, install):
    need(importlib.util.find_spec(name), f"{name} is not installed: {install}")


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    need(path, f"{names[0]} is not on PATH")
    return path
