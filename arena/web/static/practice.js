// The controls of a practice game. It knows no rules: practice/match.py says what each tap does.
"use strict";

(() => {
  const PERSON = 0;
  const FRAME_MS = 800;
  const SETTLING_MS = 400;
  const part = (name) => document.getElementById(`practice-${name}`);
  const practice = document.getElementById("practice");
  let scene, names;
  let position = 0;
  let timer = null;
  let isSending = false;
  let lastSpot = null; // where the keyboard was on the board, which is drawn anew for each frame
  let picked = null; // a tapped spot that has several moves, until another tap tells which is meant

  /** With `unfold` the frames come one by one, and otherwise it goes straight to the last. */
  function load(loaded, unfold) {
    const before = scene?.frames.at(-1).table;
    scene = loaded;
    const hasCopies = (name) => scene.bots.indexOf(name) !== scene.bots.lastIndexOf(name);
    names = scene.bots.map((name, seat) => (hasCopies(name) ? `${name} (${seat})` : name));
    part("log").replaceChildren(...scene.earlier.map((words) => element("li", "", tell(words))).reverse());
    part("now").replaceChildren();
    practice.style.setProperty("--seats", names.length);
    position = -1;
    show(unfold && !matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : scene.frames.length - 1, before);
  }

  function tell(words, atRandom) {
    const tag = atRandom && words.length && element("span", "tag plain", "at random");
    return element("p", "", tag, tag && " ", ...words.map((sentence) => drawSentence(sentence, names)));
  }

  function show(wanted, before) {
    clearTimeout(timer);
    const hadFocus = practice.contains(document.activeElement);
    part("now").append(...scene.frames.slice(position + 1, wanted + 1).map((frame) => tell(frame.words, frame.atRandom)));
    position = wanted;
    picked = null;
    const frame = scene.frames[position];
    const isLast = position === scene.frames.length - 1;
    // The table shows the result at the last frame of a game, so one that goes on must seem to have none.
    drawTable(part("felt"), { ...scene, isPractice: true, frames: scene.ranks ? scene.frames : [] }, frame.table, PERSON, frame);
    if (before && frame.seat !== null) animateMove(part("felt"), before, frame.table, PERSON, frame, 300);
    part("now").scrollTop = part("now").scrollHeight;
    timer = isLast ? null : setTimeout(() => show(position + 1, frame.table), FRAME_MS);
    part("skip").hidden = isLast;
    if (!isLast) offer("The bots are playing.", []);
    else if (scene.ended) offer(scene.ended, [again()]);
    else if (scene.ranks) offer([...tell(scene.ending).childNodes], [again()]);
    else ask();
    // Never the button for a new game, which a key that was meant to skip would press.
    const move = scene.moves?.length ? practice.querySelector('.spot[tabindex="0"], .card.playable.tappable') ?? controls().at(-1) : null;
    if (hadFocus) (isLast ? move ?? part("prompt") : part("skip")).focus({ preventScroll: true });
  }

  function offer(prompt, buttons, isRefusal = false) {
    part("prompt").replaceChildren(...[prompt].flat());
    part("prompt").className = isRefusal ? "refusal" : "";
    if (buttons) part("moves").replaceChildren(...buttons);
    const scrolled = scrollY;
    if (!timer) part("prompt").scrollIntoView({ block: "nearest" });
    if (scrollY !== scrolled) settle(part("felt"));
  }

  /** What has just moved takes no tap for a moment, since the finger was aimed at something else. */
  function settle(moved) {
    moved.animate({ pointerEvents: ["none", "none"] }, SETTLING_MS);
  }

  function button(label, action) {
    const made = element("button", "", ...label);
    made.type = "button";
    onTap(made, action);
    return made;
  }

  /** The second click of a double click is ignored, as it falls on whatever has taken the first one's place. */
  function onTap(target, action) {
    target.addEventListener("click", (event) => event.detail < 2 && action());
  }

  function again() {
    return button(["Play again"], () => part("deal").click());
  }

  function moveButtons(moves) {
    // A long list, such as of the 52 cards to name, is easier to read without the word that all moves share.
    const verb = `${scene.moves[0].split(" ")[0]} `;
    const cut = moves.length > 8 && scene.moves.every((move) => move.startsWith(verb)) ? verb.length : 0;
    return moves.map((move) => {
      const suit = scene.suits[move];
      const label = suit ? [element("span", `chip suit-${suit}`, art(suit)), ` ${SUIT_NAMES[suit]}`] : drawWords(scene.moves[move].slice(cut), names);
      const made = button(label, () => send(move));
      made.dataset.move = scene.moves[move];
      return made;
    });
  }

  function ask() {
    offer(`${scene.question}.`, moveButtons([...scene.moves.keys()]));
    for (const tap of scene.taps) {
      const target = "spot" in tap ? spotAt(tap.spot) : [...part("felt").querySelector(`[data-pile="${tap.pile}"]`).children].at(tap.place);
      target.classList.add("tappable");
      target.classList.toggle("playable", Boolean(tap.moves));
      target.setAttribute("role", "button");
      if (target.dataset.card === "??") {
        const pile = scene.frames.at(-1).table.piles[tap.pile].name;
        target.setAttribute("aria-label", tap.place < 0 ? pile : `${pile}, slot ${tap.place}`);
      }
      target.tabIndex = "spot" in tap ? -1 : 0;
      onTap(target, () => tapped(tap));
    }
    const first = spotAt(lastSpot) ?? part("felt").querySelector(".spot.playable") ?? spotAt(0);
    if (first) enterBoardAt(first);
  }

  function spotAt(index) {
    return part("felt").querySelector(`[data-spot="${index}"]`);
  }

  /** The whole board is one stop for the Tab key, and the arrows move within it. */
  function enterBoardAt(spot) {
    part("felt").querySelector('.spot[tabindex="0"]')?.setAttribute("tabindex", -1);
    spot.tabIndex = 0;
  }

  /** Marks the spots that have a move, of those that the picked one left open. */
  function pick(tap) {
    picked = tap;
    for (const each of scene.taps.filter((each) => "spot" in each)) {
      spotAt(each.spot).classList.toggle("picked", each === picked);
      spotAt(each.spot).classList.toggle("playable", each !== picked && stillOpen(each).length > 0);
    }
  }

  function stillOpen({ moves = [] }) {
    return moves.filter((move) => !picked || picked.moves.includes(move));
  }

  function tapped(tap) {
    if (isSending) return;
    if (tap === picked) return show(position);
    const moves = stillOpen(tap).length ? stillOpen(tap) : tap.moves;
    pick(null);
    if (!moves) return offer(drawSentence(`no: ${tap.whyNot}`, names), moveButtons([...scene.moves.keys()]), true);
    if (moves.length === 1) return send(moves[0]);
    const isSpot = "spot" in tap;
    offer(`That ${isSpot ? "place" : "card"} has more than one move. Which one?`, [
      ...moveButtons(moves),
      button(["Neither"], () => show(position)),
    ]);
    if (isSpot) pick(tap);
    else part("moves").firstChild.focus();
  }

  async function send(move) {
    if (isSending) return;
    isSending = true;
    offer("Waiting for the bots.");
    try {
      const answer = await fetch("/play/move", { method: "POST", body: new URLSearchParams({ turn: scene.turn, move }) });
      if (!answer.ok) throw new Error(answer.statusText);
      const { made, scene: next } = await answer.json();
      if (!next?.frames) return offer("This game is gone: you left it, or arena was restarted.", [again()], true);
      load(next, made && !next.ended);
      if (!made && next.moves?.length) offer("The game had gone on, so that move was not made. This is the table now.", null, true);
    } catch {
      offer("No answer came. Try the move again.", null, true);
    } finally {
      isSending = false;
    }
  }

  function controls() {
    return [...practice.querySelectorAll(".seat .tappable"), ...practice.querySelectorAll(".middle .tappable, #practice-moves button, #practice-skip:not([hidden])")];
  }

  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest("form")) return;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const rise = target.matches(".spot") && { ArrowUp: -1, ArrowDown: 1 }[key];
    if (rise) {
      spotAt(Number(target.dataset.spot) + rise * scene.frames.at(-1).table.row0.length)?.focus();
    } else if (step) {
      const all = controls();
      const at = all.indexOf(target);
      all.at(at < 0 ? Math.min(step, 0) : (at + step) % all.length)?.focus();
    } else if ((key === "Enter" || key === " ") && target.matches(".tappable")) {
      if (!event.repeat) target.click();
    } else return;
    event.preventDefault();
  });
  new ResizeObserver(() => settle(part("deal").form)).observe(practice);
  onTap(part("skip"), () => show(scene.frames.length - 1));
  part("felt").addEventListener("focusin", ({ target }) => {
    if (!target.matches(".spot")) return;
    lastSpot = target.dataset.spot;
    enterBoardAt(target);
  });
  // Back may bring the page out of the browser's memory, with a table that is out of date.
  addEventListener("pageshow", (event) => event.persisted && location.reload());

  load(JSON.parse(part("scene").textContent), false);
})();
