"""Certificates, against mosquitto. The fixture gives every Python the defaults of 3.13, which trixie has."""

import re
import socket
import ssl
import subprocess
from pathlib import Path

import pytest

from footfall.link.connection import Connection, Session
from footfall.link.security import LinkFault
from footfall.site.mqtt import MqttSettings
from support.brokers import Broker

INSTALLING = Path(__file__).parents[2] / "docs/installing.md"
RECIPE = "".join(
    re.findall(r"```sh\n(.*?)```", INSTALLING.read_text().split("### A private authority")[1].split("\n#")[0], re.S)
)
OUR_RECIPE = RECIPE.replace("192.0.2.10", "127.0.0.1")
MOSQUITTOS_RECIPE = """
openssl req -new -x509 -days 30 -extensions v3_ca -keyout ca.key -out ca.crt -noenc -subj /CN=authority
openssl genrsa -out broker.key 2048
openssl req -out broker.csr -key broker.key -new -subj /CN=localhost
openssl x509 -req -in broker.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out broker.crt -days 30
"""


@pytest.fixture(autouse=True)
def strict_defaults(monkeypatch):
    create = ssl.create_default_context

    def create_strict(**options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    monkeypatch.setattr(ssl, "create_default_context", create_strict)


def broker_following(recipe, folder):
    subprocess.run(["sh", "-ec", recipe], cwd=folder, check=True, capture_output=True)
    files = f"certfile {folder}/broker.crt\nkeyfile {folder}/broker.key"
    return Broker(folder, f"listener {{port}} 127.0.0.1\nallow_anonymous true\n{files}")


def certificate_seen_by_footfall(broker, ca_file, host="127.0.0.1"):
    with Connection(MqttSettings(f"mqtts://{host}:{broker.port}", ca_file=ca_file), "a", Session("a")) as connection:
        return connection.broker_certificate


def certificate_seen_strictly(broker, ca_file, host):
    with (
        socket.create_connection(("127.0.0.1", broker.port)) as link,
        ssl.create_default_context(cafile=ca_file).wrap_socket(link, server_hostname=host) as secured,
    ):
        return secured.getpeercert(binary_form=True)


def test_the_authority_in_the_docs_passes_strict_verification(tmp_path):
    with broker_following(OUR_RECIPE, tmp_path) as broker:
        issued = ssl.PEM_cert_to_DER_cert((tmp_path / "broker.crt").read_text())
        assert certificate_seen_by_footfall(broker, tmp_path / "ca.crt") == issued
        assert certificate_seen_strictly(broker, tmp_path / "ca.crt", "broker.example.org") == issued
    assert (tmp_path / "ca.key").stat().st_mode & 0o077 == 0


def test_an_authority_that_works_on_bookworm_works_on_trixie(tmp_path):
    with broker_following(MOSQUITTOS_RECIPE, tmp_path) as broker:
        with pytest.raises(ssl.SSLCertVerificationError):
            certificate_seen_strictly(broker, tmp_path / "ca.crt", "localhost")
        for trusted in ("ca.crt", "broker.crt"):
            assert certificate_seen_by_footfall(broker, tmp_path / trusted, "localhost")


@pytest.mark.parametrize(
    ("recipe", "host", "trusted", "cause"),
    [
        (OUR_RECIPE, "127.0.0.1", False, "not signed by a trusted authority: set ca_file"),
        (RECIPE, "127.0.0.1", True, "for another host"),
        (OUR_RECIPE, "localhost", True, "for another host"),
        (MOSQUITTOS_RECIPE.replace("broker.crt -days 30", "broker.crt -days -1"), "localhost", True, "has expired"),
    ],
    ids=["authority", "address", "name", "date"],
)
def test_a_refusal_names_its_one_cause(tmp_path, recipe, host, trusted, cause):
    with broker_following(recipe, tmp_path) as broker, pytest.raises(LinkFault, match=cause):
        certificate_seen_by_footfall(broker, tmp_path / "ca.crt" if trusted else None, host)
