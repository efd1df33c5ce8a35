"""Ask every route in an app's URL map in every way, and read its replies however they are packed."""

import base64
import hashlib
import html
import io
import itertools
import re
import zipfile
from urllib.parse import unquote_plus, urlencode

import pyarrow.parquet
from werkzeug.routing import BuildError

FORMATS = ("json", "csv", "markdown", "latex")
# A form's token and a chart's id differ from one request to the next, whatever the site holds.
_NOISE = re.compile(r'name="csrf_token" value="[^"]*"|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}')


def paths(app, rule, arguments):
    """The rule's paths. An argument that `arguments` does not know is tried with every value that it does."""
    every = list(dict.fromkeys(itertools.chain(*arguments.values())))
    names, found = sorted(rule.arguments), []
    for chosen in itertools.product(*(arguments.get(name, every) for name in names)):
        try:
            found.append(rule.build(dict(zip(names, chosen, strict=True)))[1])
        except (ValueError, TypeError, BuildError):
            continue
    assert found, f"no known value fits {rule}; add one to the arguments"
    return found


def _unpacked(content):
    if content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return "\n".join(f"{name}\n{_unpacked(archive.read(name))}" for name in archive.namelist())
    if content.startswith(b"PAR1"):
        return repr(pyarrow.parquet.read_table(io.BytesIO(content)).to_pylist())
    text = content.decode(errors="replace")
    return re.sub(r";base64,([\w+/=]+)", lambda found: _unpacked(base64.b64decode(found[1])), text)


def readable(response):
    """All that a reply tells: its status, the headers that hold names, and its body with every wrapping taken off."""
    with response:
        headers = [unquote_plus(response.headers.get(name, "")) for name in ("Location", "Content-Disposition")]
        text = html.unescape(_unpacked(response.get_data()))
    return _NOISE.sub("", "\n".join([str(response.status_code), *headers, text]))


def survey(app, client, arguments, needed, views, last, empty):
    """Each address worth asking, to the reply that `client`, who may see everything, gets there.

    Every GET route is asked with the `needed` parameters. One that reacts to any parameter at all is also asked in
    each of the `views` and formats, per task if it takes the task that way; `last` is added to the formats alone.
    The `empty` tasks, which have no submission to view, get the formats only. A reply that is nothing new is dropped.
    """
    replies, seen = {}, set()
    names = sorted({"format", "task", *needed, *last, *itertools.chain(*views)})

    def ask(path, query):
        address = f"{path}?{urlencode(query)}"
        reply = readable(client.get(address))
        digest = path, hashlib.sha256(reply.encode()).digest()
        if new := digest not in seen:
            seen.add(digest)
            replies[address] = reply
        return new

    for rule in (rule for rule in app.url_map.iter_rules() if "GET" in rule.methods):
        for path in paths(app, rule, arguments):
            ask(path, needed)
            if not ask(path, dict.fromkeys(names, "?")):
                continue
            bases = [needed]
            if "task" not in rule.arguments and path.startswith("/api/"):
                bases += [query for task in arguments["task"] if ask(path, query := needed | {"task": task})]
            for base in bases:
                for view in () if base.get("task") in empty or set(path.split("/")) & empty else views:
                    ask(path, base | view)
                for name in ("", *FORMATS):
                    ask(path, base | last | ({"format": name} if name else {}))
    return replies
