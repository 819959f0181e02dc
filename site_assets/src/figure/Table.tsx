import { getSeriesClass, Swatch } from "./Swatch";
import type * as view from "./view";

const toCell = (cell: string | view.Cell): view.Cell =>
  typeof cell === "string" ? { text: cell, strong: false } : cell;

function CellContent({ cell }: { cell: view.Cell }) {
  const hasBar = cell.bar !== undefined;
  return (
    <>
      {!hasBar && <Swatch {...cell} />}
      {cell.strong ? <strong>{cell.text}</strong> : <span>{cell.text}</span>}
      {cell.detail && <small>{cell.detail}</small>}
      {hasBar && (
        <i class={`bf-meter ${getSeriesClass(cell)}`} style={{ "--bf-filled": (cell.bar ?? 0).toFixed(3) }} />
      )}
    </>
  );
}

export function Table({ node }: { node: view.Table }) {
  const getColumnClass = (column: number) =>
    column === 0 || node.prose.includes(column) ? "bf-prose" : undefined;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll a wide table
    <div class="bf-scroll" tabIndex={0}>
      <table class="bf-table">
        <caption>{node.caption}</caption>
        <thead>
          <tr>
            {node.columns.map((cell, column) => (
              <th key={column} scope="col" class={getColumnClass(column)}>
                <CellContent cell={toCell(cell)} />
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {node.rows.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => {
                const Tag = column ? "td" : "th";
                return (
                  <Tag
                    key={column}
                    scope={column ? undefined : "row"}
                    class={getColumnClass(column)}
                    data-long={/\S{15}/.test(toCell(cell).text) || undefined}
                  >
                    <CellContent cell={toCell(cell)} />
                  </Tag>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
