/** Instant navigation keeps the running script, so after a redeploy it could bring in a newer page. */

const getPageScript = () => document.querySelector<HTMLMetaElement>('meta[name="bandits-script"]')?.content;

/** Reloads when a page arrives that was built for another script than the one that is running. */
export function reloadOnMixedVersions(): void {
  const running = getPageScript();
  new MutationObserver(() => {
    const expected = getPageScript();
    if (running && expected && expected !== running) location.reload();
  }).observe(document.head, { childList: true });
}
