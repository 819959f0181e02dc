import { sharedRuntime } from "./client";

/** Time for a page's figures to hydrate and boot the runtime. */
const HYDRATION_DELAY_MS = 500;
/** Time for the first figure to compute, once Python is ready. */
const FIRST_RESULT_DELAY_MS = 1500;

const sleep = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function waitForRuntime(isSatisfied: () => boolean): Promise<void> {
  return new Promise((resolve) => {
    const checkStatus = () => {
      if (!isSatisfied()) return;
      unsubscribe();
      resolve();
    };
    const unsubscribe = sharedRuntime.subscribe(checkStatus);
    checkStatus();
  });
}

/** Resolves when background work no longer competes with the first result. With Save-Data, after first use. */
export async function waitForStartup(): Promise<void> {
  if (document.readyState !== "complete") await new Promise((resolve) => addEventListener("load", resolve));
  await sleep(HYDRATION_DELAY_MS);
  const hasSettled = () => {
    const { state } = sharedRuntime.status;
    return state === "ready" || state === "unsupported" || (state === "idle" && !sharedRuntime.isSaveDataOn);
  };
  await waitForRuntime(hasSettled);
  if (sharedRuntime.status.state !== "ready") return;
  await sleep(FIRST_RESULT_DELAY_MS);
  // The first figure may be downloading a deferred pack.
  await waitForRuntime(hasSettled);
}
