import subprocess

import pytest

from footfall.service import diagnosis as check
from footfall.site.geometry import Geometry, Line
from footfall.storage.revisions import Revisions
from support.appliance import DEVICE, FOOTFALL, Appliance, write_site
from support.brokers import eventually, free_port
from support.secured import issue, secured_broker
from support.videos import make_video


@pytest.fixture
def found(tmp_path, monkeypatch):
    monkeypatch.setattr(check, "is_synced", lambda: True)
    make_video(tmp_path / "street.mp4")

    def faults(url=None, source="street.mp4", **settings):
        site = write_site(tmp_path, url, source=source, **settings)
        return [str(finding) for finding in check.findings(site) if not finding.ok]

    return faults


def test_a_sound_installation_passes(found, broker):
    assert found(broker.url) == []


def test_the_default_line_is_not_claimed_while_drawn_ones_are_in_force(tmp_path):
    site = write_site(tmp_path, source="missing.mp4")
    assert "down the middle" in str(list(check.findings(site)))
    (tmp_path / "state").mkdir()
    Revisions(tmp_path / "state", Geometry()).save(Geometry(lines=(Line("gate", (0, 0), (1, 1)),)), "page")
    said = " ".join(finding.text for finding in check.findings(site) if finding.part in ("site file", "geometry"))
    assert "revision 2 (page), with lines: gate" in said and "middle" not in said


def test_each_fault_is_named_with_its_cure(tmp_path, found, broker, monkeypatch):
    make_video(tmp_path / "black.mp4", picture="color=black:")
    broker.refuse(f"footfall/{DEVICE}/#")
    for settings, words in [
        ({"more": "sped = 2"}, "did you mean 'speed'"),
        ({"source": "missing.mp4"}, "FAULT camera: "),
        ({"source": "black.mp4"}, "too dark to see anyone: light the street"),
        ({"state": "black.mp4/state"}, "check state_dir"),
        ({"url": f"mqtt://127.0.0.1:{free_port()}"}, "(Connection refused): check that it is running"),
        ({"url": broker.url}, "(Not authorized): allow this topic"),
        ({"url": broker.url, "mqtt": 'password_file = "missing"'}, "cannot read the password from"),
    ]:
        faults = found(**settings)
        assert faults
        assert all(words in fault for fault in faults)
    monkeypatch.setattr(check, "is_synced", lambda: False)
    assert "timedatectl" in found()[0]


def test_faults_of_tls_and_of_logging_in_are_told_apart(tmp_path, found):
    trusting, password = 'ca_file = "ca.crt"\n', 'password_file = "password"\n'
    with secured_broker(tmp_path, [DEVICE]) as broker:
        issue(tmp_path, "stranger", signer="stranger")
        issue(tmp_path, DEVICE, days=5)
        assert found(broker.url, mqtt=trusting + password) == []
        for url, mqtt, words in [
            (broker.url, 'ca_file = "stranger.crt"', "not signed by a trusted authority: set ca_file"),
            (broker.url, 'ca_file = "password"', "must hold certificates in PEM"),
            (broker.url, trusting + 'cert_file = "ca.crt"\nkey_file = "stranger.key"', "must be PEM files that match"),
            (broker.url, trusting + 'password_file = "ca.crt"', "refused the connection (Not authorized)"),
            (broker.url, f'{trusting}{password}cert_file = "{DEVICE}.crt"\nkey_file = "{DEVICE}.key"', "renew it"),
            (broker.url.replace("mqtts", "mqtt"), password, "whether url needs mqtts://"),
        ]:
            (fault,) = found(url, mqtt=mqtt)
            assert words in fault


def test_a_running_service_is_asked_and_not_disturbed(tmp_path, broker, listener):
    site = write_site(tmp_path, broker.url)
    with Appliance(site) as appliance:
        appliance.start()
        eventually(listener.records)
        shown = subprocess.run([FOOTFALL, "check", "--config", site], capture_output=True, text=True)
        assert listener.payloads("availability") == [b"online"]
        subprocess.run([FOOTFALL, "confirm-view", "--config", site], check=True)
    assert "ok    camera: the running service sees the street" in shown.stdout
    assert "ok    broker: " in shown.stdout
    assert shown.returncode == ("FAULT" in shown.stdout)
    refused = subprocess.run([FOOTFALL, "confirm-view", "--config", site], capture_output=True, text=True)
    assert refused.returncode == 1
    assert refused.stderr.splitlines()[-1].startswith("Error: no service is running")
