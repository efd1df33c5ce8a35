import pytest

from tests.prerequisites import need
from tests.scoring import oracles


@pytest.fixture(scope="session")
def nltk_wordnet(tmp_path_factory):
    need((oracles.WORDNET / "data.noun").exists(), "NLTK needs WordNet: apt-get install wordnet-base")
    return oracles.nltk_wordnet(tmp_path_factory.mktemp("nltk_data"))
