/** `<bandit-figure>`: hydrates the pre-rendered markup, and synchronises it with Python and the URL. */
import { hydrate, render } from "preact";
import { isRestoringScroll } from "../navigation/scroll-restoration";
import { Controller } from "./controller";
import { findMissingBlocks, loadCustomBlocks } from "./custom-blocks";
import { Figure } from "./Figure";
import { buildTryLink, parseAnchor, parseLinks, replaceLink } from "./fragment";
import { preserveTextNodes } from "./highlights";
import { createInitialState, createStore } from "./store";
import type { TryContext } from "./TryPanel";
import type { Prerendered, View } from "./view";

/** Browsers rate-limit `history.replaceState`. */
const URL_UPDATE_DELAY_MS = 200;

/** Whether this page is shown by Back, Forward or a reload, so that its scroll position must be kept. */
function isRevisit(): boolean {
  // The theme keeps the scroll position in the history entry, but may reset it while a reload is under way.
  const [load] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return (
    isRestoringScroll() || history.state?.y > 0 || (load?.type === "reload" && load.name === location.href)
  );
}

/** Figures detached in the current task, by `pageKey`. The theme replaces a page to follow its own anchors. */
const detachedFigures = new Map<string, BanditFigure>();

/** The last view of each figure that was removed by navigation, by `pageKey`, for its private settings. */
const previousViews = new Map<string, Pick<View, "link" | "settings">>();

export class BanditFigure extends HTMLElement {
  private controller?: Controller;
  private prerendered!: Prerendered;
  private root!: HTMLElement;
  private lifetime?: AbortController;
  private pageKey = "";
  private tryContext?: TryContext;
  private isVisible = false;
  private isRenderScheduled = false;
  /** The link in the URL, or the pre-rendered one if there is none. */
  private urlLink = "";
  private urlTimer?: ReturnType<typeof setTimeout>;

  /** The rendered view. */
  get view(): View | undefined {
    return this.controller?.state.view;
  }

  /** The size of Python's memory at its last reply. */
  get heapBytes(): number | undefined {
    return this.controller?.runtime.heapBytes;
  }

  connectedCallback(): void {
    this.pageKey = `${location.pathname}#${this.id}`;
    const detached = detachedFigures.get(this.pageKey);
    if (this.lifetime) this.scheduleUrlUpdate();
    else if (detached) this.replaceWith(detached);
    else this.initialize();
  }

  private initialize(): void {
    this.prerendered = JSON.parse(this.querySelector(":scope > [hidden]")?.textContent ?? "");
    this.root = this.querySelector(":scope > div") as HTMLElement;
    this.urlLink = this.prerendered.view.link;
    this.lifetime = new AbortController();
    const { signal } = this.lifetime;
    const isReturning = isRevisit();
    loadCustomBlocks(findMissingBlocks(this.prerendered.view)).then(
      () => signal.aborted || this.hydrateFigure(signal, isReturning),
    );
  }

  disconnectedCallback(): void {
    if (!this.lifetime) return;
    detachedFigures.set(this.pageKey, this);
    queueMicrotask(() => {
      detachedFigures.delete(this.pageKey);
      if (this.isConnected) return;
      this.lifetime?.abort();
      clearTimeout(this.urlTimer);
      // An isolated figure's private settings approve code, which must not run again without a click.
      const { view } = this;
      if (view && !view.isolated)
        previousViews.set(this.pageKey, { link: view.link, settings: view.settings });
      this.controller?.release();
      this.controller = undefined;
      render(null, this.root);
    });
  }

  /** Applies the settings in `link`, and scrolls to the figure. */
  open(link: string, tryContext?: TryContext): void {
    this.tryContext = tryContext;
    this.controller?.actions.followLink(link);
    this.scheduleRender();
    this.focus({ preventScroll: true });
    // The theme resets the scroll position just after it has swapped a page in.
    requestAnimationFrame(() => this.scrollToResult());
  }

  /** Applies the settings of a "try" button on this page, and shows its explanation. */
  openFromButton(link: string, button: HTMLElement): void {
    const returnToButton = () => {
      this.tryContext = undefined;
      this.renderFigure();
      button.focus({ preventScroll: true });
      button.scrollIntoView({ block: "center" });
    };
    const explanation = button.closest("dt")?.nextElementSibling ?? undefined;
    this.open(link, { title: button.textContent ?? "", explanation, returnToButton });
  }

  /** Shows the figure from its top, or from lower down if the screen is too short to reach its first result. */
  private scrollToResult(): void {
    this.scrollIntoView({ block: "start" });
    // A sentence directly above a chart counts as part of that chart.
    const resultSelector = ".bf-chart:not(details *), .bf-sentence:not(:has(+ .bf-chart)), .bf-editor";
    const result = this.querySelector(resultSelector)?.getBoundingClientRect();
    const panel = this.querySelector(".bf-tried");
    const coveredHeight = panel && getComputedStyle(panel).position === "sticky" ? panel.clientHeight : 0;
    if (result) scrollBy(0, Math.max(0, Math.ceil(result.bottom + coveredHeight - innerHeight)));
  }

