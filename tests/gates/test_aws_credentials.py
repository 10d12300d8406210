"""Gates reach AWS as the provider does: with its current keys, through its proxy, and with a token that EKS takes."""

import base64
import json
from urllib.parse import urlsplit

import pytest
from werkzeug import Response

from firstup.aws.eks_api import Eks
from firstup.aws.proxies import proxies_for
from firstup.aws.session import Aws, aws_error_status, calling
from firstup.eks.gates.interfaces import InterfacesCleanup
from firstup.eks.kubeconfig import KubeconfigArgs, kubernetes_user, render
from firstup.gates import lifecycle, renewed_keys
from firstup_sandbox.accounts import Credentials
from firstup_sandbox.aws.eks.tokens import verify_token
from tests.components.conftest import aws_on_path, eks  # noqa: F401
from tests.support.http_stub import serving

KEYS = {"region": "eu-west-1", "accessKey": "AKIATEST", "secretKey": "test"}
PROXY = "http://proxy.example.test:3128"
PRIVATE_STS = "https://vpce-0a1b-2c3d.sts.eu-west-1.vpce.amazonaws.com"
EKS = "https://eks.eu-west-1.amazonaws.com"


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch, tmp_path):
    for scheme in ("http", "https", "no", "all"):
        monkeypatch.delenv(f"{scheme}_proxy", raising=False)
        monkeypatch.delenv(f"{scheme.upper()}_PROXY", raising=False)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    monkeypatch.setattr(renewed_keys, "_current", {})


@pytest.mark.parametrize("source", ["provider", "AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"])
def test_a_token_names_the_public_sts_whatever_endpoint_the_calls_take(monkeypatch, source):
    user = {**KEYS, "endpoints": [{"sts": PRIVATE_STS}]} if source == "provider" else KEYS
    monkeypatch.setenv(source, PRIVATE_STS)
    token = Eks({"user": user, "cluster": "shop", "server": "", "authority": ""}).login().sign_in().token
    url = base64.urlsafe_b64decode(token.removeprefix("k8s-aws-v1.") + "==").decode()
    assert urlsplit(url).netloc == "sts.eu-west-1.amazonaws.com"
    signer = Credentials("AKIATEST", "test", "arn:aws:iam::123456789012:user/test")
    assert verify_token(token, "shop", {"AKIATEST": signer}.get, lambda _: 0) is signer
    assert Aws(user).client("sts").meta.endpoint_url == PRIVATE_STS


def test_an_endpoint_of_the_users_is_taken_beside_fips():
    aws = Aws({**KEYS, "region": "us-east-1", "useFipsEndpoint": True, "endpoints": [{"sts": "http://127.0.0.1:1"}]})
    with serving(lambda _: Response(status=403)) as url:
        own = Aws({**KEYS, "useFipsEndpoint": True, "endpoints": [{"eks": url}]})
        assert "403" in calling(own, own.client("eks").list_clusters)().cause
    assert aws.token_signer().meta.endpoint_url == "https://sts-fips.us-east-1.amazonaws.com"


@pytest.mark.parametrize(
    ("settings", "environment", "url", "expected"),
    [
        ({"httpsProxy": PROXY}, {}, EKS, PROXY),
        ({"httpsProxy": PROXY}, {"HTTPS_PROXY": "http://other"}, EKS, PROXY),
        ({"httpProxy": PROXY}, {}, EKS, PROXY),
        ({"httpProxy": PROXY}, {"HTTPS_PROXY": "http://other"}, EKS, "http://other"),
        ({"httpsProxy": PROXY, "noProxy": "a.test, .amazonaws.com"}, {}, EKS, None),
        ({"httpsProxy": PROXY, "noProxy": "*.amazonaws.com:443"}, {}, EKS, None),
        ({"httpsProxy": PROXY, "noProxy": "zonaws.com"}, {}, EKS, PROXY),
        ({"httpsProxy": PROXY, "noProxy": "10.0.0.0/8"}, {}, "https://10.1.2.3", None),
        ({"httpsProxy": PROXY}, {"NO_PROXY": "amazonaws.com"}, EKS, None),
        ({"noProxy": "*"}, {"HTTPS_PROXY": PROXY}, EKS, None),
        ({"httpsProxy": PROXY}, {}, "https://127.0.0.1:4566", None),
    ],
)
def test_the_proxy_is_the_one_that_the_provider_takes(monkeypatch, settings, environment, url, expected):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert proxies_for(settings, url).get("https") == expected


