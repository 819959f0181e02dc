/** The page's entry point: figures, styles, navigation fixes and the service worker. */
import "katex/dist/katex.min.css";
import "../styles/main.css";
import "./page.css";
import { BanditFigure } from "./figure/element";
import { enableTryLinks } from "./figure/try-links";
import { enableScrollRestoration } from "./navigation/scroll-restoration";
import { makeScrollablesFocusable } from "./navigation/scrollable";
import { registerServiceWorker } from "./offline/register";
import { reloadOnMixedVersions } from "./offline/version-guard";
import { waitForStartup } from "./runtime/startup";

customElements.define("bandit-figure", BanditFigure);
enableTryLinks();
enableScrollRestoration();
reloadOnMixedVersions();
makeScrollablesFocusable();
registerServiceWorker();
// early-start.js holds back the search index until this event.
waitForStartup().then(() => dispatchEvent(new Event("bandits-started")));

// The theme's search dialog has no accessible name.
document.querySelector(".md-search")?.setAttribute("aria-label", "Search");
