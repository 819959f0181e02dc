/** The service worker: it caches one complete release of the site, and serves only that release. */

declare const self: ServiceWorkerGlobalScope;
/** Written above this code by the build: each file's path, and its integrity hash or its stamp. */
declare const RELEASE: { version: string; hashes: Record<string, string> };

const root = new URL(self.registration.scope);
const cachePrefix = `bandits ${root.pathname} `;
const cacheName = cachePrefix + RELEASE.version;
const hashes = new Map(Object.entries(RELEASE.hashes));

const getUrl = (path: string) => new URL(path.split("/").map(encodeURIComponent).join("/"), root).href;
/** The hash is part of the key, so a new version reuses every file that has not changed. */
const getCacheKey = (path: string) => `${getUrl(path)}?${hashes.get(path)}`;

/** An incomplete deploy fails the installation, and the browser tries again at the next visit. */
async function downloadFile(path: string): Promise<Response> {
  const hash = hashes.get(path) ?? "";
  if (hash.startsWith("sha256-")) return fetch(getUrl(path), { integrity: hash, cache: "no-cache" });
  // Hosts minify pages and add scripts to them, so a page is identified by the stamp at its end.
  const response = await fetch(getUrl(path), { cache: "no-cache" });
  if (!(await response.clone().text()).includes(hash)) throw new Error(`${path} fails its integrity check.`);
  return response;
}

/** Audio and video cannot seek unless they get exactly the requested byte range. */
async function applyRange(request: Request, response: Response): Promise<Response> {
  const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(request.headers.get("Range") ?? "") ?? [];
  if (!from && !to) return response;
  const file = await response.blob();
  const start = from ? Number(from) : Math.max(0, file.size - Number(to));
  const part = file.slice(start, from && to ? Number(to) + 1 : undefined, file.type);
  const range = part.size ? `${start}-${start + part.size - 1}` : "*";
  const headers = { "Content-Range": `bytes ${range}/${file.size}`, "Content-Length": String(part.size) };
  return new Response(part, { status: part.size ? 206 : 416, headers });
}

/** On failure the partial cache is deleted: it would take up space, and count as the previous release. */
async function cacheRelease(): Promise<void> {
  const wasCached = await caches.has(cacheName);
  const cache = await caches.open(cacheName);
  const results = await Promise.allSettled(
    [...hashes.keys()].map(async (path) => {
      const response = (await caches.match(getCacheKey(path))) ?? (await downloadFile(path));
      // Some hosts redirect index.html to its directory, and a navigation may not get a redirected response.
      await cache.put(
        getCacheKey(path),
        response.redirected ? new Response(response.body, response) : response,
      );
    }),
  );
  const failure = results.find((result) => result.status === "rejected");
  if (!failure) return;
  // A cache that existed before belongs to an active worker of the same release.
  if (!wasCached) await caches.delete(cacheName);
  throw failure.reason;
}

/** The release before this one stays, because another open tab may still need its scripts. */
async function deleteOldReleases(): Promise<void> {
  const others = (await caches.keys()).filter((name) => name.startsWith(cachePrefix) && name !== cacheName);
  await Promise.all(others.slice(0, -1).map((name) => caches.delete(name)));
}

const matchCached = (path: string) => caches.match(getCacheKey(path), { cacheName, ignoreVary: true });

async function handleFetch(request: Request, url: URL): Promise<Response> {
  const path = decodeURIComponent(url.pathname.slice(root.pathname.length)).replace(
    /(^|\/)$/,
    "$1index.html",
  );
  if (hashes.has(path)) return applyRange(request, (await matchCached(path)) ?? (await downloadFile(path)));
  if (hashes.has(`${path}/index.html`))
    return Response.redirect(`${url.origin}${url.pathname}/${url.search}`);
  const previousVersion =
    path.startsWith("assets/bandits/") && (await caches.match(url, { ignoreSearch: true }));
  return previousVersion || fetch(request).catch(() => getNotFoundPage());
}

async function getNotFoundPage(): Promise<Response> {
  const page = await matchCached("404.html");
  return page ? new Response(page.body, { status: 404, headers: page.headers }) : Response.error();
}

self.addEventListener("install", (event) => event.waitUntil(cacheRelease()));
self.addEventListener("activate", (event) =>
  event.waitUntil(deleteOldReleases().then(() => self.clients.claim())),
);
self.addEventListener("message", () => self.skipWaiting());
self.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method === "GET" && request.url.startsWith(root.href)) {
    event.respondWith(handleFetch(request, new URL(request.url)));
  }
});

export {};
