"""Manifests mean what they mean to kubectl. The expected values are those of `kubectl label --local -o json`."""

import pytest
import yaml

from firstup.kube.manifest_yaml import documents

TEXT = ["22:30", "1:2:3.5", "2024-01-01", "2024-01-01T10:00:00Z", "=", "0.0.1", "1e400", "_1", "0x", "._5", "tRue"]
VALUES = {
    "y": True,
    "N": False,
    "yes": True,
    "OFF": False,
    "~": None,
    "Null": None,
    "!!str 5": "5",
    "'017'": "017",
    "0o17": 15,
    "017": 15,
    "0X1f": 31,
    "-0x1": -1,
    "0b11": 3,
    "1_000": 1000,
    "00": 0,
    "+1": 1,
    "08": 8.0,
    "1e3": 1000.0,
    "1.5e3": 1500.0,
    ".5": 0.5,
    "5.": 5.0,
    "1_0.5": 10.5,
    "-.5": -0.5,
    "1.10": 1.1,
}


@pytest.mark.parametrize(("written", "meant"), [*zip(TEXT, TEXT, strict=True), *VALUES.items()])
def test_a_value(written, meant):
    (read,) = documents(f"key: {written}")
    assert (read["key"], type(read["key"])) == (meant, type(meant))


def test_every_key_is_text():
    (read,) = documents("{5432: a, 1.10: b, true: c, n: d, 0x10: e, 2024-01-01: f, 1e3: g, 22:30: h}")
    assert list(read) == ["5432", "1.1", "true", "false", "16", "2024-01-01", "1000", "22:30"]


def test_a_merge_yields_to_the_keys_beside_it():
    assert list(documents("a: &a {x: 1, z: 2}\nb: {<<: *a, z: 3}")) == [{"a": {"x": 1, "z": 2}, "b": {"x": 1, "z": 3}}]


def test_a_file_from_windows_reads_like_any_other():
    assert list(documents("a: 22:30\r\n---\r\nb: é\r\n".encode("utf-16"))) == [{"a": "22:30"}, {"b": "é"}]


def test_a_template_that_was_never_rendered_is_refused():
    with pytest.raises(yaml.YAMLError):
        list(documents("name: {{ name }}"))
