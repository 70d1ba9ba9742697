// Draws the card table. `table` is the sum of the frames' `set` so far: see frames.py.
// `view` is the seat whose view is shown, or null when all cards are open.
"use strict";

const PLACES = ["1st", "2nd", "3rd", "4th", "5th", "6th", "7th", "8th"];

function drawTable(felt, game, table, view, frame) {
  const seats = game.bots.map((_, seat) => drawSeat(game, table, view, frame, seat));
  felt.dataset.seats = seats.length;
  felt.replaceChildren(...seats, drawMiddle(game, table));
}

function drawSeat(game, table, view, frame, seat) {
  const open = view === null || view === seat;
  const cards = splitCards(table[`hand${seat}`]);
  const hand = open ? drawFan("hand", cards) : drawFan("hand closed", cards.map(() => UNSEEN));
  const drawn = element("div", "seat", drawPlate(game, table, frame, seat), hand);
  let inPlay = hand;
  if (`up${seat}` in table) {
    const up = drawFan("up", splitCards(table[`up${seat}`]));
    const down = drawFan("down", splitCards(faceDownCards(table, view, seat)));
    drawn.append(element("div", "laid", captioned(up, "face up"), captioned(down, "face down")));
    if (!cards.length) inPlay = up;
  }
  if (table.turn === seat) {
    drawn.classList.add("to-move");
    const playable = open ? splitCards(table.playable) : [];
    for (const card of inPlay.children) card.classList.toggle("playable", playable.includes(card.dataset.card));
  }
  drawn.dataset.seat = seat;
  return drawn;
}

function faceDownCards(table, view, seat) {
  if (view === null) return table[`down${seat}`];
  return view === seat ? table[`slots${seat}`] : table[`down${seat}`].replace(/\w/g, "?");
}

function drawFan(kind, codes) {
  const fan = element("div", `fan ${kind}`, ...codes.map(drawCard));
  fan.style.setProperty("--cards", codes.length);
  return fan;
}

function captioned(picture, caption) {
  return element("figure", "", picture, element("figcaption", "", caption));
}

function drawPlate(game, table, frame, seat) {
  const over = frame === game.frames.at(-1);
  const name = element(game.links ? "a" : "span", "name", element("bdi", "", game.bots[seat]));
  name.title = game.bots[seat];
  if (game.links) name.href = game.links[seat];
  const score = (over ? game.scores : table.scores)?.[seat];
  const held = `${table[`hand${seat}`].length / 2} in hand`;
  const forfeited = table.forfeited.includes(seat);
  return element(
    "div",
    "plate",
    element("span", "number", `${seat}`),
    name,
    table.turn === seat && element("span", "badge", "to move"),
    over && element("span", game.ranks[seat] === 1 && !forfeited ? "badge" : "badge plain", PLACES[game.ranks[seat] - 1]),
    element(
      "span",
      "tally",
      forfeited && element("b", "", "forfeited · "),
      score === undefined ? held : `${held} · score ${score}`,
    ),
  );
}

function drawMiddle(game, table) {
  const discards = splitCards(table.pile);
  const stock = element("div", "stock", drawCard(table.stock ? UNSEEN : EMPTY_SLOT));
  const pile = element("div", "pile", ...(discards.length ? discards : [EMPTY_SLOT]).map(drawCard));
  const [turning, way] = table.direction > 0 ? ["direction", "clockwise"] : ["direction reversed", "anticlockwise"];
  const signs = element(
    "div",
    "signs",
    game.bots.length > 2 && element("span", turning, art("direction"), way),
    table.top && table.top !== discards.at(-1) && element("span", "in-force", "counts as", drawChip(table.top)),
    table.penalty && element("span", "penalty", `penalty +${table.penalty}`),
  );
  const piles = [captioned(stock, `stock ${table.stock}`), captioned(pile, `pile ${table.discards}`)];
  return element("div", "middle", ...piles, signs);
}

/** After one step forward, slides the cards that moved from where they were. */
function animateMove(felt, before, table, frame, milliseconds) {
  if (frame.seat === undefined || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const slide = (card, source) => {
    const [from, to] = [source, card].map((each) => each.getBoundingClientRect());
    const translate = `${from.x + (from.width - to.width) / 2 - to.x}px ${from.y - to.y}px`;
    card.animate({ translate: [translate, "0 0"] }, { duration: milliseconds, easing: "ease-out" });
  };
  const hands = felt.querySelectorAll(".hand");
  if (table.discards > before.discards) slide(felt.querySelector(".pile > :last-child"), hands[frame.seat]);
  hands.forEach((hand, seat) => {
    const held = splitCards(before[`hand${seat}`]);
    [...hand.children].forEach((card, index) => {
      const at = held.indexOf(card.dataset.card);
      if (at >= 0) held.splice(at, 1);
      else if (card.dataset.card !== UNSEEN || index >= held.length) slide(card, felt.querySelector(".stock"));
    });
  });
}
