import json
import stat
from pathlib import Path

import msgspec
import pytest

from footfall.base.errors import FootfallError
from footfall.link.connection import Connection, Session
from footfall.link.home_assistant import discovery
from footfall.link.messages import GeometryInForce
from footfall.link.security import LinkFault
from footfall.site import load_site
from footfall.site.geometry import DEFAULT_LINES, Geometry, Line, Zone
from footfall_tools.fleet import access
from footfall_tools.fleet.device_list import read_device_list, read_sites
from footfall_tools.fleet.keys import load_key
from support.brokers import Broker, eventually, free_port
from support.databases import record, select
from support.secured import DEPLOYED, issue
from support.workstation import collector_process, tools

SITE = 'Market "square" \\ =1+1, 市場'
DEVICE_LIST = (
    'id,site,source,geometry,replaces\npole-1,"Market ""square"" \\ =1+1, 市場",/dev/video0,market.toml,\npole-2,,,,\n'
)


@pytest.fixture
def provision(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tools("keygen")
    issue(tmp_path, "ca")
    issue(tmp_path, "broker")
    Path("market.toml").write_text('[[lines]]\nname = "gate"\nfrom = [0.2, 0]\nto = [0.2, 1]\n')

    def provision(device_list=DEVICE_LIST):
        Path("devices.csv").write_text(device_list, "utf-8")
        return tools("provision", "devices.csv", "--url", f"mqtts://127.0.0.1:{provision.port}", "--ca-file", "ca.crt")

    provision.port = free_port()
    return provision


def provisioned_broker(folder, port):
    files = {"certfile": "broker.crt", "keyfile": "broker.key"}
    files |= {"acl_file": "fleet/broker/footfall.acl", "password_file": "fleet/broker/footfall.passwords"}
    broker = Broker(folder, f"listener {port} 127.0.0.1\n" + "".join(f"{k} {folder / v}\n" for k, v in files.items()))
    broker.port = port
    return broker


def publish_as(device, topic, payload, monkeypatch):
    """Returns the broker's refusal."""
    folder, answers = Path("fleet/devices", device), []
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(folder))
    with Connection(load_site(folder / "site.toml").mqtt, device) as connection:
        connection.publish(topic, payload, answers.append, retain=True)
        eventually(lambda: connection.poll(0.1) or answers)
    return answers[0]


def test_keys_are_private_and_never_overwritten(provision):
    assert load_key(Path("keys/signing.key")) != load_key(Path("keys/spare.key"))
    assert stat.S_IMODE(Path("keys/spare.key").stat().st_mode) == 0o600
    with pytest.raises(FootfallError, match="already exists"):
        tools("keygen")
    with pytest.raises(FootfallError, match="not a private key"):
        load_key(Path("keys/public.toml"))


def test_each_device_can_speak_only_for_itself(provision, tmp_path, monkeypatch):
    provision()
    site = load_site(Path("fleet/devices/pole-1/site.toml"))
    assert (site.device.site, site.camera.source, site.lines[0].name) == (SITE, "/dev/video0", "gate")
    assert site.updates == load_site(Path("keys/public.toml")).updates
    with provisioned_broker(tmp_path, provision.port):
        assert publish_as("pole-1", "footfall/pole-1/counts", b"", monkeypatch) is None
        assert publish_as("pole-1", "footfall/pole-2/counts", b"", monkeypatch) == "Not authorized"
        assert publish_as("pole-1", "footfall/pole-2/update/model/set", b"", monkeypatch) == "Not authorized"


def test_running_it_again_keeps_passwords_and_what_was_added_by_hand(provision):
    provision()
    site_file = Path("fleet/devices/pole-1/site.toml")
    site_file.write_text(site_file.read_text("utf-8") + "\n[counts]\ninterval_s = 900  # metered\n", "utf-8")
    before = {path: path.read_bytes() for path in Path("fleet/devices").glob("*/*")}
    provision(DEVICE_LIST + "pole-3\n")
    assert {path: path.read_bytes() for path in before} == before
    assert "user pole-3\n" in Path("fleet/broker/footfall.acl").read_text()


def test_a_replacement_takes_the_geometry_last_in_force_and_its_predecessor_is_shut_out(
    provision, tmp_path, monkeypatch
):
    provision()
    with pytest.raises(FootfallError, match="cannot reach the broker"):
        provision(DEVICE_LIST + "pole-9,,,,pole-1\n")
    assert not Path("fleet/devices/pole-9").exists()
    moved = Geometry(lines=(Line("gate", (0.3, 0), (0.3, 1)),))
    geometry = GeometryInForce(device="pole-1", site=SITE, revision=4, source="push", geometry=moved)
    with provisioned_broker(tmp_path, provision.port):
        publish_as("pole-1", "footfall/pole-1/geometry", msgspec.json.encode(geometry), monkeypatch)
        assert "revision 4" in provision(DEVICE_LIST + "pole-9,,,,pole-1\n")
    site = load_site(Path("fleet/devices/pole-9/site.toml"))
    assert (site.device.id, site.device.site, site.camera.source, site.geometry) == (
        "pole-9",
        SITE,
        "/dev/video0",
        moved,
    )
    with provisioned_broker(tmp_path, provision.port):
        assert publish_as("pole-9", "footfall/pole-9/counts", b"", monkeypatch) is None
        with pytest.raises(LinkFault, match="refused the connection"):
            publish_as("pole-1", "footfall/pole-1/counts", b"", monkeypatch)


