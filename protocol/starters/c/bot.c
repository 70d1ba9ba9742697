/* A bot for both games. It gives each legal move a worth and makes the best one.
 * Test this folder with `arena check`. Log with fprintf(stderr, ...): stdout is for answers only. */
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

/* How good a move looks, such as "play 7H", "declare S" or "draw". This is the part to improve. */
static int worth(const char *move, Value view) {
    if (starts_with(move, "crazy") || starts_with(move, "catch")) return 1; /* always better than "pass" */
    if (starts_with(move, "declare")) return count_suit(get(view, "hand"), move[strlen(move) - 1]);
    if (starts_with(move, "draw") || starts_with(move, "pass")) return -100;
    if (starts_with(move, "play 8")) return -10; /* an 8 goes on anything, so keep it for when we are stuck */

    /* Ideas: stay in your longest suit, keep 2s to pass a penalty on, prefer a "dump". */
    return 0;
}

static const char *choose(Value request) {
    Value legal = get(request, "legal"), view = get(request, "view");
    const char *best = legal.items[0].text;
    for (size_t i = 1; i < legal.count; i++)
        if (worth(legal.items[i].text, view) > worth(best, view)) best = legal.items[i].text;
    return best;
}

int main(void) {
    for (;;) {
        Value message = read_value();
        const char *type = get(message, "type").text;
        /* A "start" message has the variant, the rules and our seat, for a bot that wants them. */
        if (strcmp(type, "hello") == 0) send_ready();
        if (strcmp(type, "act") == 0) send_move((unsigned long)get(message, "id").number, choose(message));
        free_value(message);
    }
}
