/** Downloads that count their bytes, and fail with a user-facing message. */

/** Calls `onProgress` at each whole percent of `total` bytes. Returns the callback for received bytes. */
export function createProgressCounter(total: number, onProgress: (fraction: number) => void) {
  let received = 0;
  const getPercent = () => Math.min(100, Math.floor((100 * received) / total));
  return (bytes: number): void => {
    const before = getPercent();
    received += bytes;
    if (getPercent() > before) onProgress(getPercent() / 100);
  };
}

export function countBytes(response: Response, onBytes: (bytes: number) => void) {
  const counter = new TransformStream<Uint8Array<ArrayBuffer>, Uint8Array<ArrayBuffer>>({
    transform(chunk, output) {
      onBytes(chunk.length);
      output.enqueue(chunk);
    },
  });
  return (response.body as ReadableStream).pipeThrough(counter);
}

export function createDownloadError(name: string | undefined, cause: unknown): Error {
  return new Error(`Could not download ${name}. Check the connection.`, { cause });
}

export async function downloadFile<T>(url: URL, read: (response: Response) => Promise<T>): Promise<T> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`Status ${response.status}`);
    return await read(response);
  } catch (cause) {
    throw createDownloadError(url.pathname.split("/").at(-1), cause);
  }
}

/**
 * Watches Pyodide fetch and start its interpreter. By itself it reports no progress, and waits for ever if
 * either step fails.
 */
export function watchInterpreter(onBytes: (bytes: number) => void): Promise<unknown> {
  const instantiate = WebAssembly.instantiateStreaming;
  return new Promise((resolve, reject) => {
    WebAssembly.instantiateStreaming = (source, imports) => {
      WebAssembly.instantiateStreaming = instantiate;
      const instance = Promise.resolve(source).then((response) => {
        // Count a clone, because a browser keeps compiled WebAssembly only for the original.
        countBytes(response.clone(), onBytes).pipeTo(new WritableStream()).catch(handleError);
        const headers = { "Content-Type": "application/wasm" };
        const isTyped = !response.ok || response.headers.get("Content-Type") === headers["Content-Type"];
        return instantiate(isTyped ? response : new Response(response.body, { headers }), imports);
      });
      instance.then(resolve, handleError);
      return instance;
    };
    function handleError(cause: Error): void {
      const isUnsupported = cause instanceof WebAssembly.CompileError || cause instanceof RangeError;
      const unsupportedError = new Error("This browser is too old to run Python, or short of memory.", {
        cause,
      });
      reject(isUnsupported ? unsupportedError : createDownloadError("Python", cause));
    }
  });
}
