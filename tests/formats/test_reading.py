import gzip
import io
import json
import math
import re
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchyard import limits
from benchyard.errors import InvalidInput, TooLarge
from benchyard.formats.reading import format_names, read_files
from tests.formats.results import NAMES, fixture, read, refusal

TWO = {"runs/a.json": fixture("jmh.json"), "runs/b.json.gz": gzip.compress(fixture("pyperf.json"))}


def tar(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def gzipped_tar(files):
    return gzip.compress(tar(files))


def test_every_format_has_a_fixture_that_it_alone_recognises():
    assert {read(fixture(x)).format for x in NAMES} == set(format_names())


def test_a_named_format_is_the_only_one_tried():
    assert read_files({"a": fixture("go.txt")}, "go")[0].format == "go"
    with pytest.raises(InvalidInput, match="a: not a result file of the format jmh"):
        read_files({"a": fixture("go.txt")}, "jmh")
    with pytest.raises(InvalidInput, match="did you mean 'pyperf'"):
        read_files({"a": fixture("go.txt")}, "pyprf")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(name, encoding):
    saved = fixture(name).decode().replace("\n", "\r\n").encode(encoding)
    assert read(saved) == read(fixture(name))


@pytest.mark.parametrize("pack", [tar, gzipped_tar, zipped, lambda x: tar({"./": zipped(x)})])
def test_archives(pack):
    found = read_files({"": pack(TWO | {"runs/.DS_Store": b"\0", "__MACOSX/x": b"\0"})})
    assert [(x.path, x.format) for x in found] == list(zip(TWO, ["jmh", "pyperf"], strict=True))
    assert found == read_files(TWO)
    assert "notes.txt: not a result file" in refusal(pack(TWO | {"notes.txt": b"hello"}))


def test_a_hidden_folder_of_results_is_read():
    assert len(read_files({"": tar({".benchmarks/0001.json": fixture("jmh.json")})})) == 1


def test_links_workbooks_and_endless_nesting_are_refused():
    link = tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, "elsewhere"
    assert "is a link" in refusal(link.tobuf() + bytes(1024))
    assert "save it as CSV" in refusal(zipped({"[Content_Types].xml": b"<a/>"}))
    content = fixture("jmh.json")
    for _ in range(9):
        content = gzip.compress(content)
    assert "too deep" in refusal(content)


def test_the_limit_holds_as_sent_and_once_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_BYTES", 2**20)
    padded = fixture("jmh.json") + b" " * 600_000
    assert read(gzip.compress(padded)).format == "jmh"
    small = gzip.compress(padded)
    for content in (
        padded * 2,
        gzip.compress(padded * 2),
        zipped({"a": padded, "b": padded}),
        tar({"a": small, "b": small}),
    ):
        with pytest.raises(TooLarge):
            read_files({"": content})


@pytest.mark.parametrize("pack", [tar, gzipped_tar, zipped])
def test_a_cut_archive_is_refused(pack):
    content = pack(TWO)
    # A tar is whole after two empty blocks, and the rest is padding.
    end = -(-len(content.rstrip(b"\0")) // 512) * 512 + 1024 if pack is tar else len(content)
    for length in {*range(0, end, 13), *range(0, end, 512), *range(end - 30, end)}:
        refusal(content[:length])


@pytest.mark.parametrize("name", NAMES)
def test_a_cut_file_is_refused(name):
    content = fixture(name).rstrip()
    for length in range(0, len(content), 11):
        last = re.sub(rb"\x1b\[[0-9;]*m", b"", content[:length].rpartition(b"\n")[2]).strip()
        at_a_line_end = last in (b"", b"FAIL") or last.startswith(b"FAIL\t")
        # Nothing shows a cut between lines, or in a plain CSV's last cell.
        if not name.endswith("json") and at_a_line_end:
            continue
        if name == "plain.csv" and last.count(b",") >= 11 and b'"' not in last:
            continue
        refusal(content[:length], name)


def refused_or_sound(content):
    try:
        found = read_files({"": content})
    except (InvalidInput, TooLarge) as error:
        assert b"\0" not in str(error).encode()
        return
    for imported in found:
        for case in imported.cases:
            texts = [case.name, case.error, case.params, case.info, imported.environment]
            stored = json.dumps(texts, allow_nan=False, ensure_ascii=False).encode()
            assert b"\\u0000" not in stored
            assert bool(case.readings) == (case.status == "ok")
            for reading in case.readings.values():
                assert reading.samples and all(map(math.isfinite, reading.samples))
                assert reading.unit != "s" or min(reading.samples) >= 0


SEEDS = [*map(fixture, NAMES), tar(TWO), zipped(TWO), gzipped_tar(TWO)]
SCRAPS = st.sampled_from([b"\0", b"-", b"\n", b'"', b",", b"e999", b"\\ud800", b"nan", b"\xff"])
ODD_VALUES = st.sampled_from(
    [None, True, -1, 0, 10**400, math.inf, math.nan, "", "\0", "\ud800", "NaN", [], [[]], {}]
)


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.sampled_from(SEEDS), st.randoms(), SCRAPS | st.binary(max_size=8), st.integers(0, 8))
def test_damaged_bytes_are_refused_or_read_soundly(content, random, scrap, dropped):
    at = random.randrange(len(content))
    refused_or_sound(content[:at] + scrap + content[at + dropped :])


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.sampled_from([x for x in NAMES if x.endswith("json")]), st.randoms(), ODD_VALUES)
def test_any_value_in_any_place_is_refused_or_read_soundly(name, random, odd):
    document = json.loads(fixture(name))
    holder, key = random.choice(list(places(document)))
    holder[key] = odd
    refused_or_sound(json.dumps(document).encode())


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def test_json_nested_too_deeply_is_refused():
    assert "cannot read" in refusal('{"a":' * 100_000)
