"""The broker configuration in deploy/, with certificates and passwords made for the occasion."""

import re
import subprocess
from pathlib import Path

from support.brokers import Broker, program

DEPLOYED = Path(__file__).parents[2] / "deploy/mosquitto"
PASSWORD = "correct horse"
COLLECTOR = "footfall.collector"


def issue(folder, name, days=400, signer="ca"):
    """Make NAME.crt and NAME.key. An authority signs its own."""
    command = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days {days} -subj /CN={name}"
    command += f" -keyout {name}.key -out {name}.crt"
    if name == signer:
        command += " -addext keyUsage=keyCertSign,digitalSignature"
    else:
        command += f" -CA {signer}.crt -CAkey {signer}.key -addext basicConstraints=CA:false"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *command.split()], cwd=folder, check=True, capture_output=True)


def secured_broker(folder, users, *, client_certificates=False):
    issue(folder, "ca", days=10_000)
    issue(folder, "broker")
    (folder / "password").write_text(PASSWORD + "\n")
    passwords = folder / "footfall.passwords"
    passwords.write_text("".join(f"{user}:{PASSWORD}\n" for user in [*users, COLLECTOR]))
    subprocess.run([program("mosquitto_passwd"), "-U", passwords], check=True, capture_output=True)
    settings = (DEPLOYED / "footfall.conf").read_text().replace("listener 8883", "listener {port} 127.0.0.1")
    if client_certificates:
        settings = re.sub(r"(?m)^#(?=\w)", "", settings).replace("devices.crt", "ca.crt")
    settings = settings.replace("/etc/mosquitto/footfall.acl", str(DEPLOYED / "footfall.acl"))
    broker = Broker(folder, re.sub(r" /etc/mosquitto/(\w+/)?", f" {folder}/", settings))
    broker.url = f"mqtts://127.0.0.1:{broker.port}"
    return broker


def log_in(folder, user=COLLECTOR, *, certificate=False):
    """For a Subscriber."""

    def prepare(client):
        if certificate:
            issue(folder, user)
            client.tls_set(str(folder / "ca.crt"), str(folder / f"{user}.crt"), str(folder / f"{user}.key"))
        else:
            client.tls_set(str(folder / "ca.crt"))
            client.username_pw_set(user, PASSWORD)

    return prepare
