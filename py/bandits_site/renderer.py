"""Computes blocks (cached, in child processes), and renders their results as HTML (under Node)."""

import json
import os
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from queue import LifoQueue
from typing import Any

from .author_code import AuthorFiles
from .blocks import NUMBERS_LANGUAGE, Fence, FigureBlock, find_fences, parse_figure_blocks
from .bundles import build_prerender_bundle
from .cache import compute_digest, get_or_create_entry, is_cached
from .errors import BuildError, PageError
from .node import find_node_program
from .paths import LIBRARY_DIRECTORY, PACKAGE_DIRECTORY
from .processes import JsonLinesProcess, logger

type _Task = dict[str, Any]
_PROGRESS_INTERVAL_SECONDS = 5
_MAX_PROCESS_COUNT = 8


class _TaskError(Exception):
    """Carries a failed task's response. Raising keeps it out of the cache."""


class Renderer:
    """Serves one build. Close it afterwards, to end its child processes."""

    def __init__(self, author_code: AuthorFiles | None = None) -> None:
        author_code = author_code or AuthorFiles()
        self._author_sources = dict(author_code.sources)
        wheel_directories = [str(wheel.extract()) for wheel in author_code.wheels]
        self._source_digest = compute_digest(
            LIBRARY_DIRECTORY,
            PACKAGE_DIRECTORY / "compute.py",
            self._author_sources,
            [wheel.path for wheel in author_code.wheels],
        )
        # -P keeps the working directory off sys.path, so that a user's file cannot shadow a module.
        command = [sys.executable, "-P", "-m", "bandits_site.compute"]
        search_path = [str(PACKAGE_DIRECTORY.parent), *wheel_directories, os.environ.get("PYTHONPATH", "")]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
            "OPENBLAS_NUM_THREADS": "1",
        }
        process_count = min(os.process_cpu_count() or 1, _MAX_PROCESS_COUNT)
        self._processes = [JsonLinesProcess(command, environment) for _ in range(process_count)]
        self._idle_processes: LifoQueue[JsonLinesProcess] = LifoQueue()
        for process in self._processes:
            self._idle_processes.put(process)

    def precompute_pages(self, pages: Iterable[str]) -> None:
        """Fills the cache for these pages in parallel. Errors are reported later, with their page."""
        tasks: list[_Task] = []
        for page in pages:
            with suppress(PageError):
                fences = list(find_fences(page.expandtabs(4).split("\n")))
                tasks += map(_create_figure_task, parse_figure_blocks(fences))
                if scripts := [fence for fence in fences if fence.language == NUMBERS_LANGUAGE]:
                    tasks.append(_create_numbers_task(scripts))
        tasks = [
            task for task in tasks if not is_cached("results", compute_digest(self._source_digest, task))
        ]
        with ThreadPoolExecutor(len(self._processes)) as pool:
            try:
                futures = [pool.submit(self._run_task, task) for task in tasks]
                while pending := wait(futures, _PROGRESS_INTERVAL_SECONDS).not_done:
                    logger.info(
                        "Computing figures and numbers (once): %d of %d left", len(pending), len(tasks)
                    )
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                for process in self._processes:
                    process.interrupt()
                raise

    def render_figure(self, block: FigureBlock) -> str:
        response = self._run_task(_create_figure_task(block))
        if "error" in response:
            raise block.fence.create_error(
                response["error"], block.fence.find_key_line(response.get("field"))
            )
        figure = {"id": block.id, "kind": block.kind, "title": block.title, "view": response["view"]}
        rendered = self._node.send_request({"figure": figure})
        if "error" in rendered:
            raise block.fence.create_error(f"Could not render this figure: {rendered['error']}")
        return str(rendered["html"])

    def compute_variables(self, scripts: list[Fence]) -> dict[str, object]:
        response = self._run_task(_create_numbers_task(scripts))
        if "error" in response:
            raise scripts[response.get("block", 0)].create_error(response["error"], response.get("line") or 0)
        return dict(response["variables"])

    def render_formula(self, tex: str, is_display: bool) -> str:
        rendered = self._node.send_request({"formula": {"tex": tex, "display": is_display}})
        if "error" in rendered:
            raise BuildError(rendered["error"])
        return str(rendered["html"])

    def close(self) -> None:
        for process in self._processes:
            process.close()
        if "_node" in vars(self):
            self._node.close()

    @cached_property
    def _node(self) -> JsonLinesProcess:
        return JsonLinesProcess([find_node_program(), build_prerender_bundle()])

    def _run_task(self, task: _Task) -> Any:
        def write_response(directory: Path) -> None:
            process = self._idle_processes.get()
            try:
                response = process.send_request(task | {"author_sources": self._author_sources})
            except BuildError:
                response = {"error": "Python stopped while it ran this block."}
            finally:
                self._idle_processes.put(process)
            if "error" in response:
                raise _TaskError(response)
            (directory / "response.json").write_text(json.dumps(response))

        try:
            entry = get_or_create_entry("results", compute_digest(self._source_digest, task), write_response)
        except _TaskError as error:
            return error.args[0]
        return json.loads((entry / "response.json").read_bytes())


def _create_figure_task(block: FigureBlock) -> _Task:
    return {"kind": block.kind, "settings": block.settings}


def _create_numbers_task(scripts: list[Fence]) -> _Task:
    return {"blocks": [fence.text for fence in scripts]}
