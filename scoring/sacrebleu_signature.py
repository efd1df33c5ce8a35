"""The signature that sacreBLEU prints for the same score. Reviewers of translation papers ask for that one."""

_SMOOTHING = {"floor": "floor[0.10]", "add-k": "add-k[1.00]"}
_SIGNED_BY_NAME = ("13a", "none", "zh", "char", "intl", "flores101", "flores200")


def sacrebleu_signature(signature: str) -> str | None:
    """From one of this library's signatures. None if sacreBLEU has no such metric, or could not sign its options."""
    name, *parts = signature.split("|")
    options = dict(part.partition("=")[::2] for part in parts)
    try:
        fields = {"bleu": _bleu, "chrf": _chrf, "ter": _ter}[name](options)
        if fields is None:
            return None
        fields = {"nrefs": options["refs"], **fields, "version": _installed_version()}
    except KeyError:  # another metric, or a plug-in that has one of these names
        return None
    return "|".join(f"{key}:{value}" for key, value in fields.items())


def _installed_version() -> str:
    from importlib.metadata import version  # slow to import, and most metrics do without

    return version("sacrebleu")


def _yes_if(condition: bool) -> str:
    return "yes" if condition else "no"


def _tokenizer(name: str) -> str | None:
    if name.endswith("-mecab"):  # these sign with the versions of MeCab and of its dictionary
        from sacrebleu.metrics.bleu import BLEU

        try:
            return str(BLEU(tokenize=name).tokenizer_signature)
        except RuntimeError:  # it is installed only where the scoring is done
            return None
    if name == "spm":
        return "flores101"
    return name if name in _SIGNED_BY_NAME else None


def _bleu(options: dict[str, str]) -> dict[str, str] | None:
    tokenizer = _tokenizer(options["tokenize"])
    if tokenizer is None or options["order"] != "4" or options["brevity"] != "exp":
        return None
    return {
        "case": "lc" if options["lowercase"] == "true" else "mixed",
        "eff": _yes_if(options["effective_order"] == "true"),
        "tok": tokenizer,
        "smooth": _SMOOTHING.get(options["smooth"], options["smooth"]),
    }


def _chrf(options: dict[str, str]) -> dict[str, str] | None:
    if options["beta"] != "2":  # sacreBLEU shows another beta only in the metric's name
        return None
    return {
        "case": "lc" if options["lowercase"] == "true" else "mixed",
        "eff": _yes_if(options["eps_smoothing"] == "false"),
        "nc": "6",
        "nw": options["word_order"],
        "space": "no",
    }


def _ter(options: dict[str, str]) -> dict[str, str] | None:
    return {
        "case": "mixed" if options["case_sensitive"] == "true" else "lc",
        "tok": "tercom",
        "norm": _yes_if(options["normalized"] == "true"),
        "punct": _yes_if(options["no_punct"] == "false"),
        "asian": _yes_if(options["asian_support"] == "true"),
    }
