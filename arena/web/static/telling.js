// Draws the words of a replay's frames: see frames.py. `view` is a seat, or null when everything is shown.
"use strict";

/** The seats' names in sentences. A bot that fills several seats has the seat's number too. */
function seatNames({ bots }) {
  return bots.map((name, seat) => (bots.indexOf(name) === bots.lastIndexOf(name) ? name : `${name} (${seat})`));
}

/** Notes, logs and forfeits are for their own seat's eyes, as in `arena replay`. */
function isKnownTo(view, seat) {
  return view === null || view === seat;
}

function faultsKnownTo(view, frame) {
  return (frame.fault ?? []).filter((fault) => isKnownTo(view, fault.seat));
}

/** `forfeited` lists the seats that the referee plays for by now. */
function tellFrame(frame, forfeited, view, names) {
  const isOwn = isKnownTo(view, frame.seat);
  const sentences = (frame.told?.[view] ?? frame.words).map((sentence) => drawSentence(sentence, names));
  const how = frame.atRandom && sentences.length ? "at random" : isOwn && forfeited.includes(frame.seat) && "by the referee";
  return [
    ...faultsKnownTo(view, frame).map((fault) => tellFault(fault, names)),
    element("p", "", how && element("span", frame.atRandom ? "tag plain" : "tag", how), how && " ", ...sentences),
    frame.time && isOwn && element("p", "took", `Took ${frame.time}`),
    frame.printed && isOwn && drawLog(frame.printed, "printed"),
    frame.remark && element("p", "took", frame.remark),
    frame.note && isOwn && element("p", "note", element("small", "", "Note "), element("bdi", "", frame.note)),
    frame.mark && isOwn && element("p", "note mark", element("small", "", "Review "), frame.mark),
  ].filter(Boolean);
}

function drawLog(text, className) {
  const log = element("pre", className, text);
  log.tabIndex = 0; // It scrolls.
  return log;
}

function tellFault({ words, detail, stderr }, names) {
  const sentences = words.map((sentence) => drawSentence(sentence, names));
  return element("div", "fault", ...sentences, detail && element("p", "", detail), stderr && drawLog(stderr, ""));
}

function tellEnding(game, forfeited, names) {
  const [result, ...reasons] = game.ending.map((sentence) => drawSentence(sentence, names));
  const seats = [...names.keys()].sort((one, other) => game.ranks[one] - game.ranks[other]);
  const places = seats.map((seat) =>
    element(
      "li",
      "",
      element("span", "", PLACES[game.ranks[seat] - 1]),
      drawName(names[seat], names, "who"),
      element("span", "", forfeited.includes(seat) && "forfeited, ", `score ${game.scores[seat]}`),
    ),
  );
  return element("div", "outcome", element("strong", "", result), element("p", "", ...reasons), element("ol", "", ...places));
}
