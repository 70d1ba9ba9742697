/* Just enough msgpack to talk to the referee over stdin and stdout. */
#ifndef WIRE_H
#define WIRE_H

#include <stddef.h>

/* Any msgpack value. Fields that do not apply are zero, so nil reads as 0, "" and an empty array. */
typedef struct Value {
    double number;       /* an integer or a float; a boolean is 0 or 1 */
    char *text;          /* a string; never NULL */
    size_t count;        /* the length of items */
    struct Value *items; /* an array's elements, or a map's keys and values in turn */
} Value;

/* Waits for the next message. At the end of the input, the program exits. */
Value read_value(void);
void free_value(Value value);

/* A map's value for a key, or nil if it has none. It is freed with the map. */
Value get(Value map, const char *key);

void send_ready(void);
void send_move(unsigned long id, const char *move);

#endif
