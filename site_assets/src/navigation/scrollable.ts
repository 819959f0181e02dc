/** A table or code block that scrolls sideways must take the focus, or a keyboard cannot read all of it. */

export function makeScrollablesFocusable(): void {
  if (typeof document$ === "undefined") return;
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.scrollWidth > target.clientWidth) target.setAttribute("tabindex", "0");
    }
  });
  document$.subscribe(() =>
    // The theme wraps its tables after it emits.
    requestAnimationFrame(() => {
      observer.disconnect();
      for (const element of document.querySelectorAll(".md-typeset__scrollwrap, .highlight code"))
        observer.observe(element);
    }),
  );
}
