"""Several servers of the same claim models as one backend."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from claimctl.engine.values import Limits, ServedModels
from claimctl_client.backends.failover import Failover
from claimctl_client.backends.triton import Client, RemoteBackend


class Replicas(RemoteBackend):
    def __init__(self, clients: Sequence[Client]) -> None:
        channels = [client.channel for client in clients]
        failover = Failover(channels, lambda channel: RemoteBackend(channel).describe(), _identity)
        super().__init__(failover)
        self.servers = len({client.url for client in clients})
        self.unreachable = failover.unreachable
        described = list(failover.descriptions.values())
        limits = [asdict(models.limits) for models in described]
        tightest = {name: min(each[name] for each in limits) for name in limits[0]}
        self._models = replace(described[0], limits=Limits(**tightest))

    def describe(self) -> ServedModels:
        return self._models


def _identity(models: ServedModels) -> dict[str, Any]:
    return {
        "generator": models.generator,
        "version of the draw": models.draw_version,
        "generator's engine": models.generator_engine,
        "scorer": models.scorer,
        "scorer's engine": models.scorer_engine,
        "splitter version": models.splitter_version,
    }
