"""A site file and a model from 0.1.0 are still read."""

import subprocess
import tomllib

from footfall import load_model, load_site
from support.appliance import FOOTFALL
from support.pets import MOST_COUNT_ERROR, count_error, count_pets
from support.stored import STORED, limited_to

SITE_FILE = STORED / "every-section.toml"
GEOMETRY_SECTIONS = ("scene", "lines", "zones", "ignore")
PATH_KEYS = ("state_dir", "password_file", "ca_file", "cert_file", "key_file", "path")


def test_every_setting_keeps_its_value():
    site, written = load_site(SITE_FILE), tomllib.loads(SITE_FILE.read_text())
    for section in written.keys() - GEOMETRY_SECTIONS:
        for key, value in written[section].items():
            expected = STORED / value if key in PATH_KEYS else tuple(value) if isinstance(value, list) else value
            assert getattr(getattr(site, section), key) == expected, f"{section}.{key}"


def test_the_site_files_geometry_is_in_force():
    document = tomllib.loads(SITE_FILE.read_text())
    written = {section: document[section] for section in GEOMETRY_SECTIONS}
    printed = subprocess.check_output([FOOTFALL, "geometry", "--config", SITE_FILE], text=True)
    assert limited_to(written, tomllib.loads(printed)) == written


def test_the_released_model_in_format_1_counts_a_real_street(pets, tmp_path):
    assert load_model(STORED / "street.npz").name == "street-1"
    counted = count_pets(pets, tmp_path, "--model", STORED / "street.npz")
    assert count_error(counted) <= MOST_COUNT_ERROR, counted
