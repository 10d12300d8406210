"""A scripted stand-in for an API server on loopback, over real TLS, for faults that a real one will not show on cue."""

import base64
import contextlib
import datetime
import ipaddress
import json
import ssl
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

TOKEN = "s3cr3t-bearer-token"


def certificate_and_key():
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=test")
    now = datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
    certificate = (
        builder.not_valid_before(now - datetime.timedelta(days=1))
        .not_valid_after(now + datetime.timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    return certificate.public_bytes(pem), key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


class ApiServer:
    """`answer(path, body)` gives a status, a body and, optionally, headers."""

    def __init__(self, answer):
        self.answer = answer
        self.requests = []
        self.certificate, self._key = certificate_and_key()

    @contextlib.contextmanager
    def running(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.TemporaryDirectory() as folder:
            bundle = Path(folder, "server.pem")
            bundle.write_bytes(self.certificate + self._key)
            context.load_cert_chain(bundle)
        with ThreadingHTTPServer(("127.0.0.1", 0), self._handler()) as server:
            server.socket = context.wrap_socket(server.socket, server_side=True)
            self.url = f"https://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            try:
                yield self
            finally:
                server.shutdown()

    def kubeconfig(self, user=None, **cluster):
        cluster = {
            "server": self.url,
            "certificate-authority-data": base64.b64encode(self.certificate).decode(),
            **cluster,
        }
        return json.dumps(
            {
                "current-context": "c",
                "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
                "clusters": [{"name": "c", "cluster": cluster}],
                "users": [{"name": "u", "user": user or {"token": TOKEN}}],
            }
        )

    def _handler(self):
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                outer.requests.append((self.path, self.headers.get("Authorization")))
                status, body, *headers = outer.answer(self.path, json.loads(sent or "null"))
                self.send_response(status)
                for name, value in dict(*headers).items():
                    self.send_header(name, value)
                data = json.dumps(body).encode()
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            do_POST = do_PUT = do_GET  # noqa: N815

            def log_message(self, *_):
                pass

        return Handler
