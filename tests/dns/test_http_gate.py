"""The gate on a URL, against servers on loopback."""

import pytest
from werkzeug import Response

import firstup
from firstup import Failed, Ready, Waiting
from firstup.dns.gates import http
from firstup.gates.base import GateRun
from tests.dns.servers import Tree
from tests.support.api_server import ApiServer
from tests.support.gates import polling
from tests.support.http_stub import serving
from tests.support.mocked import register


def polls(**arguments):
    gate = register(lambda: firstup.HttpGate("shop", **arguments) and None)["shop"].inputs
    return polling(http.HttpCheck, GateRun(gate["condition"], gate.get("access") or {}))


@pytest.mark.parametrize(
    ("reply", "arguments", "verdict"),
    [
        (Response("ok", 204), {}, Ready),
        (Response("", 503), {}, Waiting),
        (Response("", 302, {"Location": "/login"}), {}, Waiting),
        (Response("", 302, {"Location": "/login"}), {"status": 302}, Ready),
        (Response("", 200), {"status": [401, 403]}, Waiting),
        (Response("état: prêt"), {"contains": "prêt"}, Ready),
        (Response("starting"), {"contains": "ready"}, Waiting),
    ],
)
def test_one_request_is_sent_with_the_headers_and_no_message_has_more_than_the_host(reply, arguments, verdict):
    asked = []
    with (
        serving(lambda request: asked.append((request.full_path, request.headers["Authorization"])) or reply) as url,
        polls(url=f"{url}/health?key=hunter2", headers={"Authorization": "Bearer t"}, **arguments) as poll,
    ):
        status = poll()
    assert (type(status), asked) == (verdict, [("/health?key=hunter2", "Bearer t")])
    assert "hunter2" not in repr(status)


def test_a_certificate_is_verified():
    with ApiServer(lambda *_: (429, {}, {"Retry-After": "7"})).running() as server:
        with polls(url=server.url) as poll:
            assert (poll().seen, server.requests) == ("the certificate of 127.0.0.1 is not trusted", [])
        with polls(url=server.url, ca_certificate=server.certificate.decode()) as poll:
            assert poll().retry_after == 7
        with polls(url=server.url, ca_certificate="ca.pem") as poll:
            assert isinstance(poll(), Failed)


@pytest.mark.parametrize("private", [False, True])
def test_no_resolver_is_asked_before_the_name_exists(monkeypatch, private):
    looked_up = []

    def look_up(host, *_):
        looked_up.append(host)
        raise OSError(0, "Name or service not known")

    monkeypatch.setattr("socket.create_connection", lambda address, *_, **__: look_up(address[0]))
    monkeypatch.setenv("no_proxy", "*")
    with Tree().running() as tree, polls(url="http://www.shop.test/", private=private) as poll:
        monkeypatch.setattr(http, "Network", tree.network)
        assert ("does not exist in public DNS" in poll().seen, bool(looked_up)) == (not private, private)
        assert not tree.cache_heard_of("www")
        tree.publish("www.shop.test", "A", "127.0.0.1")
        assert poll().seen == "no answer from www.shop.test"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"url": "shop.example.com"}, "must be a URL"),
        ({"url": "file:///etc/passwd"}, "must be a URL"),
        ({"url": "https://shop.example.com:port/"}, "must be a URL"),
        ({"url": "https://me:hunter2@shop.example.com"}, "Pass an `Authorization` header"),
        ({"url": "https://shop.example.com", "headers": {"A": "hunter2\r\nB: c"}}, "one line"),
    ],
)
def test_a_wrong_argument_is_refused_and_not_quoted(arguments, said):
    with pytest.raises(firstup.ConfigError, match=said) as refusal:
        polls(**arguments)
    assert "hunter2" not in str(refusal.value)
