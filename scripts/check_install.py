"""Install the project as a user would, outside the checkout, and see that its demo serves scored boards."""

import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("LEADERBOARD_", "PYTHONPATH"))}


def check_demo(command: Path, folder: Path) -> None:
    folder.mkdir()
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    demo = [command, "demo", "--port", "0"]
    with subprocess.Popen(demo, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", next(line for line in server.stdout if line.startswith("Serving")))[0]
            for benchmark in ("digits", "translation", "captions"):
                rows = json.load(fetch(f"{url}/api/v1/benchmarks/{benchmark}/board"))["rows"]
                assert sum(row["rank"] is not None for row in rows) >= 8, rows
                assert rows[0]["system"] in fetch(f"{url}/benchmarks/{benchmark}").read().decode()
            for path in ("/static/site.css", "/docs/swagger-ui.css", "/benchmarks/digits/history"):
                assert fetch(url + path).read()
            # These use Arrow, which takes other paths where pandas is not installed, as here.
            for arguments in (
                ["leaderboard-demo", "sql", "SELECT max(submitted_at) FROM scores"],
                ["leaderboard-demo", "export", "digits", "copy"],
                ["leaderboard-demo", "backup", "site.zip"],
                ["restored", "restore", "site.zip"],
            ):
                run = [command, "--data", *arguments]
                subprocess.run(run, cwd=folder, env=ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        build = [sys.executable, "-m", "build", "--wheel", "--outdir", scratch, ROOT]
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
        venv.create(scratch / "venv", with_pip=True)
        pip = [scratch / "venv/bin/python", "-m", "pip", "--quiet"]
        for kind, source in {"wheel": next(scratch.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}.items():
            subprocess.run([*pip, "install", "--constraint", ROOT / "constraints.txt", source], check=True)
            check_demo(scratch / "venv/bin/leaderboard", scratch / kind)
            subprocess.run([*pip, "uninstall", "--yes", "eval-leaderboard"], check=True)
            print(f"The demo runs from the {kind} install.", flush=True)


if __name__ == "__main__":
    main()
