"""Small logs in the layouts that the harnesses' versions write. Their questions and outputs are model-written."""

import io
import json
import zipfile
from statistics import fmean

STAMP = "2025-02-01T10-00-00.000001"
PASSED = [1, 1, 0, 1, 0, 1]


def question(number):
    return f"What is {number} plus {number}?"


def output(number, passed):
    return f"The answer is {2 * number + (not passed)}."


def lm_eval_rows(passed=PASSED, prompt="Q: "):
    """Two filters, of which the strict one never finds an answer."""
    return [
        {
            "doc_id": number,
            "doc": {"question": question(number), "answer": str(2 * number), "subject": "ab"[number % 2]},
            "target": str(2 * number),
            "arguments": {"gen_args_0": {"arg_0": prompt + question(number), "arg_1": {"until": ["Q:"]}}},
            "resps": [[output(number, right)]],
            "filtered_resps": ["[invalid]"],
            "filter": name,
            "metrics": ["exact_match", "bleu"],
            "exact_match": float(right and name == "loose"),
            "bleu": ["a reference", "an output"],
        }
        for name in ("loose", "strict")
        for number, right in enumerate(passed)
    ]


def write_lm_eval(folder, passed=PASSED, *, model="org/m", tasks=("sums",), stamp=STAMP, rows=None, version="0.4.13"):
    figures = {"exact_match,loose": fmean(passed), "exact_match_stderr,loose": 0.1, "bleu,loose": 31.5}
    figures |= {"exact_match,strict": 0.0, "alias": "a name"}
    config = {"metric_list": [{"metric": "exact_match", "aggregation": "mean"}, {"metric": "bleu"}]}
    results = {
        "results": {"suite": {"alias": "suite"}} | dict.fromkeys(tasks, figures),
        "group_subtasks": {"part": list(tasks), "suite": ["part"]},
        "configs": dict.fromkeys(tasks, config),
        "n-samples": {task: {"original": len(passed), "effective": len(passed)} for task in tasks},
        "config": {"model_args": f"pretrained={model},api_key=a-secret"},
    }
    rows = rows or lm_eval_rows(passed)
    if version != "0.4.13":
        rows = [{key: value for key, value in row.items() if key not in ("filter", "metrics")} for row in rows]
    folder.mkdir(parents=True, exist_ok=True)
    for task in tasks:
        if version == "0.4.2":
            listed = [row | {"arguments": [list(row["arguments"]["gen_args_0"].values())]} for row in rows]
            (folder / f"pretrained__m_{task}.jsonl").write_text(json.dumps(listed, indent=2))
        else:
            (folder / f"samples_{task}_{stamp}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / ("results.json" if version == "0.4.2" else f"results_{stamp}.json")).write_text(json.dumps(results))
    return folder


def inspect_log(passed=PASSED, model="lab/m"):
    about = {"created": "2025-02-01T10:00:00+01:00", "task": "evals/sums", "model": model, "config": {"epochs": 1}}
    about["dataset"] = {"samples": len(passed), "sample_ids": list(range(1, len(passed) + 1))}
    metrics = {"accuracy": {"value": fmean(passed)}, "stderr": {"value": 0.1}, "f1": {"value": 0.25}}
    samples = [
        {
            "id": number + 1,
            "epoch": 1,
            "input": question(number),
            "target": str(2 * number),
            "messages": [{"role": "user", "content": question(number)}],
            "output": {"choices": [{"message": {"content": [{"type": "text", "text": "attachment://1"}]}}]},
            "scores": {"match": {"value": "IC"[right]}},
            "attachments": {"1": output(number, right)},
        }
        for number, right in enumerate(passed)
    ]
    results = {"total_samples": len(passed), "scores": [{"name": "match", "scorer": "match", "metrics": metrics}]}
    return {"version": 2, "status": "success", "eval": about, "results": results, "samples": samples}


def as_eval(log, header="header.json"):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", "{}")
        for sample in log["samples"]:
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
        archive.writestr(header, json.dumps({key: value for key, value in log.items() if key != "samples"}))
    return out.getvalue()
