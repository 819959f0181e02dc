/** Markdown's `[text](page.md#figure){ data-try='epsilon = 0' }`: a link that also sets a figure's controls. */
import { BanditFigure } from "./element";
import { buildShareUrl, buildTryLink } from "./fragment";

const findTryLink = ({ target }: Event) =>
  target instanceof Element ? target.closest<HTMLAnchorElement>("a[data-try]") : null;

/** Writes the settings into the anchor's href, so that copying the link or opening it in a new tab keeps them. */
function expandHref(event: Event): void {
  const anchor = findTryLink(event);
  if (!anchor || anchor.dataset.figure) return;
  anchor.dataset.figure = decodeURIComponent(anchor.hash.slice(1));
  anchor.href = buildShareUrl(anchor.href, anchor.dataset.figure, buildTryLink(anchor.dataset.try ?? ""));
}

function setFigureOnThisPage(event: MouseEvent): void {
  const anchor = findTryLink(event);
  if (anchor?.pathname !== location.pathname || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const figure = document.querySelector(`bandit-figure#${CSS.escape(anchor.dataset.figure ?? "")}`);
  if (!(figure instanceof BanditFigure)) return;
  event.preventDefault();
  event.stopPropagation();
  figure.openFromButton(buildTryLink(anchor.dataset.try ?? ""), anchor);
}

export function enableTryLinks(): void {
  // Capturing comes before the theme's instant navigation.
  for (const type of ["pointerover", "focusin", "click"]) document.addEventListener(type, expandHref, true);
  document.addEventListener("click", setFigureOnThisPage, true);
}
