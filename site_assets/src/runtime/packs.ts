/** Packs: archives of Python bytecode, in the format that bandits_site/packs.py writes. */
import type { PyodideAPI } from "pyodide";
import { countBytes, downloadFile } from "./downloads";

const NEWLINE = 10;

export function downloadPack(url: URL, onBytes: (byteCount: number) => void): Promise<Uint8Array> {
  return downloadFile(url, async (response) => {
    const inflated = countBytes(response, onBytes).pipeThrough(new DecompressionStream("deflate"));
    return new Uint8Array(await new Response(inflated).arrayBuffer());
  });
}

export function extractPack(fileSystem: PyodideAPI["FS"], pack: Uint8Array): void {
  let offset = pack.indexOf(NEWLINE) + 1;
  const index: [string, number][] = JSON.parse(new TextDecoder().decode(pack.subarray(0, offset)));
  for (const [path, size] of index) {
    fileSystem.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    fileSystem.writeFile(path, pack.subarray(offset, offset + size), { canOwn: true });
    offset += size;
  }
}
