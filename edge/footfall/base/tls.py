"""How a server's certificate is verified, for brokers and cameras alike, and on every version of Python."""

import ssl
from pathlib import Path

from footfall.base.errors import FootfallError

# OpenSSL's X509_V_ERR codes. Its own text for a wrong name repeats the host, which a camera's messages must not hold.
NOT_YET_VALID, EXPIRED, WRONG_HOST_NAME, WRONG_IP_ADDRESS = 9, 10, 62, 64
UNKNOWN_SIGNER = (2, 18, 19, 20, 21)


def verifying_context(ca_file: Path | None) -> ssl.SSLContext:
    """Checks the chain, the dates and the host name. Any certificate in `ca_file` is trusted, and not only a root.

    Python 3.13 also demands RFC 5280's extensions, which an authority made by `man mosquitto-tls` lacks. With its
    default, a device would lose its link on moving from bookworm to trixie.
    """
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError:
        raise FootfallError(f"cannot load ca_file {ca_file}: it must hold certificates in PEM") from None
    except OSError as error:
        raise FootfallError(f"cannot read ca_file {ca_file}: {error.strerror}") from None
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def explain_rejection(error: ssl.SSLCertVerificationError) -> str:
    """Say why a certificate was not accepted, and what to do."""
    if error.verify_code in UNKNOWN_SIGNER:
        return "it is not signed by a trusted authority: set ca_file to the certificate of its signer"
    if error.verify_code in (WRONG_HOST_NAME, WRONG_IP_ADDRESS):
        return "it is for another host: use a name or address from its subjectAltName, or issue it again"
    if error.verify_code == EXPIRED:
        return "it or its authority has expired: renew it, or correct this clock"
    if error.verify_code == NOT_YET_VALID:
        return "it or its authority is not valid yet: correct this clock"
    return f"{error.verify_message}: issue it again"
