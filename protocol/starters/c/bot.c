/* A bot for any game. It gives each legal move a worth and makes the best one.
 * Test this folder with `arena check`, and measure a change with `arena compare`. printf() goes to the log. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wire.h"

static int starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static int count_suit(Value cards, char suit) {
    int count = 0;
    for (size_t i = 0; i < cards.count; i++) count += cards.items[i].text[1] == suit;
    return count;
}

/* How good `move` looks, such as "play 7H", "declare S" or "draw". This is the part to improve.
 * `request` has phase, legal, view, events and time_ms; `game` has variant, rules, seats, seat and seed. */
static double worth(const char *move, Value request, Value game) {
    const char *variant = get(game, "variant").text;
    if (strcmp(variant, "crazy-eights") != 0 && strcmp(variant, "ethiopian-crazy") != 0) {
        /* Your own idea goes here. Until then, all moves of another game are worth the same. */
        return 0;
    }

    Value hand = get(get(request, "view"), "hand"); /* such as ["7H", "TS"] */

    if (starts_with(move, "crazy") || starts_with(move, "catch")) return 1; /* always better than "pass" */
    if (starts_with(move, "declare")) return count_suit(hand, move[strlen(move) - 1]); /* our longest suit */
    if (!starts_with(move, "play") && !starts_with(move, "dump")) return -100; /* "draw", "pass" or "look 2" */
    const char *card = strchr(move, ' ') + 1;
    if (card[0] == '8') return -10; /* an 8 goes on anything, so keep it for when we are stuck */

    /* Ideas: stay in your longest suit, keep 2s to pass a penalty on, prefer a "dump". */
    return 0;
}

static const char *choose(Value request, Value game) {
    Value legal = get(request, "legal");
    const char *best = legal.items[0].text;
    for (size_t i = 1; i < legal.count; i++)
        if (worth(legal.items[i].text, request, game) > worth(best, request, game)) best = legal.items[i].text;
    /* set_note("why I chose it"); shows beside this move in replays. */
    return best;
}

int main(void) {
    open_wire();
    Value game = {0};
    for (;;) {
        Value message = read_value();
        const char *type = get(message, "type").text;
        if (strcmp(type, "hello") == 0) send_ready();
        if (strcmp(type, "act") == 0) send_move(get(message, "id").number, choose(message, game));
        if (strcmp(type, "start") == 0) {
            free_value(game);
            game = message;
        } else {
            free_value(message);
        }
    }
}
