"""Write constraints.txt: the version of each dependency in this environment, which is the one that is tested."""

from importlib.metadata import distributions
from pathlib import Path

HEADER = "# The tested versions. Upgrade the environment, pass the tests, then run `make lock`.\n"
NOT_PINNED = {"eval-leaderboard", "pip", "setuptools"}

# A local suffix such as +cpu names one machine's build of a version.
pins = {f"{each.name}=={each.version.partition('+')[0]}" for each in distributions() if each.name not in NOT_PINNED}
Path(__file__).resolve().parent.parent.joinpath("constraints.txt").write_text(
    HEADER + "".join(f"{pin}\n" for pin in sorted(pins, key=str.lower))
)
