import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ignoreStrayClicks } from "../clicks";
import { formatSignificant } from "../numbers";
import { getSeriesClass } from "../Swatch";
import { useFigure } from "../store";
import type * as view from "../view";
import { LabelledControl, Notes, useInputAttributes } from "./LabelledControl";

const findNearestIndex = (stops: number[], value: number) =>
  stops.reduce(
    (best, stop, index) => (Math.abs(stop - value) < Math.abs((stops[best] ?? 0) - value) ? index : best),
    0,
  );

export function Slider({ node }: { node: view.Slider }) {
  const figure = useFigure();
  const value = figure.getValue(node.key, node.value);
  const { stops } = node;
  const range = stops
    ? { min: 0, max: stops.length - 1, step: 1, value: findNearestIndex(stops, value) }
    : { min: node.minimum, max: node.maximum, step: node.step, value };
  const valueText = (value === node.value && node.text) || formatSignificant(value, 6);
  return (
    <LabelledControl node={node} kind="bf-slider" valueText={valueText}>
      <input
        type="range"
        class={node.colour === undefined ? undefined : getSeriesClass(node)}
        {...useInputAttributes(node)}
        {...range}
        style={{ "--bf-filled": (range.value - range.min) / (range.max - range.min || 1) }}
        aria-valuetext={valueText}
        onInput={({ currentTarget: { valueAsNumber } }) =>
          figure.dragValues({ [node.key]: stops ? stops[valueAsNumber] : valueAsNumber })
        }
        onChange={figure.endDrag}
      />
    </LabelledControl>
  );
}

export function Choice({ node }: { node: view.Choice }) {
  const figure = useFigure();
  const { id, ...input } = useInputAttributes(node);
  const value = JSON.stringify(figure.getValue(node.key, node.value));
  const selectedIndex = node.options.findIndex((option) => JSON.stringify(option.value) === value);
  const selectOption = (index: number) =>
    figure.setValues({ [node.key]: node.options[index]?.value ?? null });
  if (node.style === "select") {
    return (
      <LabelledControl node={node} kind="bf-select">
        <select
          id={id}
          {...input}
          value={selectedIndex}
          onChange={(event) => selectOption(Number(event.currentTarget.value))}
        >
          {node.options.map((option, index) => (
            <option key={index} value={index}>
              {option.label}
            </option>
          ))}
        </select>
      </LabelledControl>
    );
  }
  return (
    <fieldset class={`bf-control bf-${node.style}`}>
      <legend class={node.style === "tabs" ? "bf-unseen" : "bf-label"}>{node.label}</legend>
      <div class="bf-options">
        {node.options.map((option, index) => (
          <label key={index}>
            <input
              type="radio"
              {...input}
              checked={index === selectedIndex}
              onChange={() => selectOption(index)}
            />
            <span>{option.label}</span>
          </label>
        ))}
      </div>
      <Notes node={node} />
    </fieldset>
  );
}

export function Entry({ node }: { node: view.Entry }) {
  const figure = useFigure();
  // Text that is being typed must survive the renders of a running computation.
  const [typedText, setTypedText] = useState<string>();
  // A full selection is restored after a reply changes the value, because the user is about to overwrite it.
  const inputRef = useRef<HTMLInputElement>(null);
  const { current } = inputRef;
  const isSelected =
    current?.matches(":focus") &&
    current.selectionStart === 0 &&
    current.selectionEnd === current.value.length;
  useLayoutEffect(() => {
    if (isSelected) current?.select();
  });
  /** In a grid, a block of spreadsheet cells goes to Python unparsed, which fills the grid from it. */
  function pasteBlock(event: ClipboardEvent) {
    const text = event.clipboardData?.getData("text/plain") ?? "";
    if (!inputRef.current?.closest(".bf-cells") || !/[\t\r\n]/.test(text.trim())) return;
    event.preventDefault();
    setTypedText(undefined);
    figure.setValues({ [node.key]: text });
  }
  return (
    <LabelledControl node={node} kind={node.wide ? "bf-entry bf-wide" : "bf-entry"}>
      <input
        ref={inputRef}
        type="text"
        inputMode={node.keyboard}
        spellcheck={false}
        {...useInputAttributes(node)}
        value={typedText ?? String(figure.getValue(node.key, node.value))}
        onInput={(event) => setTypedText(event.currentTarget.value)}
        onPaste={pasteBlock}
        // Unchanged text fires no change event.
        onBlur={() => setTypedText(undefined)}
        onChange={(event) => {
          figure.setValues({ [node.key]: event.currentTarget.value });
          setTypedText(undefined);
        }}
      />
    </LabelledControl>
  );
}

export function Toggle({ node }: { node: view.Toggle }) {
  const figure = useFigure();
  return (
    <div class="bf-control bf-toggle">
      <label>
        <input
          type="checkbox"
          {...useInputAttributes(node)}
          checked={figure.getValue(node.key, node.value)}
          onChange={(event) => figure.setValues({ [node.key]: event.currentTarget.checked })}
        />
        {node.label}
      </label>
      <Notes node={node} />
    </div>
  );
}

export function Button({ node }: { node: view.Button }) {
  const { isDisabled, runAction, setValues } = useFigure();
  return (
    <button
      type="button"
      class={node.primary ? "bf-button bf-primary" : "bf-button"}
      disabled={isDisabled || node.disabled}
      onClick={ignoreStrayClicks(() => (node.action ? runAction(node.action) : setValues(node.values ?? {})))}
    >
      {node.label}
    </button>
  );
}
