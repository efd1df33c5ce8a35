import io
from collections import Counter

import pytest

from leaderboard.benchmarks.definitions import bundle, parsing
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.errors import Invalid
from leaderboard.files import Limits
from tests.harness import GOLD, lines, toml, zipped


@pytest.mark.parametrize(
    ("keys", "mentions"),
    [
        ({"titel": "x"}, 'unknown key "titel"; did you mean "title"?'),
        ({"tasks": [{"metric": ["f1"]}]}, 'task 1: unknown key "metric"; did you mean "metrics"?'),
        ({"tasks": [{"tracks": ["a"]}]}, "belongs above the first [[tasks]]"),
        ({"tasks": [{"metrics": ["acuracy"]}]}, '"accuracy"'),
        ({"tasks": [{"metrics": ["bleu"]}]}, "this one is classification"),
        ({"tasks": [{"metrics": ["accuracy", "accuracy"]}]}, "listed twice"),
        ({"tasks": [{}, {}]}, "listed twice"),
        ({"slug": "a/b"}, "slug"),
        ({"timezone": "Europe/Pariss"}, '"Europe/Paris"'),
        ({"closes": "2025-01-01T12:00:00"}, "needs an offset"),
        ({"opens": "2025-02-01", "closes": "2025-01-01"}, "closes before it opens"),
        ({"max_total": 0}, "max_total"),
        ({"blind": "yes"}, "blind"),
        ({"tasks": [{"private": 1.5}]}, "private"),
    ],
)
def test_a_bad_definition_names_its_fault(keys, mentions):
    with pytest.raises(Invalid) as refusal:
        parsing.parse(toml(**keys).encode()).rules()
    assert mentions in str(refusal.value)


def test_a_task_overrides_the_benchmark_and_bare_dates_are_whole_local_days():
    text = toml(blind=True, timezone="Asia/Tokyo", tasks=[{"slug": "a", "blind": False}, {"slug": "b"}])
    first, second = parsing.parse(f"opens = 2025-01-10\ncloses = 2025-01-20\n{text}".encode()).rules().tasks
    assert (first.blind, second.blind) == (False, True)
    assert (str(first.opens), str(first.closes)) == ("2025-01-09 15:00:00+00:00", "2025-01-20 14:59:59.999999+00:00")


@pytest.mark.parametrize("path", ["../secret.txt", "a/../../secret.txt", "/secret.txt", "..\\secret.txt", "C:\\x.txt"])
def test_paths_stay_inside_a_zip(path):
    content = zipped({"task/benchmark.toml": toml(tasks=[{"gold": path}]), "secret.txt": "a\n"})
    with pytest.raises(Invalid, match="outside"):
        bundle.unpack(content, Limits())


def test_a_link_out_of_the_folder_is_refused(tmp_path):
    (tmp_path / "secret.txt").write_text("a\n")
    (folder := tmp_path / "task").mkdir()
    (folder / "benchmark.toml").write_text(toml())
    (folder / "gold.txt").symlink_to(tmp_path / "secret.txt")
    with pytest.raises(Invalid, match="outside"):
        bundle.pack(folder)


def test_a_zipped_folder_is_read_within_the_limit():
    content = zipped({"task/benchmark.toml": toml(), "task/gold.txt": "a\n" * 1000, "__MACOSX/task/benchmark.toml": ""})
    assert list(bundle.unpack(content, Limits()).files) == ["gold.txt"]
    with pytest.raises(Invalid, match="limit"):
        bundle.unpack(content, Limits(unpacked_bytes=1000))


def test_a_benchmark_with_one_bad_task_stores_nothing(site):
    for fault, mentions in [
        ({"gold": "glod.txt"}, '"gold.txt"'),
        ({"metrics": ["f1"]}, "positive"),
        ({"labels": ["a", "b"]}, '"c"'),
        ({"slices": ["domain"]}, "domain"),
        ({"source": "short.txt"}, "has 1 line,"),
    ]:
        detail = site.create({"short.txt": b"x\n"}, status=422, tasks=[{}, {"slug": "second", **fault}])["detail"]
        assert "second" in detail
        assert mentions in detail
    assert "zip" in site.api("POST", "benchmarks", status=422, data={"file": (io.BytesIO(b"no"), "x.zip")})["detail"]
    assert site.get("benchmarks") == []
    site.create()
    site.create(status=409)


def test_chinese_gold_is_warned_of_only_where_13a_is_named(site):
    gold = {"gold.txt": lines(["我们明天早上去学校。"] * 3)}
    assert site.create(gold, tasks=[{"type": "generation", "metrics": ["bleu"]}])["notes"] == []
    named = site.create(gold, slug="named", tasks=[{"type": "generation", "metrics": ["bleu:tokenize=13a"]}])
    assert "tokenize=13a does not split" in named["notes"][0]


def stored_items(site, slug="topics"):
    today = site.site.today(slug)
    return items_of(site.site, today.rules.task("test"), today.gold("test"))


def test_the_private_split_is_stratified_repeatable_and_depends_on_the_gold(site):
    gold = ["common"] * 180 + ["rare"] * 20
    for slug, labels in {"topics": gold, "again": gold, "other": [*gold[:-1], "common"]}.items():
        site.create({"gold.txt": lines(labels)}, slug=slug, draft=True, tasks=[{"private": 0.3}])
    splits = stored_items(site).splits
    private = Counter(label for label, split in zip(gold, splits, strict=True) if split == "private")
    assert private == {"common": 54, "rare": 6}
    assert stored_items(site, "again").splits == splits != stored_items(site, "other").splits


def test_item_columns_join_by_id_and_a_usage_column_splits(site):
    gold = lines(["id,label", *(f"x{at},{label}" for at, label in enumerate(GOLD))])
    items = lines(["id,Usage,size", *(f"x{at},{'Private' if at < 3 else 'Public'},s{at}" for at in range(9, -1, -1))])
    site.create({"gold.txt": gold, "items.csv": items}, tasks=[{"items": "items.csv", "slices": ["size"]}])
    stored = stored_items(site)
    assert (stored.references, stored.tags) == (GOLD, {"size": [f"s{at}" for at in range(10)]})
    assert stored.positions["private"] == [0, 1, 2]


def test_a_no_break_space_is_named_as_the_cause(site_on_duckdb):
    text = toml(title="A\u00a0title").replace("type = ", "type\u00a0= ")
    assert "line 5 has a no-break space" in site_on_duckdb.create({"benchmark.toml": text}, status=422)["detail"]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"row_rules": 1}, 'unknown key "row_rules"'),
        ({"tasks": [{"language": "de"}]}, "a classification task has no language"),
        ({"tasks": [{"type": "regression", "metrics": ["mae"], "unknown_labels": "wrong"}]}, "has no unknown labels"),
    ],
)
def test_a_key_that_would_do_nothing_or_harm_is_refused(site_on_duckdb, keys, cause):
    assert cause in site_on_duckdb.create(status=422, **keys)["detail"]
