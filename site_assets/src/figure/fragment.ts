/**
 * The URL's fragment holds `id=link` for each figure that the user has changed, after any heading's anchor.
 * Python decodes the links.
 */

/** The link that sets the TOML pairs of a `data-try` attribute on top of the page's own settings. */
export const buildTryLink = (pairs: string): string => `try.${pairs}`;

export function parseLinks(href: string): Map<string, string> {
  const entries = [...new URLSearchParams(new URL(href).hash.slice(1))];
  return new Map(entries.filter(([, link]) => link));
}

/** The anchor of a heading, still percent-encoded, or "". */
export function parseAnchor(href: string): string {
  const [first = ""] = new URL(href).hash.slice(1).split("&");
  return first.includes("=") ? "" : first;
}

function replaceFragment(href: string, anchor: string, links: Map<string, string>): URL {
  const url = new URL(href);
  url.hash = [anchor, String(new URLSearchParams([...links]))].filter(Boolean).join("&");
  return url;
}

/** The URL with one figure's link set, or else removed. */
export function replaceLink(href: string, id: string, link?: string): string {
  const links = parseLinks(href);
  if (link) links.set(id, link);
  else if (!links.delete(id)) return href;
  return replaceFragment(href, parseAnchor(href), links).href;
}

/** A URL that opens at this figure, without the search-highlight parameter. */
export function buildShareUrl(href: string, id: string, link: string): string {
  const url = replaceFragment(href, "", new Map([[id, link], ...parseLinks(href), [id, link]]));
  url.searchParams.delete("h");
  return url.href;
}
