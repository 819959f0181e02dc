/** A toast notification. */

// A live region is announced only if it was in the page before its text.
const container = document.body.appendChild(document.createElement("div"));
container.className = "bandit-notice";
container.setAttribute("role", "status");
let timer: number | undefined;

function createButton(label: string, onClick: () => void): HTMLButtonElement {
  return Object.assign(document.createElement("button"), { textContent: label, onclick: onClick });
}

function hideNotice(): void {
  container.replaceChildren();
}

export function showNotice(text: string): void {
  container.replaceChildren(text);
  timer = window.setTimeout(hideNotice, 5000);
}

export function showPrompt(text: string, label: string, onAccept: () => void): void {
  clearTimeout(timer);
  container.replaceChildren(text, createButton(label, onAccept), createButton("Later", hideNotice));
}
