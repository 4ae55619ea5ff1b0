from unittest.mock import Mock

import pytest

from claimctl.engine.values import Sampling
from claimctl.errors import UnavailableError
from claimctl_client.backends.failover import Failover
from claimctl_client.backends.triton import RemoteBackend


def test_a_stream_that_ends_before_its_first_answer_names_the_server():
    channel = Mock(url="pot:8001", stream=lambda *_: (answer for answer in ()))
    backend = RemoteBackend(Failover([channel], lambda _: {}, dict))
    with pytest.raises(UnavailableError, match="pot:8001 closed the stream before the claim ended"):
        next(backend.stream(Sampling()))
