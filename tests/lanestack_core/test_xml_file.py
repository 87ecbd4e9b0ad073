import pytest

from lanestack_core import xml_file
from lanestack_core.errors import InputError

LAUGHS = "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(12))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"<!DOCTYPE a [<!ENTITY e0 'ha'>{LAUGHS}]><a>&e12;</a>", "DOCTYPE"),
        ("<!DOCTYPE a [<!ENTITY e SYSTEM 'beside.txt'>]><a>&e;</a>", "DOCTYPE"),
        ("<a>" * 900, "deeper than the limit of 64"),
        ("<a>" + "<b c='1'/>" * 500, "more elements and attributes than the limit of 999"),
        ("<?xml version='1.0' encoding='none'?><a/>", "unknown encoding"),
    ],
    ids=["entities", "another file", "deep", "wide", "encoding"],
)
def test_nothing_expands_without_bound(tmp_path, monkeypatch, text, cause):
    monkeypatch.setattr(xml_file, "MAX_XML_ITEMS", 999)
    (tmp_path / "map.xml").write_text(text)
    with pytest.raises(InputError, match=rf"map\.xml: is not a map: .*{cause}"):
        xml_file.read_xml(tmp_path / "map.xml", "a map")


def test_a_huge_file_is_not_read(tmp_path):
    with (tmp_path / "map.xml").open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(InputError, match="larger than 100 MiB"):
        xml_file.read_xml(tmp_path / "map.xml", "a map")
