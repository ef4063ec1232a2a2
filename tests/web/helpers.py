"""A console on loopback, and clients for it."""

import socket
import time
from contextlib import contextmanager

import httpx

from edge_palm.service.web.passwords import issue_token

PASSWORD = "correct horse battery"
PATIENCE_S = 120


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def eventually(probe):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := probe()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def url_of(door):
    return f"http://127.0.0.1:{door.services.config.console.port}"


def client(url, verify=False, **headers):
    return httpx.Client(
        base_url=url, headers=headers, verify=verify, timeout=PATIENCE_S, trust_env=False
    )


@contextmanager
def signed_in(url, name="", **options):
    with client(url, Origin=url, **options) as browser:
        browser.post("/sign-in", data={"password": PASSWORD, "name": name})
        assert browser.cookies
        yield browser


def with_token(door, name, scope):
    token = issue_token(door.services.manager, name, scope)
    return client(url_of(door), Authorization=f"Bearer {token}")


def last_event(door, kind):
    return next(e for e in door.services.manager.store.events(limit=200) if e.type == kind)
