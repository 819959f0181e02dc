/** Registers the service worker, says when the site works offline, and offers each new version. */
import { sharedRuntime } from "../runtime/client";
import { waitForStartup } from "../runtime/startup";
import { showNotice, showPrompt } from "./notice";

const ACTIVATION_TIMEOUT_MS = 15_000;

export async function registerServiceWorker(): Promise<void> {
  const tag = document.querySelector<HTMLMetaElement>('meta[name="bandits-offline"]');
  if (!tag || !("serviceWorker" in navigator)) return;
  const scriptUrl = new URL(tag.content, location.href);
  const isReturning = navigator.serviceWorker.controller !== null;
  // unregister.js may post its message before `register` resolves.
  navigator.serviceWorker.onmessage = offerReload;
  // Caching after start-up neither delays the first result nor downloads a file twice.
  if (!isReturning) await waitForStartup();

  // A browser may refuse, as in a private window. The site then simply needs its network.
  const registration = await navigator.serviceWorker.register(scriptUrl).catch(() => undefined);
  if (!registration) return;
  watchForUpdates(registration, scriptUrl);
  await navigator.serviceWorker.ready;
  document.documentElement.dataset.offline = "ready";
  if (!isReturning && !registration.waiting) showNotice("Saved. This site now works offline.");
}

function watchForUpdates(registration: ServiceWorkerRegistration, scriptUrl: URL): void {
  const offerIfWaiting = () => {
    if (registration.waiting && navigator.serviceWorker.controller) {
      showPrompt("A new version is ready.", "Update", () => activateUpdate(registration));
    }
  };
  const watchInstalling = () => registration.installing?.addEventListener("statechange", offerIfWaiting);
  registration.addEventListener("updatefound", watchInstalling);
  watchInstalling();
  offerIfWaiting();
  // Chromium says "unknown error" when it is offline, where asking again would only log another.
  const checkForUpdate = () =>
    registration.update().catch((error) => {
      if (!/unknown error/.test(error)) unregisterIfMissing(registration, scriptUrl);
    });
  document.addEventListener("visibilitychange", () => document.hidden || checkForUpdate());
  if (navigator.serviceWorker.controller) checkForUpdate();
}

const offerReload = () => showPrompt("A new version is ready.", "Update", () => location.reload());

/** A worker whose script has moved or gone is never replaced, and would serve the old site for ever. */
async function unregisterIfMissing(registration: ServiceWorkerRegistration, scriptUrl: URL): Promise<void> {
  // Offline, or on a server error, the cached version stays.
  const response = await fetch(scriptUrl, { method: "HEAD", redirect: "manual", cache: "no-store" }).catch(
    () => {},
  );
  const isPage = response?.ok && response.headers.get("Content-Type")?.includes("html");
  if (!response || !(response.type === "opaqueredirect" || [404, 410].includes(response.status) || isPage))
    return;
  await removeOfflineCopy(registration);
  offerReload();
}

async function removeOfflineCopy(registration: ServiceWorkerRegistration): Promise<void> {
  await registration.unregister();
  const cachePrefix = `bandits ${new URL(registration.scope).pathname} `;
  for (const name of await caches.keys()) if (name.startsWith(cachePrefix)) await caches.delete(name);
}

function activateUpdate(registration: ServiceWorkerRegistration): void {
  const { waiting } = registration;
  if (!waiting) {
    location.reload(); // Another tab has already switched.
    return;
  }
  // The old worker cannot be replaced while it is still serving Python's downloads.
  sharedRuntime.terminate();
  navigator.serviceWorker.addEventListener("controllerchange", () => location.reload());
  waiting.postMessage("activate");
  // A browser may keep the old worker active for minutes. The network then serves the new version.
  setTimeout(async () => {
    if (!navigator.onLine) return;
    await removeOfflineCopy(registration);
    location.reload();
  }, ACTIVATION_TIMEOUT_MS);
}
