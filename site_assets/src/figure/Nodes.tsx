/** Maps each node to its component, and renders the container nodes. */
import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { CopyButton } from "./CopyButton";
import { LineChart } from "./charts/LineChart";
import { RowChart } from "./charts/RowChart";
import { ignoreDoubleClick } from "./clicks";
import { Button, Choice, Entry, Slider, Toggle } from "./controls/basic";
import { ErrorMessage } from "./controls/LabelledControl";
import { Scrubber } from "./controls/Scrubber";
import { Upload } from "./controls/Upload";
import { customBlocks } from "./custom-blocks";
import { Swatch } from "./Swatch";
import { useFigure } from "./store";
import { Table } from "./Table";
import type * as view from "./view";
import { flattenNodes } from "./view";

function Group({ node }: { node: view.Group }) {
  const { isDisabled, runAction, isActionPending } = useFigure();
  // After the first render, only the user expands or collapses it.
  const [open] = useState(!node.folded);
  const { remove } = node;
  const title = (
    <>
      <Swatch {...node} />
      {node.title}
    </>
  );
  return (
    <div class="bf-group" data-foldable={node.folded === undefined ? undefined : ""}>
      {node.folded === undefined ? (
        <fieldset>
          <legend>{title}</legend>
          <Stack nodes={node.children} />
        </fieldset>
      ) : (
        <details open={open}>
          <summary>{title}</summary>
          <Stack nodes={node.children} />
        </details>
      )}
      {remove && (
        <button
          type="button"
          class="bf-tool bf-remove"
          aria-label={`Remove ${node.title}`}
          disabled={isDisabled}
          onClick={ignoreDoubleClick(() => isActionPending || runAction(remove))}
        >
          ×
        </button>
      )}
    </div>
  );
}

function Code({ node }: { node: view.Code }) {
  const findCurrentNode = (nodes: view.Node[]) =>
    flattenNodes(nodes).find(
      (candidate): candidate is view.Code => candidate.type === "Code" && candidate.label === node.label,
    ) ?? node;
  return (
    <div class="bf-code">
      <CopyButton label={`Copy ${node.label}`} getText={({ nodes }) => findCurrentNode(nodes).text} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre tabIndex={0}>{node.text}</pre>
    </div>
  );
}

function Sentence({ text }: { text: string }) {
  const { phase } = useFigure();
  return (
    <p class="bf-sentence" aria-live="polite" aria-busy={phase === "running"}>
      {text}
    </p>
  );
}

function Stack({ nodes }: { nodes: view.Node[] }) {
  return (
    <div class="bf-stack">
      <Nodes nodes={nodes} />
    </div>
  );
}

function renderNode(node: view.Node) {
  switch (node.type) {
    case "Slider":
      return <Slider node={node} />;
    case "Choice":
      return <Choice node={node} />;
    case "Entry":
      return <Entry node={node} />;
    case "Toggle":
      return <Toggle node={node} />;
    case "Button":
      return <Button node={node} />;
    case "Link":
      return (
        <a class="bf-button" href={node.href}>
          {node.label}
        </a>
      );
    case "Scrubber":
      return <Scrubber node={node} />;
    case "Upload":
      return <Upload node={node} />;
    case "LineChart":
      return <LineChart chart={node} />;
    case "RowChart":
      return <RowChart chart={node} />;
    case "Table":
      return <Table node={node} />;
    case "Group":
      return <Group node={node} />;
    case "Code":
      return <Code node={node} />;
    case "Sentence":
      return <Sentence text={node.text} />;
    case "Heading":
      return <p class="bf-heading">{node.text}</p>;
    case "Note":
      return (
        <p class="bf-note" data-tone={node.tone}>
          {node.text}
        </p>
      );
    case "Controls":
      return (
        <div class="bf-controls">
          <Nodes nodes={node.children} />
        </div>
      );
    case "Grid":
      return (
        <div class="bf-cells" style={{ "--bf-count": node.columns.length }}>
          {node.columns.map((heading) => (
            <span key={heading} aria-hidden="true">
              {heading}
            </span>
          ))}
          <Nodes nodes={node.children} />
        </div>
      );
    case "Columns":
      return (
        <div class="bf-columns" style={{ "--bf-column": `${node.min_width}px` }}>
          <Nodes nodes={node.children} />
        </div>
      );
    case "Custom": {
      const Block = customBlocks.get(node.name);
      return (
        <div>
          {Block && <Block {...node.props} />}
          {node.key && <ErrorMessage name={node.key} />}
        </div>
      );
    }
  }
}

/** Stable keys keep a node's element, and so its focus, when siblings are added or removed. */
export function Nodes({ nodes }: { nodes: view.Node[] }) {
  const keyCounts = new Map<string, number>();
  const elements = nodes.map((node) => {
    // Only the first word, because the rest of a collapsible group's title may change with the settings.
    const sectionName = node.type === "Group" && node.folded !== undefined && node.title.split(" ")[0];
    const name = `${node.type} ${"key" in node ? node.key : ""} ${"name" in node ? node.name : sectionName}`;
    keyCounts.set(name, (keyCounts.get(name) ?? 0) + 1);
    return <Fragment key={`${name} ${keyCounts.get(name)}`}>{renderNode(node)}</Fragment>;
  });
  return <>{elements}</>;
}
