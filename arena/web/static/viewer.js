// The replay viewer's controls and its address. It knows no rules: frames.py works out every frame.
"use strict";

(() => {
  // As in #game-11-move-37-seat-2, where any part may be left out. docs/report.md promises this form.
  const ADDRESS = /^(?:-game-(\d+))?(?:-move-(\d+)|-hand-(\d+))?(?:-seat-(\d+))?$/;
  const part = (name) => document.getElementById(`viewer-${name}`);
  const viewer = document.getElementById("viewer");
  const sources = [...document.querySelectorAll("script.viewer-game")];
  let game, tables, names;
  let handStarts; // the position of each hand's first frame
  let position = 0;
  let view = null;
  let timer = null;

  function load(index) {
    const source = sources[index];
    game = { ...JSON.parse(source.textContent), links: JSON.parse(source.dataset.links ?? "null") };
    let table = { forfeited: [] };
    tables = game.frames.map((frame) => {
      const forfeited = [...table.forfeited, ...(frame.fault ?? []).map((fault) => fault.seat)];
      return (table = { ...table, ...frame.set, forfeited, hand: frame.hand ?? table.hand });
    });
    handStarts = [...tables.keys()].filter((at) => tables[at].hand !== tables[at - 1]?.hand);
    const hasCopies = (name) => game.bots.indexOf(name) !== game.bots.lastIndexOf(name);
    names = game.bots.map((name, seat) => (hasCopies(name) ? `${name} (${seat})` : name));
    viewer.classList.remove("no-game");
    part("felt").classList.toggle("crowded", game.bots.length > 4);
    part("game").value = index;
    part("slider").max = tables.length - 1;
    part("seat").replaceChildren(
      new Option(hasCards() ? "All cards open" : "Everything", ""),
      ...game.bots.map((name, seat) => new Option(`Seat ${seat}: ${name}`, seat)),
    );
    part("hand").replaceChildren(...handStarts.map((at) => new Option(`${tables[at].hand} of ${game.hands}`, at)));
    part("hand").parentElement.hidden = game.hands === 1;
    position = 0;
    pause();
  }

  function hasCards() {
    return tables.some((table) => table.piles?.length);
  }

  function lookFrom(seat) {
    view = seat;
    part("seat").value = seat ?? "";
    part("log").replaceChildren();
    show(position);
  }

  /** A seat's view goes with its bot to the other game, or else stays with the seat. */
  function changeGame(index) {
    const bot = game.bots[view];
    load(index);
    const staysPut = view === null || game.bots[view] === bot || !game.bots.includes(bot);
    const seat = staysPut ? view : game.bots.indexOf(bot);
    position = opening(seat);
    lookFrom(seat);
  }

  /** A game opens at a forfeit if it has one, and at the reader's own before another's. */
  function opening(seat) {
    const find = (test) => game.frames.findIndex((frame) => faultsKnownTo(seat, frame).some(test));
    return [find((fault) => fault.detail), find(() => true), 0].find((at) => at >= 0);
  }

  function show(wanted) {
    const last = tables.length - 1;
    const previous = position;
    position = Math.max(0, Math.min(wanted, last));
    const [frame, table, isOver] = [game.frames[position], tables[position], position === last];
    const forfeited = table.forfeited.filter((seat) => isOver || isKnownTo(view, seat));
    drawTable(part("felt"), game, { ...table, forfeited }, view, frame);
    if (position === previous + 1) {
      animateMove(part("felt"), tables[previous], table, view, frame, Math.min(300, 0.7 * part("speed").value));
    }
    part("now").replaceChildren(...tell(position), isOver ? tellEnding(game, forfeited, names) : "");
    part("problem").hidden = true;
    part("position").textContent = `Move ${frame.move} of ${game.moves}`;
    part("hand").value = handStarts.findLast((at) => at <= position);
    part("slider").value = position;
    part("slider").setAttribute("aria-valuetext", part("position").textContent);
    // Not `disabled`, which would drop the focus, and with it the keys.
    for (const name of ["first", "back"]) part(name).setAttribute("aria-disabled", position === 0);
    for (const name of ["forward", "last"]) part(name).setAttribute("aria-disabled", isOver);
    updateLog();
  }

  function tell(at) {
    return tellFrame(game.frames[at], tables[at].forfeited, view, names);
  }

  /** The log holds the frames before this one, newest first. */
  function updateLog() {
    const log = part("log");
    let length = log.childElementCount;
    for (; length > position; length--) log.firstChild.remove();
    for (; length < position; length++) {
      const frame = game.frames[length];
      const number = element("span", "move", frame.seat === undefined ? "·" : `${frame.move}`);
      const heading = game.hands > 1 && handStarts.includes(length) && element("strong", "", `Hand ${frame.hand}`);
      const entry = element("li", "", number, element("div", "", heading, ...tell(length)));
      entry.dataset.position = length;
      entry.hidden = !entry.lastChild.textContent;
      log.prepend(entry);
    }
  }

  function setTimer(next) {
    clearTimeout(timer);
    timer = next;
    const label = timer ? "Pause" : "Play";
    part("play").setAttribute("aria-label", label);
    part("play").title = `${label} (Space)`;
    part("now").setAttribute("aria-live", timer ? "off" : "polite");
  }

  function pause() {
    setTimer(null);
  }

  function play() {
    show(position === tables.length - 1 ? 0 : position + 1);
    setTimer(position === tables.length - 1 ? null : setTimeout(play, part("speed").value));
    writeAddress();
  }

  function goTo(wanted) {
    pause();
    show(wanted);
  }

  function writeAddress() {
    if (location.protocol === "about:") return; // In a notebook's frame the viewer has no address.
    if (!part("problem").hidden) return; // The address still holds what the reader asked for.
    // A deal comes between two moves, so it goes by its hand.
    const isDeal = position > 0 && handStarts.includes(position);
    const moment = isDeal ? `hand-${tables[position].hand}` : `move-${game.frames[position].move}`;
    history.replaceState("seen", "", `#game-${game.game}-${moment}${view === null ? "" : `-seat-${view}`}`);
  }

  /** Shows what the address names, and returns whether it is one of the viewer's. */
  function readAddress() {
    const match = location.hash && ADDRESS.exec(location.hash.replace("#", "-"));
    if (!match) return false;
    const [number, move, hand, seat] = match.slice(1).map((digits) => (digits ? Number(digits) : null));
    const index = number === null ? 0 : sources.findIndex((source) => Number(source.dataset.game) === number);
    if (index < 0) {
      pause();
      viewer.classList.add("no-game");
      part("game").parentElement.hidden = false;
      part("game").selectedIndex = -1;
      report(`Game ${number} is not on this page. Choose one that is, or ask for it with “arena replay”.`);
      return true;
    }
    load(index);
    const chosenSeat = seat < game.bots.length ? seat : null;
    if (move !== null) position = game.frames.findIndex((frame) => frame.move >= move);
    else if (hand !== null) position = tables.findIndex((table) => table.hand >= hand);
    else position = opening(chosenSeat);
    if (position < 0) position = tables.length - 1;
    lookFrom(chosenSeat);
    if (chosenSeat !== seat) report(`This game has no seat ${seat}, so ${hasCards() ? "all cards are open" : "everything is shown"}.`);
    if (move !== null && move !== game.frames[position].move) report(`This replay has no move ${move}.`);
    if (hand !== null && hand !== tables[position].hand) report(`This replay has no hand ${hand}.`);
    return true;
  }

  function report(problem) {
    part("problem").hidden = false;
    part("problem").textContent = problem;
  }

  function followLink() {
    if (!readAddress()) return;
    viewer.scrollIntoView();
    // On a small screen the menus give way to the table.
    const isCutOff = part("felt").getBoundingClientRect().bottom > innerHeight;
    if (isCutOff && part("problem").hidden) viewer.querySelector(".transport").scrollIntoView();
    viewer.focus({ preventScroll: true });
    history.replaceState("seen", "");
  }

  /** After Back or a reload the address has been seen before, and the browser puts the page where it was. */
  function arrive() {
    if (history.state === "seen") readAddress();
    else followLink();
  }

  const actions = {
    home: () => goTo(0),
    end: () => goTo(Infinity),
    arrowleft: () => goTo(position - 1),
    arrowright: () => goTo(position + 1),
    pageup: () => goTo(position - 10),
    pagedown: () => goTo(position + 10),
    p: () => goTo(handStarts.findLast((at) => at < position) ?? 0),
    n: () => goTo(handStarts.find((at) => at > position) ?? Infinity),
    " ": () => (timer ? pause() : play()),
    a: () => lookFrom(null),
  };
  const buttonKeys = { first: "home", back: "arrowleft", play: " ", forward: "arrowright", last: "end" };
  for (const [name, key] of Object.entries(buttonKeys)) part(name).addEventListener("click", actions[key]);

  viewer.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey || viewer.matches(".no-game")) return;
    if (key === " " && event.target.matches("button, select")) return;
    if (key in actions) actions[key]();
    else if (/^\d$/.test(key) && key < game.bots.length) lookFrom(Number(key));
    else return;
    event.preventDefault();
  });
  part("slider").addEventListener("input", ({ target }) => goTo(Number(target.value)));
  part("hand").addEventListener("change", ({ target }) => goTo(Number(target.value)));
  part("seat").addEventListener("change", ({ target }) => lookFrom(target.value ? Number(target.value) : null));
  part("game").addEventListener("change", ({ target }) => changeGame(target.value));
  part("log").addEventListener("click", ({ target }) => {
    const entry = target.closest("li");
    if (!entry || !getSelection().isCollapsed) return;
    goTo(Number(entry.dataset.position));
    part("log").parentElement.scrollTop = 0;
  });
  // Browsers limit how often an address may change, so a held key or a dragged slider writes it only at the end.
  for (const type of ["keyup", "click", "change"]) viewer.addEventListener(type, writeAddress);

  addEventListener("hashchange", arrive);
  addEventListener("click", ({ target }) => {
    if (target.closest("a")?.href === location.href) followLink(); // Such a link sets off no hashchange.
  });
  load(0);
  position = opening(null);
  lookFrom(null);
  arrive();
})();
