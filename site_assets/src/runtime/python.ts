/** Boots Pyodide with the library. Only strings, numbers and copied bytes cross the boundary. */
import { type Lockfile, loadPyodide, type PyodideAPI } from "pyodide";
import bootstrapSource from "./bootstrap.py";
import { createDownloadError, createProgressCounter, watchInterpreter } from "./downloads";
import { downloadPack, extractPack } from "./packs";

/** A pack or a wheel that is installed when one of its modules is first imported. */
interface DeferredArchive {
  size: number;
  modules: string[];
  /** Archives to install with it. */
  requires: string[];
}

/** Defined by the build (bandits_site/assets.py). Paths are relative to the worker's script. */
declare const MANIFEST: {
  interpreter_directory: string;
  interpreter_size: number;
  lock: Lockfile;
  startup_pack_sizes: Record<string, number>;
  deferred_archives: Record<string, DeferredArchive>;
  lazy_modules: string[];
  author_code: Record<string, string>;
};

type ProgressHandler = (fraction: number) => void;

const resolveUrl = (path: string) => new URL(path, import.meta.url);
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** The last line of an error's message. For a Python traceback, that is the exception itself. */
export function getErrorSummary(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return message.trim().split("\n").at(-1) ?? "";
}

/** The path of the archive that `error` asks for, if it is bootstrap.py's DeferredImport. */
export function getMissingArchive(error: unknown): string | undefined {
  if ((error as { type?: string }).type !== "DeferredImport") return undefined;
  return getErrorSummary(error).split(": ").at(-1);
}

/** Starts all downloads in parallel, and rejects at the first that fails. */
async function loadInterpreter(onProgress: ProgressHandler): Promise<PyodideAPI> {
  const directory = resolveUrl(MANIFEST.interpreter_directory);
  const packSizes = MANIFEST.startup_pack_sizes;
  const onBytes = createProgressCounter(
    MANIFEST.interpreter_size + sum(Object.values(packSizes)),
    onProgress,
  );
  const interpreter = watchInterpreter(onBytes);
  const packs = Promise.all(Object.keys(packSizes).map((path) => downloadPack(resolveUrl(path), onBytes)));
  // Some hosts do not serve the original name, pyodide.asm.mjs, with a JavaScript MIME type.
  const emscriptenModule = import(new URL("pyodide.asm.js", directory).href).catch((cause) => {
    throw createDownloadError("Python", cause);
  });
  const loading = loadPyodide({
    createPyodideModule: async (settings) => (await emscriptenModule).default(settings),
    indexURL: directory.href,
    packageBaseUrl: directory.href,
    lockFileContents: MANIFEST.lock,
    // The standard library is a pack.
    stdLibURL: "data:,",
    env: { PYTHONPATH: "/lib/stdlib" },
    fsInit: async (fileSystem) => {
      // A failed pack is reported by Promise.all below. Pyodide must not start without it.
      const waitForever = () => new Promise<never>(() => {});
      for (const pack of await packs.catch(waitForever)) extractPack(fileSystem, pack);
    },
  });
  const [pyodide] = await Promise.all([loading, interpreter, packs, emscriptenModule]);
  return pyodide;
}

/** The proxy of `bandits.worker.session.Session`. */
interface Session {
  advance_job(jobId: number): string;
  has_job(jobId: number): boolean;
  cancel_job(jobId: number): void;
}

/** The proxy of bootstrap.py. */
interface Bootstrap {
  set_deferred_modules(indexJson: string): void;
  create_session(authorCodeJson: string, lazyModulesJson: string): Session;
  start_job(session: Session, jobId: number, request: string, payload: ArrayBuffer | undefined): void;
}

export class Python {
  session!: Session;
  private readonly bootstrap: Bootstrap;
  private readonly deferredArchives = new Map(Object.entries(MANIFEST.deferred_archives));
  /** Installations run one at a time, so that two jobs do not download the same archive. */
  private lastInstallation: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly pyodide: PyodideAPI,
    private readonly onProgress: ProgressHandler,
  ) {
    const globals = pyodide.toPy({});
    pyodide.runPython(bootstrapSource, { globals });
    this.bootstrap = {
      set_deferred_modules: globals.get("set_deferred_modules"),
      create_session: globals.get("create_session"),
      start_job: globals.get("start_job"),
    };
    this.publishDeferredModules();
  }

  static async boot(onProgress: ProgressHandler): Promise<Python> {
    const python = new Python(await loadInterpreter(onProgress), onProgress);
    python.session = python.bootstrap.create_session(
      JSON.stringify(MANIFEST.author_code),
      JSON.stringify(MANIFEST.lazy_modules),
    );
    return python;
  }

  get heapBytes(): number {
    return (this.pyodide as unknown as { _module: { HEAP8: Int8Array } })._module.HEAP8.length;
  }

  startJob(jobId: number, request: string, payload: ArrayBuffer | undefined): void {
    this.bootstrap.start_job(this.session, jobId, request, payload);
  }

  /** Installs a deferred archive and those that it requires. A failed installation can be retried. */
  installArchive(path: string): Promise<void> {
    const installation = this.lastInstallation.then(() => this.installWithRequirements(path));
    this.lastInstallation = installation.catch(() => {});
    return installation;
  }

  private async installWithRequirements(path: string): Promise<void> {
    const required = [path, ...(this.deferredArchives.get(path)?.requires ?? [])];
    const paths = required.filter((candidate) => this.deferredArchives.has(candidate));
    const packPaths = paths.filter((candidate) => candidate.endsWith(".pack"));
    const wheelPaths = paths.filter((candidate) => candidate.endsWith(".whl"));
    const totalSize = sum(paths.map((candidate) => this.deferredArchives.get(candidate)?.size ?? 0));
    const onBytes = createProgressCounter(totalSize, this.onProgress);
    const packs = await Promise.all(packPaths.map((packPath) => downloadPack(resolveUrl(packPath), onBytes)));
    for (const pack of packs) extractPack(this.pyodide.FS, pack);
    this.markInstalled(packPaths);
    if (wheelPaths.length) await this.installWheels(wheelPaths);
  }

  private async installWheels(paths: string[]): Promise<void> {
    const urls = this.pyodide.toPy(paths.map((path) => resolveUrl(path).href));
    try {
      // With `deps`, micropip would query PyPI.
      await this.pyodide.pyimport("micropip").install.callKwargs(urls, { deps: false });
    } catch (cause) {
      throw createDownloadError(paths.map((path) => path.split("/").at(-1)).join(", "), cause);
    } finally {
      urls.destroy();
    }
    this.markInstalled(paths);
  }

  private markInstalled(paths: string[]): void {
    for (const path of paths) this.deferredArchives.delete(path);
    this.publishDeferredModules();
  }

  private publishDeferredModules(): void {
    const entries = [...this.deferredArchives].flatMap(([path, { modules }]) =>
      modules.map((name) => [name, path]),
    );
    this.bootstrap.set_deferred_modules(JSON.stringify(Object.fromEntries(entries)));
  }
}