def test_the_providers_proxy_reaches_a_gates_call(eks):  # noqa: F811
    asked = []

    def relay(request):
        asked.append(request.host)
        return Response('{"clusters": ["shop"]}')

    with serving(relay) as proxy:
        config = {f"aws:{key}": value for key, value in KEYS.items()}
        config |= {"aws:httpProxy": proxy, "aws:endpoints": [{"eks": "http://eks.example.test"}]}
        owner = eks(config=config)["shop-api"].inputs["access"]["eks"]["owner"]
        assert owner["httpProxy"] == proxy
        assert Aws(owner).client("eks").list_clusters()["clusters"] == ["shop"]
    assert asked == ["eks.example.test"]


@pytest.mark.parametrize("is_own", [True, False])
def test_only_firstups_own_providers_get_the_proxy_in_their_kubeconfig(is_own):
    settings = dict(KubeconfigArgs(profile="ops"))
    user = kubernetes_user({**KEYS, "httpsProxy": PROXY}, settings)
    text = render(dict.fromkeys(("name", "arn", "endpoint", "authority"), "x"), user, settings, with_keys=is_own)
    env = json.loads(text)["users"][0]["user"]["exec"]["env"]
    assert env == ([{"name": "https_proxy", "value": PROXY}] if is_own else [])


@pytest.mark.parametrize(
    ("code", "message", "advice"),
    [
        ("SignatureDoesNotMatch", "Check your key. The Canonical String: x-amz-security-token:FwoG", "secret key"),
        ("InvalidSignatureException", "The request signature we calculated does not match: FwoG", "secret key"),
        ("InvalidSignatureException", "Signature expired: 20261231T070000Z is now earlier than", "clock"),
        ("SignatureDoesNotMatch", "Signature not yet current", "clock"),
        ("ProxyConnectionError", "Failed to connect to proxy URL", "aws:httpsProxy"),
        ("SSLError", "certificate verify failed", "aws:customCaBundle"),
        ("EndpointConnectionError", "Could not connect", "network"),
    ],
)
def test_a_failed_call_gets_the_advice_for_its_cause(code, message, advice):
    status = aws_error_status(code, message)
    assert advice in status.advice
    assert "FwoG" not in repr(status)


def gate(token, cluster="shop", **owner):
    access = {"eks": {"cluster": cluster, "vpc": "vpc-1", "owner": {**KEYS, "token": token, **owner}}}
    props = {"format": 1, "kind": "interfaces", "name": "gate", "row": "", "timeout": 5.0}
    return {**props, "condition": {"cluster": cluster, "holds": []}, "access": access}


@pytest.mark.parametrize(
    ("declared", "used"),
    [
        ([gate("renewed")], "renewed"),
        ([gate("renewed"), gate("stored")], "stored"),
        ([gate("renewed", cluster="other")], "stored"),
        ([gate("renewed", profile="other")], "stored"),
        ([], "stored"),
    ],
)
def test_a_gate_is_deleted_with_the_keys_that_its_cluster_has_now(monkeypatch, declared, used):
    seen = []

    def clean_up(self):
        seen.append(self.gate.access["eks"]["owner"]["token"])
        return lifecycle.Ready("done")

    monkeypatch.setattr(InterfacesCleanup, "clean_up", clean_up)
    for news in declared:
        lifecycle.check({}, news)
    lifecycle.delete(gate("stored"))
    assert seen == [used]


ROTATING = """
import os
from firstup.eks.gates.interfaces import InterfacesCleanup
from firstup.gates.resource import Gate

owner = {"region": "eu-west-1", "accessKey": os.environ["KEY"], "secretKey": "secret"}
for name in os.environ["GATES"].split():
    access = {"eks": {"cluster": "shop", "vpc": "vpc-1", "owner": owner}}
    Gate(name, kind=InterfacesCleanup, condition={"cluster": "shop", "holds": []}, access=access, timeout=30)
"""


@pytest.mark.engine
def test_the_engine_deletes_a_gate_in_the_process_that_has_seen_the_new_keys(sandbox):
    sandbox.project(ROTATING)
    run = sandbox.shell("""
        pulumi stack init dev
        KEY=AKIAREVOKED GATES="kept removed" pulumi up --yes --skip-preview
        KEY=$(python -c 'import boto3; print(boto3.Session().get_credentials().access_key)') GATES=kept \\
            pulumi up --yes --skip-preview
    """)
    assert run.status == 0, run.output
    assert "1 deleted" in run.output
