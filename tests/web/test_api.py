import io

import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator, validate

from tests.harness import GOLD

VIEWS = ["board", "compare?first=a&second=b", "pairwise", "history", "diff?start=2020-01-01&end=2030-01-01"]
ODD = ["\0", "é" * 300, "-1", "9" * 30, "nan", "0001-01-01", "9999-12-31", "a=b", "%", "<script>", ""]


def test_the_description_is_valid_and_covers_every_api_route(site):
    spec = site.request("GET", "/openapi.json", None).json
    validate(spec, cls=OpenAPIV31SpecValidator)
    rules = [rule for rule in site.app.url_map.iter_rules() if rule.rule.startswith("/api/")]
    assert sum(len(methods) for path, methods in spec["paths"].items() if path.startswith("/api/")) == len(rules)
    upload = spec["paths"]["/api/v1/benchmarks/{benchmark}/submissions"]["post"]
    assert "multipart/form-data" in upload["requestBody"]["content"]
    assert upload["security"] == [{"token": []}]
    assert spec["paths"]["/api/v1/benchmarks/{benchmark}/board"]["get"]["security"] == [{"token": []}, {}]


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "nowhere", 404),
        ("GET", "submissions/99999999999999999999", 404),
        ("GET", "benchmarks/topics/board?revision=99", 404),
        ("GET", "benchmarks/topics/board?limit=many", 422),
        ("POST", "benchmarks/topics/board", 405),
        ("POST", "benchmarks/topics/submissions", 422),
        ("POST", "teams", 400),
    ],
)
def test_errors_are_problem_documents(site, method, path, status):
    site.create()
    response = site.request(method, f"/api/v1/{path}", status=status)
    assert (response.content_type, response.json["status"]) == ("application/problem+json", status)
    assert response.json["detail"]


def test_an_upload_over_the_limit_is_told_the_limit(site):
    site.create()
    site.app.config["MAX_CONTENT_LENGTH"] = 100
    data = {"file": (io.BytesIO(b"a\n" * 100), "run.txt")}
    assert "limit" in site.api("POST", "benchmarks/topics/submissions", status=413, data=data)["detail"]


def test_replies_to_a_signed_in_viewer_are_private(site):
    site.create()
    for path in ("/benchmarks/topics", "/api/v1/benchmarks/topics/board"):
        assert "private" in site.request("GET", path).headers["Cache-Control"]


@pytest.mark.long
@pytest.mark.parametrize("view", VIEWS)
def test_no_parameter_causes_a_server_error(site, view):
    site.create(timezone="Pacific/Kiritimati")
    site.submit(GOLD, "a")
    site.submit(GOLD[::-1], "b")
    route, _, required = view.partition("?")
    spec = site.request("GET", "/openapi.json").json["paths"][f"/api/v1/benchmarks/{{benchmark}}/{route}"]["get"]
    given = dict(pair.split("=") for pair in required.split("&") if pair)
    client = site.app.test_client()
    for path in (f"/api/v1/benchmarks/topics/{route}", f"/benchmarks/topics/{route}".removesuffix("/board")):
        assert client.get(path, query_string=given).status_code == 200
        for name in (each["name"] for each in spec["parameters"] if each["in"] == "query"):
            for value in ODD:
                assert client.get(path, query_string=given | {name: value}).status_code < 500, (path, name, value)


def test_a_long_form_field_is_not_blamed_on_the_file(site_on_duckdb):
    site_on_duckdb.create()
    assert "description" in site_on_duckdb.upload(GOLD, status=422, description="x" * 600_000)["detail"]
    assert "field" in site_on_duckdb.upload(GOLD, status=413, description="x" * 5_000_000)["detail"]
