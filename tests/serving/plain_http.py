"""Requests to a server as curl would send them."""

import http.client
from contextlib import closing


def connection_to(server, offset=0):
    port = server.endpoint.port + offset
    return closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60))


def post(server, path, body, headers=None, offset=0):
    with connection_to(server, offset) as connection:
        connection.request("POST", path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode()
