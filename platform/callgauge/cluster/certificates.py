"""The certificates by which a cluster's members know each other. Whoever reaches a scheduler can run code."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from callgauge_workers.errors import CallgaugeError

if TYPE_CHECKING:
    from distributed import Security

_LISTENS_AND_CONNECTS = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
_USES = {
    "scheduler": _LISTENS_AND_CONNECTS,
    "worker": _LISTENS_AND_CONNECTS,
    "client": [ExtendedKeyUsageOID.CLIENT_AUTH],
}


def make_certificates(folder: str | Path, *, days: int = 730) -> dict[str, Path]:
    """Write a file for each role, with its key, its certificate and the authority's.

    Dask checks no host names, so the authority signs these three alone and its key is never saved.
    """
    paths = {role: Path(folder, f"{role}.pem") for role in _USES}
    if taken := [path for path in paths.values() if path.exists()]:
        raise CallgaugeError(f"{taken[0]} exists, and a cluster may depend on it. Name a new folder.")
    Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
    signer = ec.generate_private_key(ec.SECP256R1())
    constraints = x509.BasicConstraints(ca=True, path_length=0)
    authority = _certificate("authority", signer, signer, constraints, days)
    for role, path in paths.items():
        key = ec.generate_private_key(ec.SECP256R1())
        secret = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        own = _certificate(role, key, signer, x509.ExtendedKeyUsage(_USES[role]), days)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(secret + own + authority)
    return paths


def _certificate(
    role: str,
    key: ec.EllipticCurvePrivateKey,
    signer: ec.EllipticCurvePrivateKey,
    purpose: x509.ExtensionType,
    days: int,
) -> bytes:
    def name(of: str) -> x509.Name:
        return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"callgauge {of}")])

    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(name(role))
        .issuer_name(name("authority"))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        # A day early, for a machine whose clock is behind.
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=days))
        .add_extension(purpose, critical=True)
        .sign(signer, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )


def mutual_tls(certificate: str | Path) -> "Security":
    """Dask's settings for a member that holds one of the files of ``make_certificates``."""
    from distributed import Security

    path = Path(certificate).expanduser().resolve()
    fix = "Set CALLGAUGE_CERTIFICATE to one of the files that `callgauge certificates` writes."
    try:
        content = path.read_bytes()
        serialization.load_pem_private_key(content, None)
        expiry = x509.load_pem_x509_certificate(content).not_valid_after_utc
    except OSError as error:
        raise CallgaugeError(f"The certificate {path} cannot be read: {error.strerror}. {fix}") from None
    except (ValueError, TypeError):
        raise CallgaugeError(f"{path} does not hold a key and its certificate. {fix}") from None
    if expiry < datetime.now(UTC):
        raise CallgaugeError(
            f"The certificate {path} expired on {expiry:%Y-%m-%d}. "
            "Make new ones with `callgauge certificates`, and give them to the whole cluster."
        )
    own = {f"tls_{role}_cert": str(path) for role in _USES}
    return Security(require_encryption=True, tls_ca_file=str(path), **own)
