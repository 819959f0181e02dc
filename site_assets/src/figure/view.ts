/** The data that `bandits.figures` sends. `make lint` writes the nodes' types from their Python classes. */
import type { Node } from "./nodes.generated";

export type * from "./nodes.generated";

export type Values = Record<string, unknown>;

/** NaN is serialised as null. */
export type NullableNumbers = (number | null)[];

export interface Styled {
  colour?: number;
  dash?: number;
}

export interface View {
  settings: Values;
  link: string;
  nodes: Node[];
  exports: string[];
  cheap: boolean;
  isolated: boolean;
  small: boolean;
  carried: Values | null;
}

/** What the build puts in the page for one figure. */
export interface Prerendered {
  id: string;
  kind: string;
  title: string;
  view: View;
}

/** Every node, at any depth. */
export function flattenNodes(nodes: Node[]): Node[] {
  return nodes.flatMap((node) => ("children" in node ? [node, ...flattenNodes(node.children)] : [node]));
}
