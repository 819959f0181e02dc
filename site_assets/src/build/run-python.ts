/** Calls a Python function in Pyodide. Arguments: the script's path, the function's name, and a JSON map of mount points to directories. */
import { readFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const [scriptPath = "", functionName = "", mounts = "{}"] = process.argv.slice(2);
// Bytecode without the column of each instruction is a fifth smaller. Tracebacks still give lines.
const pyodide = await loadPyodide({ env: { PYTHONNODEBUGRANGES: "1" } });
for (const [mountPoint, directory] of Object.entries<string>(JSON.parse(mounts)))
  pyodide.mountNodeFS(mountPoint, directory);
try {
  pyodide.runPython(`${readFileSync(scriptPath, "utf8")}\n${functionName}()`);
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
}
