// Draws cards and sentences. Whatever comes from a bot goes in as a text node, never as markup.
"use strict";

const UNSEEN = "??";
const EMPTY_SLOT = "--";
const JOKER = "XX";
const SUIT_NAMES = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const RANK_NAMES = { A: "ace", T: "10", J: "jack", Q: "queen", K: "king" };

/** Children that are false, null or empty are left out. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

/** A symbol of card_art.svg. */
function art(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#art-${name}`);
  svg.append(use);
  return svg;
}

function splitCards(runTogether) {
  return runTogether.match(/../g) ?? [];
}

function cardName(code) {
  if (code === UNSEEN) return "a hidden card";
  if (code === EMPTY_SLOT) return "no card";
  return code === JOKER ? "joker" : `${RANK_NAMES[code[0]] ?? code[0]} of ${SUIT_NAMES[code[1]]}`;
}

function rankText(code) {
  return code === JOKER ? "Jo" : code[0].replace("T", "10");
}

function labelled(picture, code) {
  picture.dataset.card = code;
  picture.setAttribute("role", "img");
  picture.setAttribute("aria-label", cardName(code));
  return picture;
}

function drawCard(code) {
  if (code === UNSEEN) return labelled(element("span", "card back"), code);
  if (code === EMPTY_SLOT) return labelled(element("span", "card vacant"), code);
  const corner = element("span", "corner", rankText(code), art(code[1]));
  return labelled(element("span", `card suit-${code[1]}`, corner, art(code[1])), code);
}

/** A card small enough to stand in a line of text. */
function drawChip(code) {
  return labelled(element("span", `chip suit-${code[1]}`, rankText(code), art(code[1])), code);
}

/** Names go in after the cards are found, so a bot that is called AS stays a name. */
function drawSentence(sentence, names) {
  const pieces = (sentence[0].toUpperCase() + sentence.slice(1)).split(/(\{\d\}|\b[2-9TJQKA][CDHS]\b)/);
  const drawn = pieces.map((piece, index) => {
    if (index % 2 === 0) return piece;
    return piece[0] === "{" ? element("bdi", "who", names[piece[1]]) : drawChip(piece);
  });
  return element("span", "sentence", ...drawn, ". ");
}
