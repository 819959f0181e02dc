/** Lazily loaded components that only some pages need. Each is a file in ./custom. */
import type { FunctionComponent } from "preact";
import { flattenNodes, type Values, type View } from "./view";

export const customBlocks = new Map<string, FunctionComponent<Values>>();

export function findMissingBlocks(view: View): string[] {
  const names = flattenNodes(view.nodes).flatMap((node) => (node.type === "Custom" ? [node.name] : []));
  return names.filter((name) => !customBlocks.has(name));
}

export async function loadCustomBlocks(names: string[]): Promise<void> {
  const loadBlock = async (name: string) =>
    customBlocks.set(name, (await import(`./custom/${name}.tsx`)).default);
  await Promise.all(names.map(loadBlock));
}
