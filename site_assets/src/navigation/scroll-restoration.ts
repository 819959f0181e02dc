/**
 * Sets the scroll position after the theme's instant navigation.
 *
 * The theme keeps positions in `history.state`, which it overwrites while the previous page is still displayed
 * and while its search dialog locks scrolling. So they are kept here, by history entry.
 */
import { parseAnchor } from "../figure/fragment";

/** The theme mounts tables and unlocks scrolling over this many frames, and each step moves the content. */
const SETTLING_FRAME_COUNT = 3;

const scrollYByEntry = new Map<string, number>();
let renderedPath = "";
let scheduledFrame: number | undefined;
let isRestoring = false;

const isScrollLocked = () => document.body.hasAttribute("data-md-scrolllock");

/** Whether Back or Forward is about to restore a position, which nothing else may then change. */
export const isRestoringScroll = (): boolean => isRestoring;

/** While scrolling is locked, the theme keeps the position as a negative offset of the body. */
const getScrollY = () => (isScrollLocked() ? -Number.parseFloat(document.body.style.top) || 0 : scrollY);

function cancelScroll(): void {
  if (scheduledFrame !== undefined) cancelAnimationFrame(scheduledFrame);
  scheduledFrame = undefined;
  isRestoring = false;
}

/** Calls `scroll` once the page at `path` is displayed and can scroll. */
function scheduleScroll(path: string, scroll: () => void): void {
  let remainingFrames = SETTLING_FRAME_COUNT;
  const handleFrame = () => {
    if (renderedPath === path && !isScrollLocked()) {
      scroll();
      remainingFrames--;
    }
    if (remainingFrames > 0) scheduledFrame = requestAnimationFrame(handleFrame);
    else cancelScroll();
  };
  scheduledFrame = requestAnimationFrame(handleFrame);
}

function handleNavigate({ navigationType, destination }: NavigateEvent): void {
  if (!destination.sameDocument || (navigationType !== "push" && navigationType !== "traverse")) return;
  const entryKey = navigation.currentEntry?.key;
  // If a scroll is still scheduled, the displayed position does not belong to the current entry.
  if (entryKey && scheduledFrame === undefined) scrollYByEntry.set(entryKey, getScrollY());
  cancelScroll();

  const { pathname, hash } = new URL(destination.url);
  const savedY = scrollYByEntry.get(destination.key);
  const anchor = decodeURIComponent(parseAnchor(destination.url));
  if (navigationType === "traverse" && savedY !== undefined) {
    isRestoring = true;
    scheduleScroll(pathname, () => scrollTo(0, savedY));
  } else if (navigationType === "push" && anchor) {
    scheduleScroll(pathname, () => document.getElementById(anchor)?.scrollIntoView());
  } else if (navigationType === "push" && !hash && isScrollLocked()) {
    scheduleScroll(pathname, () => scrollTo(0, 0));
  }
}

export function enableScrollRestoration(): void {
  if (typeof document$ === "undefined" || !("navigation" in globalThis)) return;
  document$.subscribe(() => {
    renderedPath = location.pathname;
  });
  navigation.addEventListener("navigate", handleNavigate);
}
