"""Contextual token vectors from a Hugging Face model. Importing this module imports torch, which takes seconds."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
import transformers
from transformers.utils.hub import cached_file

from scoring.arrays import Array
from scoring.errors import ScoringError, TemporarilyUnavailable

MOST_TOKENS = 512

_BATCH_TOKENS = {"cpu": 1024, "cuda": 16384}
_BORROWERS = ("bart", "longformer", "led", "mvp")
_HUB_SECONDS = 5
_MODEL_FILES = (".json", ".txt", ".model", ".safetensors", ".bin")


class Encoder:
    """A model cut off after one layer. Its weights are loaded when they are first needed."""

    def __init__(self, model: str, revision: str, layer: int, offline: bool) -> None:
        self._name = model
        self.revision = revision
        self._pinned: dict[str, Any] = (
            {} if Path(model).is_dir() else {"revision": revision, "local_files_only": offline}
        )
        with _loading(model):
            self._config = transformers.AutoConfig.from_pretrained(model, trust_remote_code=False, **self._pinned)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False, **self._pinned)
        if layer > self._config.num_hidden_layers:
            raise ScoringError(f"bertscore: {model} has {self._config.num_hidden_layers} layers, so no layer {layer}")
        self._config.num_hidden_layers = layer
        if isinstance(windows := getattr(self._config, "attention_window", None), list):
            self._config.attention_window = windows[:layer]  # Longformer has one for each layer
        # RoBERTa and GPT-2 saw a space before every word in training, the first included. bert-score gives none to the
        # models that borrow their tokenizer, which only transformers 4 tells apart by its class.
        self.borrows_tokenizer = self._config.model_type in _BORROWERS
        is_spaced = type(self._tokenizer).__name__.startswith(("Roberta", "GPT2")) and not self.borrows_tokenizer
        self._space = " " if is_spaced else ""
        self._limit = min(MOST_TOKENS, self._tokenizer.model_max_length)
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self.markers = {self._tokenizer.cls_token_id, self._tokenizer.sep_token_id} - {None}

    def tokenize(self, texts: Sequence[str]) -> tuple[list[tuple[int, ...]], list[bool]]:
        """Each text's token ids with the model's markers around them, and whether it had to be cut."""
        # The tokenizer refuses lone surrogates.
        texts = [self._space + text.strip().encode(errors="replace").decode() if text.strip() else "" for text in texts]
        rows = self._tokenizer(texts, truncation=True, max_length=self._limit + 1)["input_ids"]
        cut = [len(row) > self._limit for row in rows]
        for at in np.flatnonzero(cut):
            rows[at] = self._tokenizer(texts[at], truncation=True, max_length=self._limit)["input_ids"]
        return [tuple(row) for row in rows], cut

    def embed(self, rows: Sequence[tuple[int, ...]]) -> Iterator[tuple[tuple[int, ...], Array]]:
        """Each distinct row with its (tokens, width) unit vectors, in batches of similar length to save padding."""
        waiting = sorted(set(rows) - {()}, key=lambda row: (-len(row), row))
        done = 0
        while done < len(waiting):
            longest = len(waiting[done])
            batch = waiting[done : done + max(1, _BATCH_TOKENS[self._device] // longest)]
            done += len(batch)
            ids = np.full((len(batch), longest), self._tokenizer.pad_token_id or 0)
            mask = np.arange(longest) < np.array([len(row) for row in batch])[:, None]
            ids[mask] = np.concatenate(batch)
            model = self._model
            with torch.inference_mode():
                inputs = {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
                states = model(**{name: torch.from_numpy(array).to(self._device) for name, array in inputs.items()})[0]
                vectors = torch.nn.functional.normalize(states, dim=-1).cpu().numpy()
            for row, padded in zip(batch, vectors, strict=True):
                yield row, padded[: len(row)].copy()

    @cached_property
    def _model(self) -> Any:
        with _loading(self._name):
            model, report = transformers.AutoModel.from_pretrained(
                self._name, config=self._config, trust_remote_code=False, output_loading_info=True, **self._pinned
            )
        # transformers fills in missing weights at random. The pooler, which many checkpoints lack, is not used.
        if missing := sorted(name for name in report["missing_keys"] if "pooler" not in name):
            raise ScoringError(f"bertscore: {self._name} lacks {len(missing)} of its weights, such as {missing[0]}")
        if self._config.is_encoder_decoder:
            model = model.get_encoder()
        return model.float().to(self._device).eval()


def load(model: str, layer: int) -> Encoder:
    offline = _is_hub_down(model)
    return _encoder(model, _revision(model, offline), layer, offline)


def _is_hub_down(model: str) -> bool:
    """Asked once and briefly, since transformers would try each file again and again, for minutes."""
    if Path(model).is_dir() or huggingface_hub.constants.HF_HUB_OFFLINE:
        return False
    try:
        huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(model, "config.json"), timeout=_HUB_SECONDS)
    except Exception as error:  # each version of the hub's client has its own
        status = getattr(getattr(error, "response", None), "status_code", None)
        return status == 429 or status >= 500 if status else not isinstance(error, ValueError)
    return False


# Splits and tasks that use the same model share one copy of it.
_encoder = lru_cache(maxsize=2)(Encoder)


def _revision(model: str, offline: bool) -> str:
    """The hub's commit, or for a folder a digest of the files that make the model."""
    if not Path(model).is_dir():
        with _loading(model):
            return Path(str(cached_file(model, "config.json", local_files_only=offline))).parent.name
    digest = hashlib.sha256()
    for path in sorted(Path(model).iterdir()):
        if path.suffix in _MODEL_FILES and path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


@contextmanager
def _loading(model: str) -> Iterator[None]:
    """Quietly, since transformers would list the weights of every layer left out on purpose."""
    logging: Any = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        if _is_hub_down(model):
            raise TemporarilyUnavailable(f'bertscore: "{model}" is not cached, and the hub cannot be reached') from None
        cause = str(error).strip().partition("\n")[0]
        raise ScoringError(f'bertscore: cannot load "{model}" as a hub name or a folder: {cause}') from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