  private dropExplanation({ type, target }: Event): void {
    if (!(target instanceof Element) || !this.tryContext?.explanation) return;
    // Rendering on a radio button's click event would reset it before its change event fires.
    if (target.closest(".bf-scrubber") || (type === "click" && !target.closest("button"))) return;
    this.tryContext = { ...this.tryContext, explanation: undefined };
    this.scheduleRender();
  }

  private hydrateFigure(signal: AbortSignal, isReturning: boolean): void {
    preserveTextNodes(this.root, signal);
    hydrate(
      <Figure store={createStore(this.prerendered, createInitialState(this.prerendered.view))} />,
      this.root,
    );
    const controller = new Controller(this.prerendered, () => this.scheduleRender());
    this.controller = controller;
    const observer = new IntersectionObserver((entries) => {
      this.isVisible = entries.at(-1)?.isIntersecting ?? false;
      this.recomputeIfCheap();
    });
    observer.observe(this);
    signal.addEventListener("abort", () => observer.disconnect());
    const handleHashChange = () => {
      this.applyUrl();
      this.scheduleUrlUpdate();
    };
    addEventListener("hashchange", handleHashChange, { signal });
    // Any link may leave the page, or put a heading's anchor in place of the settings.
    const handleLinkClick = ({ target }: Event) => {
      if (!(target instanceof Element && target.closest("a[href]"))) return;
      if (this.urlTimer) this.updateUrl();
      this.scheduleUrlUpdate();
    };
    addEventListener("click", handleLinkClick, { signal, capture: true });
    for (const type of ["change", "click"]) {
      this.addEventListener(type, (event) => this.dropExplanation(event), { signal });
    }
    if (!this.prerendered.view.isolated) controller.runtime.bootInBackground();
    const linkInUrl = parseLinks(location.href).get(this.id);
    if (!linkInUrl) controller.applyCarriedValues();
    this.applyUrl(isReturning);
    const previous = previousViews.get(this.pageKey);
    const isSameLink = previous && previous.link === linkInUrl;
    if (isSameLink) controller.restoreSettings(previous.settings);
    this.scheduleRender();
  }

  private scheduleRender(): void {
    if (!this.controller || this.isRenderScheduled) return;
    this.isRenderScheduled = true;
    // A view may name a custom block whose module has not been fetched yet.
    const missing = findMissingBlocks(this.controller.state.view);
    if (missing.length) loadCustomBlocks(missing).finally(() => this.renderFigure());
    else queueMicrotask(() => this.renderFigure());
  }

  private renderFigure(): void {
    this.isRenderScheduled = false;
    if (!this.controller) return;
    const { state, actions } = this.controller;
    render(
      <Figure store={createStore(this.prerendered, state, actions)} tryContext={this.tryContext} />,
      this.root,
    );
    this.dataset.banditState = state.python?.state === "failed" ? "error" : state.phase;
    if (state.view.link !== this.urlLink || state.phase === "live") this.scheduleUrlUpdate();
    this.recomputeIfCheap();
  }

  private recomputeIfCheap(): void {
    const state = this.controller?.state;
    if (this.isVisible && state?.phase === "static" && state.view.cheap && state.python?.state === "ready") {
      this.controller?.actions.resume();
    }
  }

  /** Back and reload keep the scroll position. A new link scrolls to its first figure. */
  private applyUrl(isReturning = false): void {
    const links = parseLinks(location.href);
    const link = links.get(this.id);
    if (!link || link === this.controller?.state.view.link) return;
    const keepsScroll = isReturning && !link.startsWith(buildTryLink(""));
    const heading = document.getElementById(decodeURIComponent(parseAnchor(location.href)));
    if (!keepsScroll && !heading && links.keys().next().value === this.id) this.open(link);
    else this.controller?.actions.followLink(link);
    if (!keepsScroll) heading?.scrollIntoView();
  }

  private scheduleUrlUpdate(): void {
    this.urlLink = this.view?.link ?? this.urlLink;
    clearTimeout(this.urlTimer);
    this.urlTimer = setTimeout(() => this.updateUrl(), URL_UPDATE_DELAY_MS);
  }

  private updateUrl(): void {
    this.urlTimer = undefined;
    // An unanswered link must stay in the URL.
    if (
      !this.controller ||
      this.controller.isLinkPending ||
      !this.pageKey.startsWith(`${location.pathname}#`)
    )
      return;
    const link = this.urlLink === this.prerendered.view.link ? undefined : this.urlLink;
    const url = replaceLink(location.href, this.id, link);
    if (url !== location.href) history.replaceState(history.state, "", url);
  }
}
