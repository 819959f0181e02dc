/** A whole figure: its nodes, then a footer with the runtime's status and the exports. */
import { CopyButton } from "./CopyButton";
import { ignoreDoubleClick } from "./clicks";
import { buildShareUrl, buildTryLink } from "./fragment";
import { Nodes } from "./Nodes";
import { type Store, StoreContext, useFigure } from "./store";
import { type TryContext, TryPanel } from "./TryPanel";
import { flattenNodes, type View } from "./view";

interface FooterStatus {
  text: string;
  fraction?: number;
  button?: { label: string; onClick(): void };
  /** Whether the user is waiting for it, so that the footer must stay in the viewport. */
  isUrgent?: boolean;
}

const formatPercent = (fraction: number) => `${Math.floor(100 * fraction)}%`;

function getExportLabel(fileName: string): string | undefined {
  if (fileName === "schema.toml") return "Schema";
  return fileName.endsWith(".html") ? "Report" : fileName.split(".").at(-1)?.toUpperCase();
}

function getFooterStatus(figure: Store): FooterStatus {
  const { python, phase, progress, isStopped, view, prerendered, errors, pending, resume, stop } = figure;
  const isRunning = phase === "running";
  if (!python) return { text: "The controls need JavaScript." };
  if (python.state === "unsupported") return { text: `${python.reason} So the controls are off.` };
  if (python.state === "failed") {
    return {
      text: `Python did not load. ${python.reason}`,
      button: { label: "Try again", onClick: resume },
      isUrgent: true,
    };
  }
  if (python.state === "loading") {
    if (view.small && !isRunning) return { text: "" };
    return { text: "Loading Python…", fraction: python.fraction, isUrgent: isRunning };
  }
  if (progress) {
    const { fraction, timeLeft } = progress;
    const percentText = formatPercent(fraction);
    if (isStopped)
      return {
        text: `Stopped at ${percentText}.`,
        fraction,
        button: { label: "Continue", onClick: resume },
        isUrgent: true,
      };
    // Recomputing the pre-rendered view blocks nobody.
    const isUrgent = view !== prerendered.view;
    return {
      text: timeLeft ? `${percentText}, ${timeLeft}` : percentText,
      fraction,
      button: { label: "Stop", onClick: stop },
      isUrgent,
    };
  }
  if (Object.keys(errors).some((key) => key in pending)) {
    return { text: "A value was refused, so the result is for the last one that was not.", isUrgent: true };
  }
  if (isRunning && view.isolated)
    return { text: "Running…", button: { label: "Stop", onClick: stop }, isUrgent: true };
  if (view.small) return { text: "" };
  return {
    text: view === prerendered.view ? "Computed when the site was built." : "Computed in your browser.",
  };
}

function Footer({ tryContext }: { tryContext?: TryContext }) {
  const figure = useFigure();
  const { view, prerendered, isDisabled } = figure;
  const { text, fraction, button, isUrgent } = getFooterStatus(figure);
  const controlKeys = new Set(flattenNodes(view.nodes).map((node) => "key" in node && node.key));
  function getShareUrl({ link, settings }: View): string {
    if (settings.source === "file") {
      figure.showNotice("Your file is not in the link. Whoever opens the link needs the file too.");
    }
    return buildShareUrl(location.href, prerendered.id, link);
  }
  const messages = Object.entries(figure.errors).filter(([key]) => !controlKeys.has(key));
  return (
    <div class="bf-dock" data-urgent={isUrgent || figure.notice || messages.length > 0 ? "" : undefined}>
      {tryContext && <TryPanel tryContext={tryContext} />}
      <div class="bf-footer">
        {messages.map(([key, message]) => (
          <p key={key} class="bf-error" role="alert">
            {message}
          </p>
        ))}
        {figure.notice && (
          <p class="bf-help" role="alert">
            {figure.notice}
          </p>
        )}
        {fraction !== undefined && <progress aria-label="Progress" value={fraction} />}
        <div class="bf-status" data-scriptless={figure.python ? undefined : ""}>
          <span role="status" aria-live={figure.progress ? "off" : "polite"}>
            {text}
          </span>
          {button && (
            <button type="button" class="bf-button" onClick={ignoreDoubleClick(button.onClick)}>
              {button.label}
            </button>
          )}
        </div>
        <div class="bf-tools">
          <CopyButton label="Copy link" getText={getShareUrl} />
          {view.exports.map((name) => (
            <button
              key={name}
              type="button"
              class="bf-tool"
              disabled={isDisabled}
              onClick={() => figure.downloadExport(name)}
            >
              <span class="bf-unseen">Download </span>
              {getExportLabel(name)}
            </button>
          ))}
          {figure.canUndo && (
            <button type="button" class="bf-tool" onClick={figure.undo}>
              Undo
            </button>
          )}
          <button
            type="button"
            class="bf-tool"
            disabled={isDisabled}
            onClick={() => figure.followLink(buildTryLink(""))}
          >
            Reset
          </button>
        </div>
      </div>
    </div>
  );
}

export function Figure({ store, tryContext }: { store: Store; tryContext?: TryContext }) {
  const isStale = store.phase === "running" && !store.progress;
  return (
    <StoreContext.Provider value={store}>
      <div class="bf-body" data-stale={isStale ? "" : undefined}>
        {store.prerendered.title && <p class="bf-title">{store.prerendered.title}</p>}
        <Nodes nodes={store.view.nodes} />
      </div>
      <Footer tryContext={tryContext} />
    </StoreContext.Provider>
  );
}
