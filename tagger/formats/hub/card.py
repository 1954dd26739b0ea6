"""What a data set's card declares. See https://huggingface.co/docs/hub/datasets-manual-configuration."""

import json
from typing import Any, NamedTuple

import huggingface_hub as hf

from tagger.formats.hub.client import download


class Card(NamedTuple):
    """Both fields are keyed by the subset's name."""

    configs: dict[str, dict[str, Any]]
    features: dict[str, dict[str, Any]]

    @staticmethod
    def read(repo: str, commit: str, files: list[str]) -> "Card":
        """Read README.md, and the file in which older repositories keep their features."""
        metadata: dict[str, Any] = {}
        features = {}
        if "README.md" in files:
            metadata = hf.DatasetCard.load(download(repo, commit, "README.md")).data.to_dict()
        if "dataset_infos.json" in files:
            infos = json.loads(download(repo, commit, "dataset_infos.json").read_bytes())
            features = {name: info.get("features") or {} for name, info in infos.items()}
        for info in _as_list(metadata.get("dataset_info")):
            features[str(info.get("config_name", "default"))] = {f["name"]: f for f in info.get("features") or []}
        return Card({str(config["config_name"]): config for config in _as_list(metadata.get("configs"))}, features)

    @property
    def default_subset(self) -> str | None:
        return next((name for name, config in self.configs.items() if config.get("default")), None)

    def features_of(self, subset: str | None) -> dict[str, Any] | None:
        """Return a subset's features. A card that has only one set of them may give it any name."""
        if len(self.features) == 1 and len(self.configs) <= 1:
            return next(iter(self.features.values()))
        return self.features.get(subset or "default")

    def patterns(self, subset: str | None) -> list[tuple[str, str]]:
        """Return each glob pattern of a subset's files after the name of its split."""
        entries = _as_list(self.configs.get(subset or "", {}).get("data_files"))
        entries = [entry if isinstance(entry, dict) else {"split": "train", "path": entry} for entry in entries]
        return [(str(entry["split"]), path) for entry in entries for path in _as_list(entry["path"])]

    def folder(self, subset: str | None) -> str:
        return self.configs.get(subset or "", {}).get("data_dir", "").strip("/")


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []
