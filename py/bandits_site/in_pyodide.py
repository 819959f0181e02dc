"""Build steps that run inside Pyodide, because bytecode and the set of imported modules depend on its Python.

The launcher mounts each directory at the root. Each function runs in a new interpreter and has its own
imports, so that `trace_startup` records only what the worker imports.
"""

import sys

# The front page's figures. What they import is in the start-up packs.
STARTUP_KINDS = ("cafes", "estimate", "simulator")
# NumPy imports numpy.ma lazily, in functions as common as np.unique.
# Pyodide needs traceback for any exception.
STARTUP_MODULES = ("bandits.worker.session", "numpy.ma", "traceback")


def trace_startup() -> None:
    """Writes the names of the modules that the first figure needs to /output/startup-modules.json."""
    sys.path.insert(0, "/packages")
    for name in STARTUP_MODULES:
        __import__(name)
    from bandits import figures

    figures.create_figure(figures.DEFAULT_KIND)
    for kind in STARTUP_KINDS:
        figures.render_figure(kind, {})
    names = sorted(sys.modules)

    import json
    from pathlib import Path

    Path("/output/startup-modules.json").write_text(json.dumps(names))


def compile_archives() -> None:
    """Copies each zip file of /input to /output, with its Python sources replaced by bytecode."""
    import marshal
    from importlib.machinery import FrozenImporter
    from importlib.util import MAGIC_NUMBER, source_hash
    from pathlib import Path
    from zipfile import ZipFile

    unchecked_hash_flags = (0b01).to_bytes(4, "little")  # PEP 552
    for path in Path("/input").glob("*.zip"):
        # Figures show the library's docstrings. All of NumPy needs one level: a mix breaks np.median.
        optimize = 0 if path.stem == "bandits" else 2
        with ZipFile(path) as sources, ZipFile(f"/output/{path.name}", "w") as output:
            for name in sources.namelist():
                if FrozenImporter.find_spec(name.removesuffix(".py").replace("/", ".")):
                    continue  # The interpreter contains this module.
                content = sources.read(name)
                if name.endswith(".py"):
                    code = compile(content, name, "exec", dont_inherit=True, optimize=optimize)
                    header = MAGIC_NUMBER + unchecked_hash_flags + source_hash(content)
                    output.writestr(f"{name}c", header + marshal.dumps(code))
                else:
                    output.writestr(name, content)
