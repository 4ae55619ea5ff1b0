import json
from pathlib import Path

import pytest
import yaml

from tests.fixtures.tools import DEPLOY, output_of, run_tool

SETTINGS = {
    "CLAIMCTL_TOKEN": "t0ken",
    "CLAIMCTL_REPOSITORY": "/srv/models",
    "GRAFANA_PASSWORD": "p",
}


def services(*files):
    flags = [f"--file={DEPLOY / name}" for name in ("compose.yaml", *files)]
    config = output_of("docker-compose", *flags, "config", "--format=json", env=SETTINGS)
    return json.loads(config)["services"]


@pytest.fixture(scope="module")
def cpu():
    return services()


def test_triton_gets_the_token_shared_memory_and_a_read_only_repository(cpu):
    triton = cpu["triton"]
    (volume,) = triton["volumes"]
    assert triton["environment"]["CLAIMCTL_TOKEN"] == "t0ken"
    assert int(triton["shm_size"]) == 2**30
    assert (volume["source"], volume["target"]) == ("/srv/models", "/models")
    assert volume["read_only"]


def test_only_loopback_is_published_and_never_the_metrics_port(cpu):
    ports = [port for service in cpu.values() for port in service["ports"]]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert sorted(port["target"] for port in ports) == [3000, 8000, 8001, 9090]


def test_a_gpu_is_reserved_only_with_the_gpu_file(cpu):
    reserved = services("compose.gpu.yaml")["triton"]["deploy"]["resources"]["reservations"]
    assert reserved["devices"] == [{"driver": "nvidia", "count": 1, "capabilities": ["gpu"]}]
    assert "deploy" not in cpu["triton"]


@pytest.mark.parametrize("name", SETTINGS)
def test_a_missing_secret_or_repository_is_named(name):
    file = f"--file={DEPLOY / 'compose.yaml'}"
    result = run_tool("docker-compose", file, "config", env={**SETTINGS, name: ""})
    assert result.returncode != 0
    assert name in result.stderr


def test_the_services_find_their_files_and_each_other(cpu):
    mounts = [*cpu["prometheus"]["volumes"], *cpu["grafana"]["volumes"]]
    assert all(Path(mount["source"]).exists() for mount in mounts if mount["type"] == "bind")
    build = cpu["triton"]["build"]
    assert Path(build["context"], build["dockerfile"]).is_file()
    (job,) = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    assert job["static_configs"] == [{"targets": ["triton:8002"]}]
