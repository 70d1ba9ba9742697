// The replay viewer's controls and its address. It knows no rules: frames.py works out every frame.
"use strict";

(() => {
  // As in #game-11-move-37-seat-2, where any part may be left out. docs/report.md promises this form.
  const ADDRESS = /^(?:-game-(\d+))?(?:-move-(\d+)|-hand-(\d+))?(?:-seat-(\d+))?$/;
  const TYPING_PAUSE_MS = 2000;
  const part = (name) => document.getElementById(`viewer-${name}`);
  const viewer = document.getElementById("viewer");
  const sources = [...document.querySelectorAll("script.viewer-game")];
  let game, tables, names;
  let handStarts; // the position of each hand's first frame
  let position = 0;
  let view = null;
  let timer = null;
  let isInUse = false; // whether the reader has gone to any game, move or view
  let typing = null; // the number that is being typed into a menu

  function load(index, move) {
    const source = sources[index];
    game = { ...JSON.parse(source.textContent), links: JSON.parse(source.dataset.links ?? "null") };
    tables = tablesOf(game);
    handStarts = [...tables.keys()].filter((at) => tables[at].hand !== tables[at - 1]?.hand);
    names = seatNames(game);
    viewer.classList.remove("no-game");
    part("felt").classList.toggle("crowded", game.bots.length > 4);
    const entries = [...part("game").options].filter((entry) => Number(entry.value) === index);
    const entry = entries.find(({ dataset }) => Number(dataset.move) === move) ?? entries[0];
    entry.selected = true;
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

  function currentView() {
    return { seat: view, bot: game.bots[view] };
  }

  /**
   * A seat's view goes with its bot to a game between `bots`, or else stays with the seat.
   * A link or an entry for a forfeit names the seat in its `dataset`, since no other seat knew of it.
   */
  function carried({ seat, bot }, bots, dataset) {
    if (seat === null) return null;
    if (dataset.seat) return Number(dataset.seat);
    return bots[seat] === bot || !bots.includes(bot) ? seat : bots.indexOf(bot);
  }

  function changeGame(entry, from = currentView()) {
    load(Number(entry.value));
    entry.selected = true;
    const seat = carried(from, game.bots, entry.dataset);
    position = entry.dataset.move ? positionOf(Number(entry.dataset.move)) : opening(seat);
    lookFrom(seat);
  }

  /** A browser's own search of a menu goes by first letters, so that it would take 1 or 120 for 12. */
  function typeNumber(menu, { key, timeStamp }) {
    const goesOn = typing?.menu === menu && timeStamp - typing.timeStamp < TYPING_PAUSE_MS;
    const numberOf = (entry) => String(parseInt(entry.text));
    const entries = [...menu.options];
    const isLonger = goesOn && entries.some((entry) => numberOf(entry).startsWith(typing.digits + key));
    const [digits, from] = isLonger ? [typing.digits + key, typing.from] : [key, currentView()];
    typing = { menu, timeStamp, digits, from };
    const entry = entries.find((each) => numberOf(each) === digits);
    if (entry && menu === part("game")) changeGame(entry, from);
    else if (entry) goTo(Number(entry.value));
  }

  function positionOf(move) {
    return game.frames.findIndex((frame) => frame.move >= move);
  }

  /** A game opens at a forfeit if it has one, and at the reader's own before another's. */
  function opening(seat) {
    const find = (test) => game.frames.findIndex((frame) => faultsKnownTo(seat, frame).some(test));
    return [find((fault) => "detail" in fault), find(() => true), 0].find((at) => at >= 0);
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
    isInUse = true;
    if (location.protocol === "about:") return; // In a notebook's frame the viewer has no address.
    if (!part("problem").hidden) return; // The address still holds what the reader asked for.
    // A deal comes between two moves, so it goes by its hand.
    const isDeal = position > 0 && handStarts.includes(position);
    const moment = isDeal ? `hand-${tables[position].hand}` : `move-${game.frames[position].move}`;
    history.replaceState("seen", "", `#game-${game.game}-${moment}${view === null ? "" : `-seat-${view}`}`);
  }

  /** Returns an address's game, move, hand and seat, or nothing if it is not one of the viewer's. */
  function parse(hash) {
    const match = hash && ADDRESS.exec(hash.replace("#", "-"));
    return match && match.slice(1).map((digits) => (digits ? Number(digits) : null));
  }

  function indexOfGame(number) {
    return number === null ? 0 : sources.findIndex((source) => Number(source.dataset.game) === number);
  }

  /** Makes a link to a game keep a seat's view. One to another page's game lists its bots in `data-bots`. */
  function addViewTo(link) {
    const href = (link.dataset.plainHref ??= link.getAttribute("href"));
    const [number, , , ownSeat] = parse(href) || [];
    const source = ownSeat === null && sources[indexOfGame(number)];
    const bots = source ? JSON.parse(source.textContent).bots : JSON.parse(link.dataset.bots ?? "null");
    if (!bots) return;
    const seat = carried(currentView(), bots, link.dataset);
    link.href = seat === null ? href : `${href}${href.includes("#") ? "-" : "#"}seat-${seat}`;
  }

  /** Shows what the address names, and returns whether it is one of the viewer's. */
  function readAddress() {
    const parts = parse(location.hash);
    if (!parts) return false;
    const [number, move, hand, seat] = parts;
    const index = indexOfGame(number);
    isInUse = true;
    if (index < 0) {
      pause();
      viewer.classList.add("no-game");
      part("game").parentElement.hidden = false;
      part("game").selectedIndex = -1;
      report(`Game ${number} is not on this page. Choose one that is, or ask for it with “arena replay”.`);
      return true;
    }
    load(index, move);
    const chosenSeat = seat < game.bots.length ? seat : null;
    if (move !== null) position = positionOf(move);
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
    if (!viewer.offsetParent) pause(); // The show has taken the screen, and the address.
    else if (isInUse && !parse(location.hash)) keepAddress();
    else if (history.state === "seen") readAddress();
    else followLink();
  }

  /** A link to another part of the page has scrolled there. The address goes on naming what the viewer shows. */
  function keepAddress() {
    if (viewer.matches(".no-game")) return;
    part("problem").hidden = true;
    writeAddress();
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
    const [isDigit, isCharacter] = [/^\d$/.test(key), key.length === 1];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (isDigit && event.target.matches("#viewer-game, #viewer-hand")) typeNumber(event.target, event);
    else if (isCharacter && event.target.matches("select:not(#viewer-seat)")) return;
    else if (viewer.matches(".no-game") || (key === " " && event.target.matches("button, select"))) return;
    else if (key in actions) actions[key]();
    else if (isDigit && key < game.bots.length) lookFrom(Number(key));
    else return;
    event.preventDefault();
  });
  part("slider").addEventListener("input", ({ target }) => goTo(Number(target.value)));
  part("hand").addEventListener("change", ({ target }) => goTo(Number(target.value)));
  part("seat").addEventListener("change", ({ target }) => lookFrom(target.value ? Number(target.value) : null));
  part("game").addEventListener("change", ({ target }) => changeGame(target.selectedOptions[0]));
  part("log").addEventListener("click", ({ target }) => {
    const entry = target.closest("li");
    if (!entry || !getSelection().isCollapsed) return;
    goTo(Number(entry.dataset.position));
    part("log").parentElement.scrollTop = 0;
  });
  // Browsers limit how often an address may change, so a held key or a dragged slider writes it only at the end.
  for (const type of ["keyup", "click", "change"]) viewer.addEventListener(type, writeAddress);

  addEventListener("hashchange", arrive);
  for (const type of ["click", "auxclick", "contextmenu"]) {
    addEventListener(type, ({ target }) => target.closest("a[href]") && addViewTo(target.closest("a")));
  }
  addEventListener("click", ({ target }) => {
    if (target.closest("a")?.href === location.href) followLink(); // Such a link sets off no hashchange.
  });
  load(0);
  position = opening(null);
  lookFrom(null);
  arrive();
})();
