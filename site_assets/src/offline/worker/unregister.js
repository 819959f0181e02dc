// This site keeps no offline copy. This script replaces an earlier service worker, and deletes its caches.
self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(unregisterWorker()));

async function unregisterWorker() {
  const cachePrefix = `bandits ${new URL(self.registration.scope).pathname} `;
  for (const name of await caches.keys()) if (name.startsWith(cachePrefix)) await caches.delete(name);
  await self.registration.unregister();
  for (const client of await self.clients.matchAll({ type: "window" })) client.postMessage("retired");
}
