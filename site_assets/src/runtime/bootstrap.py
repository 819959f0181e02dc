"""The first Python code that the worker runs. python.ts calls its functions."""

import gc
import importlib
import json
import sys
from types import ModuleType


class DeferredImport(BaseException):
    """The module is in an archive that is not installed yet. The worker installs it and repeats the call.

    It is not an Exception, so that `except ImportError` and `except Exception` do not swallow it.
    """


class DeferredModuleFinder:
    """A `sys.meta_path` entry that raises DeferredImport with a module's name and archive."""

    def __init__(self):
        self.archive_by_module = {}

    def find_spec(self, name, path=None, target=None):
        if name in self.archive_by_module:
            raise DeferredImport(f"{name}: {self.archive_by_module[name]}")


class LazyModule(ModuleType):
    """Stands in for a module until one of its attributes is first used."""

    def __getattr__(self, attribute):
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        vars(self).update(vars(importlib.import_module(self.__name__)))
        return object.__getattribute__(self, attribute)


finder = DeferredModuleFinder()
sys.meta_path.insert(0, finder)


def set_deferred_modules(index_json):
    """`index_json` maps each module that is not installed yet to its archive."""
    finder.archive_by_module = json.loads(index_json)
    # importlib.invalidate_caches() would import importlib.metadata, which is itself deferred.
    sys.path_importer_cache.clear()
    # An interrupted import removes a package but keeps its submodules, which a retry would not rebind.
    for name in sorted(sys.modules):
        parent = name.rpartition(".")[0]
        if parent and parent not in sys.modules:
            del sys.modules[name]


def create_session(author_code_json, lazy_modules_json):
    for name in json.loads(lazy_modules_json):
        sys.modules[name] = LazyModule(name)
    from bandits.worker.session import Session

    session = Session(author_sources=json.loads(author_code_json))
    # Start-up runs with garbage collection disabled, because its objects all stay alive.
    gc.freeze()
    gc.enable()
    return session


def start_job(session, job_id, request_json, payload):
    session.start_job(job_id, request_json, b"" if payload is None else payload.to_bytes())
