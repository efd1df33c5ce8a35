"""Whatever a team and its organisers do, the team sees no more distinct scores than its quota allows."""

import random

import pytest

from tests.accounts.people import file
from tests.files.samples import wmt
from tests.harness import ADMIN

TEXTS = [f"the cat number {at} sat on the mat" for at in range(4)]
TRACKS = ["closed", "open"]
NAMES = ["s1", "s2", "s3"]


def several_systems(chance):
    """Few enough distinct files that the same one is often sent again."""
    start = 3 * chance.randrange(3)
    return wmt(
        {'id="d"': {f'hyp system="{name}"': [text[start + n :] for text in TEXTS] for n, name in enumerate(NAMES)}}
    )


@pytest.mark.long
@pytest.mark.parametrize("seed", range(3))
def test_a_random_campaign(site_on_duckdb, seed):
    site, chance = site_on_duckdb, random.Random(seed)
    files = {"refs.xml": wmt({'id="d"': {'ref lang="en"': TEXTS}})}
    rules = {
        "tasks": [{"type": "generation", "gold": "refs.xml", "metrics": ["chrf"]}],
        "tracks": TRACKS,
        "max_total": 1,
    }
    site.create(files, **rules)
    token, seen, ids = site.team("Sly"), set(), []

    def attempt(method, path, token, **request):
        headers = {"Authorization": f"Bearer {token}"}
        reply = site.app.test_client().open(f"/api/v1/{path}", method=method, headers=headers, **request)
        assert reply.status_code in (200, 202, 409, 429), reply.text

    for step in range(70):
        action = chance.choice(["upload"] * 3 + ["rename", "rename", "withdraw", "track", "rules"]) if ids else "upload"
        site.clock.advance(seconds=1)
        if action == "upload":
            fields = {
                "system": chance.choice([*NAMES, *NAMES, ""]),
                "track": chance.choice(TRACKS),
                "description": step,
            }
            fields["file"] = file(several_systems(chance).encode(), "run.xml")
            attempt("POST", "benchmarks/topics/submissions", token, data=fields)
        elif action == "rename":
            attempt("PATCH", f"submissions/{chance.choice(ids)}", token, json={"system": chance.choice(NAMES)})
        elif action == "withdraw":
            attempt("DELETE", f"submissions/{chance.choice(ids)}", token)
        elif action == "track":
            attempt("PATCH", f"submissions/{chance.choice(ids)}", ADMIN, json={"track": chance.choice(TRACKS)})
        else:
            rules |= {"rows": chance.choice(["team", "system"]), "tracks": chance.sample(TRACKS, 2)}
            rules |= {"max_total": 2} if step > 45 else {}
            site.update(files, **rules)
        site.drain()
        listed = site.get("benchmarks/topics/submissions", token)
        ids = [each["id"] for each in listed]
        seen |= {each["scores"]["chrf"] for each in listed}
        assert len(seen) <= rules["max_total"] * len(TRACKS), step
    assert len(seen) >= 2
