// Keeps the parts marked data-live up to date, from this page's address or the one that they name.
// Every page also works without it.
(() => {
  const REFRESH_MS = document.getElementById("uploads") ? 1000 : 2000;
  const parts = [...document.querySelectorAll("[data-live]")];
  const shown = new Map(parts.map((part) => [part, part.innerHTML]));

  function isInUse(part) {
    const selection = getSelection();
    const selected = !selection.isCollapsed && selection.containsNode(part, true);
    return selected || part.querySelector(":focus-visible, :active");
  }

  function update(part, fresh) {
    if (!fresh || isInUse(part)) return;
    part.className = fresh.className;
    if (fresh.innerHTML === shown.get(part)) return;
    shown.set(part, fresh.innerHTML);
    const scrolled = [...part.querySelectorAll(".scrolls")].map((box) => box.scrollLeft);
    part.replaceChildren(...fresh.childNodes);
    part.querySelectorAll(".scrolls").forEach((box, index) => (box.scrollLeft = scrolled[index] ?? 0));
  }

  async function refresh() {
    if (!document.hidden) {
      const offline = document.getElementById("offline");
      try {
        const answer = await fetch(parts[0].dataset.live || location.href);
        offline.hidden = answer.status < 500;
        if (answer.status === 404) return location.reload(); // the bot has been withdrawn
        const page = new DOMParser().parseFromString(await answer.text(), "text/html");
        const signedOut = answer.ok && document.querySelector(".me") && !page.querySelector(".me");
        if (signedOut) return location.replace(answer.url);
        for (const part of parts) update(part, page.getElementById(part.id));
      } catch {
        offline.hidden = false;
      }
    }
    setTimeout(refresh, REFRESH_MS);
  }

  if (parts.length) setTimeout(refresh, REFRESH_MS);

  const origin = document.getElementById("origin");
  if (origin) origin.textContent = location.origin;

  document.querySelector("[data-max-bytes]")?.addEventListener("change", ({ target: input }) => {
    const most = Number(input.dataset.maxBytes);
    const tooLarge = input.files[0]?.size > most;
    input.setCustomValidity(tooLarge ? `That file is larger than the limit of ${most / 2 ** 20} MiB.` : "");
    if (tooLarge) input.reportValidity();
  });
})();
