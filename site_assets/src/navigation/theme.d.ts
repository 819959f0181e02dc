/** Material for MkDocs emits here for each page, including after instant navigation. */
declare const document$: { subscribe(listener: () => void): void } | undefined;
