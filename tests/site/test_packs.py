"""How archives are split into start-up and deferred packs."""

import io
import json
import zlib
from zipfile import ZipFile

from hypothesis import given
from hypothesis import strategies as st

from bandits_site import packs

FILES = ["a/__init__.pyc", "a/b.pyc", "a/c/__init__.pyc", "a/c/d.cpython-314.so", "a/table.txt", "e.pyc"]


def read_pack(path):
    if not path.exists():
        return {}
    stream = io.BytesIO(zlib.decompress(path.read_bytes()))
    return {
        name.partition("site-packages/")[2]: stream.read(size) for name, size in json.loads(stream.readline())
    }


@given(startup_modules=st.sets(st.sampled_from(["a.b", "a.c", "e"])))
def test_each_file_is_in_exactly_one_pack_and_each_deferred_module_is_indexed(
    tmp_path_factory, startup_modules
):
    directory = tmp_path_factory.mktemp("packs")
    with ZipFile(directory / "demo.zip", "w") as archive:
        for name in FILES:
            archive.writestr(name, name)
    packs.write_packs([directory / "demo.zip"], {"a", *startup_modules}, directory)

    startup, deferred = read_pack(directory / "demo.pack"), read_pack(directory / "demo-deferred.pack")
    assert sorted([*startup.items(), *deferred.items()]) == [(name, name.encode()) for name in FILES]
    expected_roots = {"a.b", "a.c", "e"} - startup_modules | (
        {"a.c.d"} if "a.c" in startup_modules else set()
    )
    index = json.loads((directory / packs.INDEX_NAME).read_bytes())
    assert index == {"demo-deferred.pack": sorted(expected_roots)}
