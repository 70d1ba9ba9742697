// Draws the table. `table` is the sum of the frames' `set` so far: see frames.py.
// `view` is the seat whose view is shown, or null when everything is.
"use strict";

const PLACES = ["1st", "2nd", "3rd", "4th", "5th", "6th", "7th", "8th"];

/** The whole table at each frame of a replay. */
function tablesOf(game) {
  let table = { forfeited: [] };
  return game.frames.map((frame) => {
    const forfeited = [...table.forfeited, ...(frame.fault ?? []).map((fault) => fault.seat)];
    return (table = { ...table, ...frame.set, forfeited, hand: frame.hand ?? table.hand });
  });
}

function drawTable(felt, game, table, view, frame) {
  const seats = game.bots.map((_, seat) => drawSeat(game, table, view, frame, seat));
  felt.dataset.seats = seats.length;
  felt.classList.toggle("with-board", Boolean(table.board));
  const scrolled = felt.querySelector(".board-room")?.scrollLeft;
  felt.replaceChildren(...seats, drawMiddle(game, table, view));
  if (scrolled) felt.querySelector(".board-room")?.scrollTo(scrolled, 0);
}

/** The piles of a seat, or with null those of the middle. Cards that the view may not see are UNSEEN. */
function pilesOf(table, seat, view) {
  const piles = (table.piles ?? []).map((pile, index) => {
    const open = view === null || pile.seenBy.includes(view);
    const sees = (place) => open || (view === pile.seat && pile.lookedAt?.includes(place));
    const cards = table[`cards${index}`].map((card, place) => (card === EMPTY_SLOT || sees(place) ? card : UNSEEN));
    const size = pile.stacked ? table[`size${index}`] : cards.filter((card) => card !== EMPTY_SLOT).length;
    const raises = table.turn === pile.seat && (view === null || view === pile.seat);
    return { ...pile, index, open, cards, size, playable: (raises && table.playable[index]) || [] };
  });
  return piles.filter((pile) => pile.seat === seat);
}

function drawSeat(game, table, view, frame, seat) {
  const [hand, ...laid] = pilesOf(table, seat, view);
  const text = (view === null || view === seat) && table[`view${seat}`];
  const drawn = element(
    "div",
    table.turn === seat ? "seat to-move" : "seat",
    drawPlate(game, table, frame, seat, hand, view),
    hand && drawPile(hand, hand.open ? "hand" : "hand closed"),
    laid.length && element("div", "laid", ...laid.map(drawNamedPile)),
    text && element("pre", "", text),
  );
  drawn.dataset.seat = seat;
  return drawn;
}

function drawNamedPile(pile) {
  const drawn = drawPile(pile, pile.seenBy.length ? "up" : "down");
  return captioned(drawn, pile.stacked ? `${pile.name} ${pile.size}` : pile.name);
}

function drawPile(pile, kind) {
  const drawn = pile.stacked ? drawStack(pile) : drawFan(pile, kind);
  drawn.dataset.pile = pile.index;
  return drawn;
}

function drawStack({ cards, open, size, seenBy }) {
  if (!open || !seenBy.length) return element("div", "stock", drawCard(size ? UNSEEN : EMPTY_SLOT));
  return element("div", "pile", ...(size ? cards : [EMPTY_SLOT]).map(drawCard));
}

function drawFan({ cards, playable }, kind) {
  const fan = element("div", `fan ${kind}`, ...cards.map(drawCard));
  cards.forEach((card, place) => fan.children[place].classList.toggle("playable", playable.includes(card)));
  fan.style.setProperty("--cards", cards.length);
  return fan;
}

function captioned(picture, caption) {
  return element("figure", "", picture, element("figcaption", "", caption));
}

function drawPlate(game, table, frame, seat, hand, view) {
  const over = frame === game.frames.at(-1);
  const name = element(game.links ? "a" : "span", "name", drawName(game.bots[seat], game.bots));
  name.title = game.bots[seat];
  if (game.links) name.href = game.links[seat];
  const score = (over ? game.scores : table.scores)?.[seat];
  const forfeited = table.forfeited.includes(seat);
  const partners = game.teams.find((side) => side.includes(seat))?.filter((other) => other !== seat) ?? [];
  const isYours = game.isPractice && partners.includes(view);
  const side = isYours ? "your partner" : `with ${partners.length > 1 ? "seats" : "seat"} ${partners.join(" and ")}`;
  const number = table.board && game.bots.length > 2 && `seat ${seat}`; // Its piece has taken the number's place.
  const tally = [number, hand && `${hand.size} in ${hand.name}`, score && `score ${score}`].filter(Boolean).join(" · ");
  return element(
    "div",
    "plate",
    table.board ? element("span", "number", drawPiece(table.board, seat)) : element("span", "number", `${seat}`),
    name,
    table.turn === seat && element("span", "badge", "to move"),
    over && element("span", game.ranks[seat] === 1 && !forfeited ? "badge" : "badge plain", PLACES[game.ranks[seat] - 1]),
    element("span", "tally", forfeited && element("b", "", tally ? "forfeited · " : "forfeited"), tally),
    partners.length && element(isYours ? "strong" : "span", "side", side),
  );
}

function drawMiddle(game, table, view) {
  const [turning, way] = table.direction > 0 ? ["direction", "clockwise"] : ["direction reversed", "anticlockwise"];
  const hasLines = table.text?.includes("\n");
  const signs = element(
    "div",
    "signs",
    table.direction && game.bots.length > 2 && element("span", turning, art("direction"), way),
    table.text && !hasLines && element("span", "remark-sign", ...drawWords(table.text, game.bots)),
    table.warning && element("span", "warning-sign", table.warning),
  );
  const piles = pilesOf(table, null, view).map(drawNamedPile);
  return element("div", "middle", table.board && drawBoard(table), ...piles, hasLines && element("pre", "", table.text), signs);
}

/** After one step forward, slides the cards that moved from where they were. */
function animateMove(felt, before, table, view, frame, milliseconds) {
  if (frame.seat === undefined || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const scale = felt.getBoundingClientRect().width / felt.offsetWidth; // The show enlarges the table.
  const slide = (card, source) => {
    if (!card || !source) return;
    const [from, to] = [source, card].map((each) => each.getBoundingClientRect());
    const translate = `${(from.x + (from.width - to.width) / 2 - to.x) / scale}px ${(from.y - to.y) / scale}px`;
    card.animate({ translate: [translate, "0 0"] }, { duration: milliseconds, easing: "ease-out" });
  };
  const drawn = (pile) => pile && felt.querySelector(`[data-pile="${pile.index}"]`);
  const handOf = (when, seat) => pilesOf(when, seat, view)[0];
  const middleBefore = pilesOf(before, null, view);
  pilesOf(table, null, view).forEach((pile, place) => {
    if (pile.seenBy.length && pile.size > middleBefore[place]?.size) {
      slide(drawn(pile).lastChild, drawn(handOf(table, frame.seat)));
    }
  });
  felt.querySelectorAll(".seat").forEach((_, seat) => {
    const [hand, held] = [handOf(table, seat), handOf(before, seat)?.cards ?? []];
    hand?.cards.forEach((card, place) => {
      const at = held.indexOf(card);
      if (at >= 0) held.splice(at, 1);
      else slide(drawn(hand).children[place], felt.querySelector(".middle .stock"));
    });
  });
}
