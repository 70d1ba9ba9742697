// Shows times in the reader's zone, and keeps the parts marked data-live up to date, from this page's address
// or the one that they name. Every page also works without it.
//
// A part is changed in place, so focus, scrolling, typing and open <details> stay as they are. Where items can
// come, go or change their order, give each an id. A table's row is also known by its first link.
(() => {
  const REFRESH_MS = document.getElementById("uploads") ? 1000 : 2000;
  const PATIENCE_MS = 15000;
  const SETTLING_MS = 400;
  const parts = [...document.querySelectorAll("[data-live]")];
  const clock = new Intl.DateTimeFormat(undefined, {
    year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
  });
  let latest = null; // The page as the site last sent it.
  let etag = null;
  let pauseMs = REFRESH_MS;

  function showLocalTimes(page) {
    for (const time of page.querySelectorAll("time[datetime]")) time.textContent = clock.format(new Date(time.dateTime));
  }

  function keyOf(node) {
    const link = node.nodeName === "TR" ? node.querySelector("a") : node;
    return `${node.nodeName} ${node.getAttribute?.("id") ?? link?.getAttribute?.("href") ?? ""}`;
  }

  function patch(node, fresh) {
    if (node.isEqualNode(fresh)) return;
    if (node.nodeType !== Node.ELEMENT_NODE) {
      node.data = fresh.data;
      return;
    }
    for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === node.getAttribute(name)) continue; // The reader decides what is open.
      if (value === null) node.removeAttribute(name);
      else node.setAttribute(name, value);
    }
    patchChildren(node, fresh);
  }

  function patchChildren(parent, fresh) {
    const spare = new Map();
    for (const child of parent.childNodes) {
      const key = keyOf(child);
      if (!spare.has(key)) spare.set(key, []);
      spare.get(key).push(child);
    }
    const children = [...fresh.childNodes].map((wanted) => {
      const child = spare.get(keyOf(wanted))?.shift();
      if (child) patch(child, wanted);
      return child ?? document.importNode(wanted, true);
    });
    for (const child of [...spare.values()].flat()) child.remove();
    // An element that is moved loses its focus and scrolling, so the spaces between elements move instead.
    let next = parent.firstElementChild;
    for (const child of children.filter((each) => each.nodeType === Node.ELEMENT_NODE)) {
      if (child === next) next = next.nextElementSibling;
      else parent.insertBefore(child, next);
    }
    children.forEach((child, index) => {
      if (child.nodeType === Node.ELEMENT_NODE) return;
      const place = index ? children[index - 1].nextSibling : parent.firstChild;
      if (place !== child) parent.insertBefore(child, place);
    });
  }

  /** A control that `change` moves takes no tap for a moment, since the finger was aimed at something else. */
  function guardingTaps(change) {
    const controls = () => [...document.querySelectorAll("main :is(a, button, summary)")];
    const placeOf = (control) => {
      const { x, y } = control.getBoundingClientRect();
      return `${Math.round(x)} ${Math.round(y)}`;
    };
    const places = new Map(controls().map((control) => [control, placeOf(control)]));
    change();
    for (const control of controls().filter((each) => places.get(each) !== placeOf(each))) {
      control.animate({ pointerEvents: ["none", "none"] }, SETTLING_MS);
    }
  }

  function holdsSelection(part) {
    const selection = getSelection();
    return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(part);
  }

  // Returns why the page is not up to date, if it is not.
  async function update() {
    const answer = await fetch(parts[0].dataset.live || location.href, {
      headers: etag ? { "If-None-Match": etag } : {},
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (answer.status >= 500 || answer.status === 429) throw new Error(answer.statusText);
    pauseMs = 1000 * answer.headers.get("Next-Update") || REFRESH_MS;
    if (answer.status !== 304) {
      latest = new DOMParser().parseFromString(await answer.text(), "text/html");
      etag = answer.headers.get("ETag");
      showLocalTimes(latest);
    }
    const [was, is] = [document, latest].map((page) => page.querySelector(".me")?.textContent);
    if (was && is && was !== is) return `This page is paused, since you are now signed in as ${is}. Reload it to go on.`;
    if ((was && !is) || parts.some((part) => !latest.getElementById(part.id))) {
      location.replace(answer.url); // It has become another page, as it does on signing out.
      return "";
    }
    const focused = document.activeElement;
    const free = parts.filter((part) => !holdsSelection(part));
    guardingTaps(() => free.forEach((part) => patch(part, latest.getElementById(part.id))));
    if (focused !== document.activeElement) focused.focus({ preventScroll: true });
    return free.length < parts.length ? "Updates are paused while text is selected." : "";
  }

  async function keepUpdating() {
    if (!document.hidden) {
      const status = document.getElementById("live-status");
      const words = await update().catch(() => "No answer from the site, so this page may be out of date.");
      if (status.textContent !== words) status.textContent = words;
    }
    setTimeout(keepUpdating, pauseMs);
  }

  showLocalTimes(document);
  if (parts.length) setTimeout(keepUpdating, REFRESH_MS);

  // The second click of a double click would send a form again, or press a button of the next page.
  addEventListener("click", (event) => event.detail > 1 && event.target.closest("form button") && event.preventDefault());

  // The field has no zone of its own, so the form says how far the reader's is from UTC on that day.
  for (const input of document.querySelectorAll("input[type=datetime-local]")) {
    input.form.querySelector(".zone").textContent = clock.resolvedOptions().timeZone;
    input.form.addEventListener("submit", () => (input.form.elements.offset.value = -new Date(input.value).getTimezoneOffset()));
  }

  const origin = document.getElementById("origin");
  if (origin) origin.textContent = location.origin;

  document.querySelector("[data-max-bytes]")?.addEventListener("change", async ({ target: input }) => {
    const [file, most] = [input.files[0], Number(input.dataset.maxBytes)];
    const refusal = `That file is larger than the limit of ${most / 2 ** 20} MiB.`;
    input.setCustomValidity(file?.size > most ? refusal : "");
    if (!(file?.size > most)) return;
    // A zip ends with the list of its files, in which a virtual environment shows by its pyvenv.cfg.
    const list = await file.slice(-(2 ** 24)).text();
    const end = list.lastIndexOf("pyvenv.cfg");
    const venv = end < 0 ? null : list.slice(Math.max(0, end - 100), end).match(/([\w.-]+)[/\\]$/);
    if (input.files[0] !== file) return;
    if (venv) input.setCustomValidity(`${refusal} Zip it without the folder ${venv[1]}, which arena does not use.`);
    input.reportValidity();
  });
})();
