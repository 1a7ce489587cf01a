// @ts-check
// Keeps the parts of a page that are marked data-live up to date. Without it, reloading does.

const PAUSE_MS = 2000;

/** @param {Element} part @param {Element} fresh */
function replace(part, fresh) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  part.replaceWith(fresh);
  for (const each of focused ? fresh.querySelectorAll("a, [tabindex]") : []) {
    const isSame = ["href", "aria-label"].every((name) =>
      each.getAttribute(name) === focused?.getAttribute(name)
    );
    if (isSame && each instanceof HTMLElement) each.focus({ preventScroll: true });
  }
}

async function refresh() {
  const response = await fetch(location.href);
  if (!response.ok) return location.reload(); // It then says why.
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh && !fresh.isEqualNode(part)) replace(part, fresh);
  }
}

async function keepUp() {
  if (!document.querySelector("[data-live]")) return;
  if (!document.hidden) {
    const isReached = await refresh().then(() => true, () => false);
    document.getElementById("unreached")?.toggleAttribute("hidden", isReached);
  }
  setTimeout(keepUp, PAUSE_MS);
}

setTimeout(keepUp, PAUSE_MS / 4);
