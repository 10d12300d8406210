"""The keys and certificates of one authority, such as a control plane's."""

import datetime
import ipaddress
import ssl
import threading
from collections.abc import Callable
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_PEM = serialization.Encoding.PEM


def write_pki(folder: Path, host: str, address: str) -> None:
    """Write ca.crt, ca.key, server.crt, server.key and service-accounts.key."""
    authority_key, server_key, accounts_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(3))
    signs_certificates = x509.KeyUsage(True, False, False, False, False, True, False, False, False)
    authority = (
        _certificate("kubernetes", authority_key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(signs_certificates, critical=True)
    )
    names = [x509.DNSName(host.lower()), x509.IPAddress(ipaddress.ip_address(address))]
    (folder / "ca.crt").write_bytes(authority.sign(authority_key, hashes.SHA256()).public_bytes(_PEM))
    (folder / "server.crt").write_bytes(_server_certificate("kube-apiserver", names, server_key, authority_key))
    for name, key in (("ca.key", authority_key), ("server.key", server_key), ("service-accounts.key", accounts_key)):
        (folder / name).write_bytes(_private_pem(key))


class Identities:
    """Lets a server answer under any name, with a certificate from the authority in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._contexts: dict[bytes | str, ssl.SSLContext] = {}

    def server(self, own: Callable[[], bytes | None] = lambda: None) -> ssl.SSLContext:
        """`own` may give a key and a certificate to use instead, as PEM."""

        def pick(connection: ssl.SSLSocket | ssl.SSLObject, host: str | None, _: object) -> None:
            connection.context = self._context(own() or host or "unnamed.invalid")

        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.sni_callback = pick
        return tls

    def _context(self, pem_or_host: bytes | str) -> ssl.SSLContext:
        with self._lock:
            if pem_or_host not in self._contexts:
                file, context = self._folder / "identity.pem", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                file.write_bytes(pem_or_host if isinstance(pem_or_host, bytes) else self._issue(pem_or_host))
                context.load_cert_chain(file)
                self._contexts[pem_or_host] = context
            return self._contexts[pem_or_host]

    def _issue(self, host: str) -> bytes:
        authority_key = serialization.load_pem_private_key((self._folder / "ca.key").read_bytes(), None)
        assert isinstance(authority_key, ec.EllipticCurvePrivateKey)
        key = ec.generate_private_key(ec.SECP256R1())
        return _private_pem(key) + _server_certificate("service", [x509.DNSName(host)], key, authority_key)


def _server_certificate(
    subject: str,
    names: list[x509.GeneralName],
    key: ec.EllipticCurvePrivateKey,
    authority_key: ec.EllipticCurvePrivateKey,
) -> bytes:
    return (
        _certificate(subject, key)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), critical=False)
        .sign(authority_key, hashes.SHA256())
        .public_bytes(_PEM)
    )


def _private_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(_PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())


def _certificate(subject: str, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
    now = datetime.datetime.now(datetime.UTC)
    return x509.CertificateBuilder(
        issuer_name=x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "kubernetes")]),
        subject_name=x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, subject)]),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - datetime.timedelta(hours=1),
        not_valid_after=now + datetime.timedelta(days=365),
    ).add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