def test_home_assistant_reads_only_what_it_shows(provision, tmp_path, monkeypatch):
    provision()
    settings = load_site(Path("fleet/homeassistant/broker.toml")).mqtt
    with provisioned_broker(tmp_path, provision.port):
        for name in access.PUBLISHED:
            publish_as("pole-1", f"footfall/pole-1/{name}", b"{}", monkeypatch)
        with Connection(settings, "", Session("homeassistant")) as connection:
            connection.subscribe("#")
            connection.publish("homeassistant/status", b"online")
            eventually(lambda: connection.poll(0.1) or any(not one.retain for one in connection.received))
    heard = {message.topic for message in connection.received if message.retain}
    announced = json.loads(discovery("pole-1", SITE, "", DEFAULT_LINES, [Zone("stop", ((0, 0), (1, 0), (0, 1)))]))
    assert heard == {announced["availability_topic"], *(one["state_topic"] for one in announced["components"].values())}


def test_the_collector_is_told_each_devices_sites_and_a_device_keeps_its_earlier_ones(provision, tmp_path, monkeypatch):
    assert "Give fleet/collector/device-sites.csv to the collector" in provision()
    assert "to the collector" not in provision()
    provision("id,site\npole-1,station\n")
    assert read_sites(Path("fleet/collector/device-sites.csv")) == {"pole-1": {SITE, "station"}}
    with provisioned_broker(tmp_path, provision.port), collector_process("fleet/collector/broker.toml"):
        for seq, site in enumerate(["market", SITE, "station"], 1):
            publish_as("pole-1", *record(seq, device="pole-1", site=site), monkeypatch)
        eventually(lambda: select("footfall.sqlite", "SELECT seq FROM records ORDER BY seq") == [(2,), (3,)])


def test_the_acl_in_deploy_has_the_same_rules():
    deployed = [line for line in (DEPLOYED / "footfall.acl").read_text().splitlines() if line and line[0] != "#"]
    roles = list(filter(None, access.acl_file([]).splitlines()))
    assert deployed == [f"pattern {rule}" for rule in access.DEVICE_RULES] + roles


def test_a_list_from_a_spreadsheet_is_read(tmp_path):
    path = tmp_path / "devices.csv"
    path.write_bytes('\ufeffOur devices\r\n\r\n Site ;ID;Cost;\r\n"Côte; nord"; 007 ;\r\n;;\r\n'.encode())
    assert [(member.id, member.site) for member in read_device_list(path)] == [("007", "Côte; nord")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id\n../etc\n", "line 2: id '../etc' is not a valid"),
        ('id\n"a\ntopic #"\n', "not a valid topic level"),
        ("id\nfootfall.operator\n", "not a valid"),
        ("id\na\nA\n", "line 3: the id A is listed twice"),
        ("id,stie\na,b\n", "did you mean site"),
        ("id,site\na,High Street, north\n", "line 2: a value has no column"),
        ('id,site\na,"north\nb,south\n', "quotation marks"),
        ("id,replaces\na,b\nb,a\n", "replaces itself"),
        ("id,replaces\na,c\nb,c\n", "both replace c"),
        ("id,source\na,http://user:secret@127.0.0.1\n", "source must be"),
        ("id,latitude\na,51\n", "both latitude and longitude"),
        ("id,latitude,longitude\na,151,3\n", "from -90 to 90"),
        ("id,latitude,longitude\na,51 N,3\n", "line 2: latitude is '51 N'"),
        ("id,bearing\na,90;180\n", "name each line once"),
        ("id,bearing\na,gate=400\n", "from 0 to 360"),
        ("name\na\n", "no header row"),
        ("id\n", "lists no device"),
    ],
)
def test_a_mistake_in_the_list_is_named(tmp_path, text, message):
    (tmp_path / "devices.csv").write_text(text)
    with pytest.raises(FootfallError, match=message) as error:
        read_device_list(tmp_path / "devices.csv")
    assert "secret" not in str(error.value)


def test_positions_and_bearings_go_into_the_site_file_and_stay_until_the_device_moves(provision):
    head, path = "id,site,geometry,latitude,longitude,bearing\n", Path("fleet/devices/pole-1/site.toml")
    told = provision(head + 'pole-1,market,market.toml,"51,5",0,gate=0\npole-2,,,,,90\n')
    assert "A bearing of pole-2 is not in its site file" in told
    provision(head + "pole-1,market,market.toml\n")
    site = load_site(path)
    assert (site.device.latitude, site.device.longitude, site.lines[0].bearing) == (51.5, 0, 0)
    provision(head + "pole-1,station,,,,270\n")
    site = load_site(path)
    assert (site.device.position, site.lines[0].bearing) == (None, 270)
