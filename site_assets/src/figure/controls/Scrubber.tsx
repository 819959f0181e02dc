import { useEffect, useState } from "preact/hooks";
import { formatInteger } from "../numbers";
import { useFigure } from "../store";
import type * as view from "../view";
import { ErrorMessage, useInputAttributes } from "./LabelledControl";

const LOG_POSITIONS = 200;

const ICONS = {
  "Step back": "M4 3h2v10H4zM13 3v10L6.5 8z",
  Play: "M4.5 2.5v11L13.5 8z",
  Pause: "M4 3h3v10H4zM9 3h3v10H9z",
  "Step forward": "M10 3h2v10h-2zM3 3v10l6.5-5z",
};

function IconButton({ name, onClick }: { name: keyof typeof ICONS; onClick: () => void }) {
  return (
    <button
      type="button"
      class="bf-button bf-icon"
      aria-label={name}
      title={name}
      disabled={useFigure().isDisabled}
      onClick={onClick}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={ICONS[name]} />
      </svg>
    </button>
  );
}

export function Scrubber({ node }: { node: view.Scrubber }) {
  const figure = useFigure();
  const input = useInputAttributes(node);
  const [isPlaying, setPlaying] = useState(false);
  const { key, minimum, maximum, per_second } = node;
  const value = figure.getValue(key, node.value);
  const toValues = (round: number) => ({ [key]: Math.max(minimum, Math.min(maximum, Math.round(round))) });
  const pauseAt = (round: number) => {
    setPlaying(false);
    figure.setValues(toValues(round));
  };

  // The next step waits until this one is rendered, so that playback never skips a round.
  const isRendered = !(key in figure.pending);
  useEffect(() => {
    if (!isPlaying || !isRendered) return;
    if (value >= maximum) return setPlaying(false);
    const timer = setTimeout(() => figure.dragValues(toValues(value + 1)), 1000 / (per_second ?? 1));
    return () => clearTimeout(timer);
  }, [isPlaying, isRendered, value, maximum, per_second]);

  const logStep = Math.log(maximum / minimum) / LOG_POSITIONS;
  const range = node.log
    ? { min: 0, max: LOG_POSITIONS, value: Math.round(Math.log(value / minimum) / logStep) }
    : { min: minimum, max: maximum, step: node.step, value };
  function handleInput(position: number) {
    const round = node.log ? Math.round(minimum * Math.exp(position * logStep)) : position;
    // At the low end of a log scale, adjacent positions map to the same round.
    setPlaying(false);
    figure.dragValues(toValues(round === value ? value + Math.sign(position - range.value) : round));
  }
  const valueText = (value === node.value && node.text) || formatInteger(value);
  return (
    <div class="bf-control bf-scrubber">
      <div class="bf-scrubber-row">
        {per_second && (
          <span class="bf-transport">
            <IconButton name="Step back" onClick={() => pauseAt(value - 1)} />
            <IconButton
              name={isPlaying ? "Pause" : "Play"}
              onClick={() => {
                figure.endDrag();
                if (!isPlaying && value >= maximum) figure.dragValues(toValues(minimum));
                setPlaying(!isPlaying);
              }}
            />
            <IconButton name="Step forward" onClick={() => pauseAt(value + 1)} />
          </span>
        )}
        <label class="bf-label" for={input.id}>
          {node.label}
        </label>
        <input
          type="range"
          {...input}
          {...range}
          style={{ "--bf-filled": (range.value - range.min) / (range.max - range.min || 1) }}
          aria-valuetext={valueText}
          onInput={(event) => handleInput(event.currentTarget.valueAsNumber)}
          onChange={figure.endDrag}
        />
        <b aria-hidden="true" style={{ minWidth: `${formatInteger(maximum).length}ch` }}>
          {valueText}
        </b>
      </div>
      <ErrorMessage name={key} />
    </div>
  );
}
