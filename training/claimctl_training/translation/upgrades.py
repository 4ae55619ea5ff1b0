"""Upgrades the records of older translators, embeddings, unfinished runs and ablations.

An older record names a `revision` of the method, where a missing one means 1. Its upgrade lists
the defaults that have changed since, so that the command which began the run still resumes it.
"""

from typing import Any

_FIRST_DEFAULTS = {
    "objective": "srxlnet",
    "pretrain_rounds": 1,
    "normalize_spelling": False,
}
_ADDED = {
    "fine_tuning_rate": 1.0,
    "normalize_spelling": True,
    "random_order_share": 0.0,
    "random_trees": False,
}
_OTHER_DROPOUT = "its translators were trained with more dropout than this version applies"


def upgrade_run(record: dict[str, Any]) -> dict[str, Any]:
    settings = dict(record.get("settings", {}))  # Embeddings inside a work folder have none.
    is_first = settings.pop("revision", 1) == 1
    defaults = {"traversal": "root"} | (_FIRST_DEFAULTS if is_first else {})
    return record | {"settings": _ADDED | defaults | settings, "defaults": defaults}


def upgrade_ablation(record: dict[str, Any]) -> dict[str, Any]:
    """Also close a first-revision study to new runs, which could not be compared with its own."""
    plans = {}
    for data, plan in record["plans"].items():
        is_first = plan["settings"].get("revision", 1) == 1
        plans[data] = upgrade_run(plan) | {"closed_because": _OTHER_DROPOUT if is_first else None}
    return record | {"plans": plans}
