import stat
import subprocess

import pytest

from leaderboard.cli import ownership
from tests.commands import COMMAND, Commands, serving
from tests.harness import GOLD, lines, toml, wrong_on


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "benchmark.toml").write_text(toml())
    for name, labels in {"gold": GOLD, "a/run": wrong_on(1), "b/run": wrong_on(4), "short": GOLD[1:]}.items():
        (path := tmp_path / f"{name}.txt").parent.mkdir(exist_ok=True)
        path.write_bytes(lines(labels))
    return tmp_path


def campaign(run, folder):
    run.run("benchmark", "create", folder)
    token = run.json("team", "create", "Ants")["token"]
    files = [folder / "a/run.txt", folder / "short.txt", folder / "b/run.txt"]
    assert [each["status"] for each in run.json("submit", "topics", files[0], "--check")] == ["checked"]
    result = run.run("--token", token, "submit", "topics", *files, status=1)
    assert result.stderr.startswith("note: Once a task's gold is published, the outputs")
    assert "short.txt" in result.stderr
    listed = [(each["team"], each["system"], each["scores"]["accuracy"]) for each in run.json("submissions", "topics")]
    assert listed == [("Ants", "a", 0.9), ("Ants", "b", 0.6)]
    assert run.json("compare", "topics", "a", "b")["difference"] == pytest.approx(0.3)
    assert run.json("--token", token, "pick", 2)["picked"] is True
    run.run("--token", token, "withdraw", 1)
    assert [row["system"] for row in run.json("board", "topics")["rows"]] == ["b"]
    return token


def test_without_a_server(folder):
    run = Commands("--data", folder / "site")
    campaign(run, folder)
    assert "0.6000" in run.run("history", "topics").stdout
    assert "entered" in run.run("diff", "topics", "2020-01-01", "2999-01-01").stdout
    assert "topics" in run.run("system", "b").stdout
    assert run.json("sql", "SELECT count(*) AS n FROM submissions") == [{"n": 2}]
    run.run("export", "topics", folder / "copy")
    assert "0.6000" in (folder / "copy/index.html").read_text()
    assert [each["status"] for each in run.json("submit", "topics", folder / "gold.txt", "--no-wait")] == ["queued"]


@pytest.mark.long
def test_with_a_server_and_by_its_url(folder):
    run = Commands("--data", folder / "site")
    with serving(folder / "site") as server:
        token = campaign(run, folder)
        assert stat.S_IMODE((folder / "site/server.json").stat().st_mode) == 0o600
        remote = Commands("--url", server.url)
        assert "token" in remote.run("submit", "topics", folder / "gold.txt", status=1).stderr
        assert remote.json("--token", token, "submit", "topics", folder / "gold.txt")[0]["scores"]["accuracy"] == 1
        run.run("token", "revoke", run.json("token", "list")[0]["id"])
        assert "revoked" in remote.run("--token", token, "board", "topics", status=1).stderr
    assert "no answer" in remote.run("board", "topics", status=1).stderr
    assert run.json("board", "topics")["total"] == 2


def test_a_second_command_waits_and_says_so(tmp_path):
    arguments = [COMMAND, "--data", tmp_path, "benchmark", "list", "--format", "json"]
    with ownership.own(tmp_path):
        second = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert "waiting" in second.stderr.readline()
    assert (second.communicate()[0], second.returncode) == ("[]\n", 0)


def test_mistakes_get_a_message_and_the_right_status(folder):
    run = Commands("--data", folder / "site")
    run.run("benchmark", "create", folder)
    assert '"topics"' in run.run("board", "topcs", status=1).stderr
    assert '"accuracy"' in run.run("board", "topics", "--metric", "acuracy", status=1).stderr
    assert "absent.txt" in run.run("submit", "topics", folder / "absent.txt", status=1).stderr
    run.run("board", "topics", "--average", "median", status=2)


def test_metrics_lists_scales_and_options():
    bleu = next(each for each in Commands().json("metrics") if each["name"] == "bleu")
    assert (bleu["scale"], "tokenize" in [option["name"] for option in bleu["options"]]) == ([0, 100], True)


@pytest.mark.long
def test_the_demo_keeps_out_of_a_real_site(folder):
    Commands("--data", folder / "site").run("benchmark", "create", folder)
    demo = subprocess.run([COMMAND, "--data", folder / "site", "demo", "--port", "0"], capture_output=True, text=True)
    assert (demo.returncode, "not the demo" in demo.stderr) == (1, True)


def test_a_public_export_leaves_no_hidden_page_of_an_earlier_one(tmp_path):
    (tmp_path / "benchmark.toml").write_text(toml(tasks=[{"private": 0.5}]))
    (tmp_path / "gold.txt").write_bytes(lines(GOLD))
    run, copy = Commands("--data", tmp_path / "site"), tmp_path / "copy"
    run.run("benchmark", "create", tmp_path)
    run.run("export", "topics", copy, "--all")
    assert (copy / "private-task-test.html").exists()
    (copy / "mine.html").touch()
    run.run("export", "topics", copy)
    assert sorted(page.name for page in copy.glob("*.html")) == ["index.html", "mine.html"]

    (tmp_path / "old.csv").write_text("system,file\nsvm,absent.txt\n")
    assert 'line 2: there is no file "absent.txt"' in run.run("import", "topics", tmp_path / "old.csv", status=1).stderr


def test_a_fault_of_the_product_is_not_told_as_the_user_s_mistake(monkeypatch):
    monkeypatch.setattr("scoring.catalogue", lambda: int("a fault"))
    with pytest.raises(ValueError, match="a fault"):
        Commands().run("metrics")
