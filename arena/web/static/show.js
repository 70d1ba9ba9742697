// Runs the show: it copies one scene at a time to the screen, and plays that scene's game. See show.py.
//
// On the site, site.js keeps the hidden scenes up to date. A reveal's address, such as #show-3, holds its scene.
"use strict";

(() => {
  const ADDRESS = /^#show(?:-(\d+))?$/;
  const [MOVE_MS, RESULT_MS, SCENE_MS, PAGE_MS, DOUBLE_TAP_MS] = [900, 6000, 15000, 6000, 400];
  const [TABLE_WIDTH, TABLE_HEIGHT] = [640, 380]; // The least room that the table is drawn in, before it is enlarged.
  const part = (name) => document.getElementById(`show-${name}`);
  const screen = part("screen");
  const scenes = part("scenes") ?? part("template").content.firstElementChild;
  const isReveal = () => "reveal" in scenes.dataset;
  let wasReveal = isReveal();
  let index = 0;
  let copied = null; // the scene on the screen, as it was when it was copied
  let gamesPlayed = 0;
  let pagesTurned = 0;
  let turn = 0; // It counts the scenes that were begun, so that an earlier one knows to stop.
  let scale = Infinity;
  let tappedAt = -Infinity;

  const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  const gamesOf = (scene) => JSON.parse(scene.dataset.games);

  async function begin(wanted) {
    const count = scenes.childElementCount;
    const own = ++turn;
    index = isReveal() ? Math.max(0, Math.min(wanted, count - 1)) : (wanted + count) % count;
    if (isReveal()) history.replaceState(null, "", `#show-${index}`);
    part("back").setAttribute("aria-disabled", isReveal() && index === 0);
    part("next").setAttribute("aria-disabled", isReveal() && index === count - 1);
    part("scene").setAttribute("aria-live", isReveal() ? "polite" : "off");
    copyScene();
    const games = gamesOf(copied);
    if (!games.length || isReveal()) part("game").hidden = true;
    const game = games.length && (await fetchGame(games[gamesPlayed++ % games.length]));
    if (own !== turn) return;
    if (game) await play(game, own);
    await sleep(game || games.length ? RESULT_MS : SCENE_MS);
    if (own === turn && (!isReveal() || (games.length && !game))) begin(isReveal() ? index : index + 1);
  }

  function copyScene() {
    const scene = scenes.children[index];
    if (copied?.isEqualNode(scene)) return;
    copied = scene.cloneNode(true);
    part("scene").replaceChildren(scene.cloneNode(true));
    showPage();
  }

  function showPage() {
    const [, ...pages] = part("scene").querySelectorAll("tbody");
    pages.forEach((page, number) => (page.hidden = number !== pagesTurned % pages.length));
  }

  /** A report holds its games, and the site sends them. It gives nothing if the site does not answer. */
  async function fetchGame(number) {
    const held = document.querySelector(`script.show-game[data-game="${number}"]`);
    if (held) return JSON.parse(held.textContent);
    return fetch(`/show/games/${number}`).then((answer) => answer.json()).catch(() => null);
  }

  async function play(game, own) {
    const [tables, names] = [tablesOf(game), seatNames(game)];
    part("game").hidden = false;
    scale = Infinity;
    for (const [at, frame] of game.frames.entries()) {
      const isOver = at === tables.length - 1;
      drawTable(part("felt"), game, tables[at], null, frame);
      fitTable();
      if (at) animateMove(part("felt"), tables[at - 1], tables[at], null, frame, MOVE_MS / 2);
      const result = () => [element("strong", "", drawSentence(game.ending[0], names))];
      part("words").replaceChildren(...(isOver ? result() : tellFrame(frame, tables[at].forfeited, null, names)));
      part("move").textContent = `Game ${game.game} · move ${frame.move} of ${game.moves}`;
      if (!isOver) await sleep(at ? MOVE_MS : 2 * MOVE_MS);
      if (own !== turn) return;
    }
  }

  /** Makes the table fill its room. Within a game it only ever shrinks, so that it keeps still. */
  function fitTable() {
    const { width, height } = part("room").getBoundingClientRect();
    const rail = part("rail");
    if (!width || !height) return;
    for (scale = Math.min(scale, width / TABLE_WIDTH, height / TABLE_HEIGHT); ; scale *= 0.96) {
      Object.assign(rail.style, { scale, width: `${width / scale}px`, minHeight: `${height / scale}px` });
      if (rail.offsetHeight <= height / scale + 1 || scale < 0.1) return;
    }
  }

  function step(by) {
    if (part(by > 0 ? "next" : "back").ariaDisabled === "true") return;
    if (!isReveal() && by < 0) gamesPlayed = Math.max(gamesPlayed - 2, 0);
    begin(index + by);
  }

  function followUpdate() {
    const round = Number(copied?.dataset.round);
    if (isReveal() !== wasReveal) {
      // A knockout has just ended, and its reveal takes over before the round that the room was watching.
      wasReveal = isReveal();
      begin([...scenes.children].findLastIndex((scene) => scene.dataset.round < round));
    } else if (index >= scenes.childElementCount || !gamesOf(copied).length !== !gamesOf(scenes.children[index]).length) {
      begin(index);
    } else copyScene();
  }

  function isWanted() {
    return "wholePage" in screen.dataset || ADDRESS.test(location.hash);
  }

  function followAddress() {
    screen.hidden = !isWanted();
    turn++;
    if (!screen.hidden) begin(Number(ADDRESS.exec(location.hash)?.[1] ?? 0));
  }

  function toggleFullScreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else document.documentElement.requestFullscreen?.();
  }

  // A clicker sends one of these pairs. Its Escape must not leave the show, since the page behind has the results.
  const actions = {
    ...Object.fromEntries(["pagedown", "arrowright", "arrowdown", " ", "enter"].map((key) => [key, () => step(1)])),
    ...Object.fromEntries(["pageup", "arrowleft", "arrowup", "backspace"].map((key) => [key, () => step(-1)])),
    home: () => begin(0),
    f: toggleFullScreen,
  };
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (screen.hidden || !(key in actions) || event.ctrlKey || event.metaKey || event.altKey) return;
    if ([" ", "enter"].includes(key) && event.target.closest(".controls")) return;
    event.preventDefault();
    if (!event.repeat) actions[key](); // A key that is held down would run through to the winner.
  });
  screen.addEventListener("click", ({ target, detail, timeStamp }) => {
    if (detail) document.activeElement.blur(); // A clicker's next Space would otherwise press the same button.
    if (target === part("back")) step(-1);
    else if (target === part("full")) toggleFullScreen();
    else if (target === part("next")) step(1);
    else if (!target.closest(".controls") && timeStamp - tappedAt > DOUBLE_TAP_MS) {
      tappedAt = timeStamp;
      step(1);
    }
  });
  addEventListener("resize", () => {
    scale = Infinity;
    fitTable();
  });

  // The report's results come later in the page, and are covered before the browser has read them.
  screen.hidden = !isWanted();
  addEventListener("hashchange", followAddress);
  addEventListener("DOMContentLoaded", () => {
    followAddress();
    new MutationObserver(followUpdate).observe(scenes, { attributes: true, characterData: true, childList: true, subtree: true });
    setInterval(() => {
      pagesTurned++;
      showPage();
    }, PAGE_MS);
  });
})();
