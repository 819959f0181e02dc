/** The theme highlights search terms by replacing text nodes, which a figure could then no longer update. */

/** Restores the text nodes inside `root`, now and on each mutation, until `signal` aborts. */
export function preserveTextNodes(root: HTMLElement, signal: AbortSignal): void {
  for (const mark of root.querySelectorAll("mark[data-md-highlight]")) mark.replaceWith(...mark.childNodes);
  root.normalize();
  const observer = new MutationObserver((records) => {
    for (const { removedNodes, addedNodes } of records) {
      const [text, added] = [removedNodes[0], [...addedNodes] as ChildNode[]];
      const isCopy = text instanceof Text && added.map((node) => node.textContent).join("") === text.data;
      if (!isCopy || removedNodes.length > 1) continue;
      added[0]?.before(text);
      for (const node of added) node.remove();
    }
  });
  observer.observe(root, { childList: true, subtree: true });
  signal.addEventListener("abort", () => observer.disconnect());
}
