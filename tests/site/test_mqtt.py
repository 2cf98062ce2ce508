import pytest

from footfall.base.errors import FootfallError
from footfall.site import load_site
from footfall.site.mqtt import MqttSettings


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *(
            (f'device.id = "{name}"', "not a valid topic level")
            for name in ("", "a/b", "a+", "#", "$SYS", "a b", "a\\n")
        ),
        ("counts.interval_s = 7", "divides a day"),
        ("counts.interval_s = 0", "divides a day"),
        ("counts.outbox_mb = 0", "from 1 to 16384"),
        ('mqtt.url = "mqtt://pole:hunter2@broker"', "use username and password_file"),
        *(
            (f'mqtt.url = "{url}"', "must look like")
            for url in ("broker", "http://a", "mqtt://a:hunter2", "mqtt://a..b")
        ),
        ('mqtt = { url = "mqtt://a", ca_file = "ca.crt" }', "starts with mqtts://"),
        ('mqtt = { url = "mqtts://a", key_file = "a.key" }', "needs cert_file"),
        ('mqtt = { url = "mqtts://a", password_credential = "../a" }', "not a path"),
    ],
)
def test_a_bad_setting_is_named_without_a_password(tmp_path, text, words):
    (tmp_path / "site.toml").write_text(text)
    with pytest.raises(FootfallError, match=words) as error:
        load_site(tmp_path / "site.toml")
    assert "hunter2" not in str(error.value)


def test_a_metered_link_sends_no_occupancy_unless_asked():
    given = ({}, {"tracks": False}, {"tracks": False, "occupancy": True}, {"occupancy": False})
    assert [MqttSettings("mqtt://127.0.0.1", **more).occupancy for more in given] == [True, False, True, False]
