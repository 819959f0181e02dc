// Inlined at the top of a page that has a figure, so that Python loads while the page is still rendering.
if (self.WebAssembly && !navigator.connection?.saveData && location.protocol !== "file:") {
  const worker = new Worker(document.currentScript.dataset.worker, { type: "module" });
  const events = [];
  worker.onmessage = worker.onerror = (event) => events.push(event);
  self.banditsEarlyWorker = { worker, events };

  // The theme downloads and indexes the whole site's text on load, and has no option to defer that.
  const isSearchNeeded = new Promise((resolve) => {
    if (new URLSearchParams(location.search).size) resolve();
    addEventListener("bandits-started", resolve);
    addEventListener("focusin", ({ target }) => target.closest?.(".md-search") && resolve());
  });
  const { open, send } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function (method, url, ...options) {
    if (String(url).endsWith("/search_index.json"))
      this.send = () => isSearchNeeded.then(() => send.call(this));
    open.call(this, method, url, ...options);
  };
}
