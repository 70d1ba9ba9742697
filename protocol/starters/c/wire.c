#include "wire.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char no_text[] = "";

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size); /* one spare, which ends a string */
    if (memory == NULL) {
        perror("calloc");
        exit(1);
    }
    return memory;
}

static uint64_t read_unsigned(int size) {
    uint64_t number = 0;
    while (size--) {
        int byte = getchar();
        if (byte == EOF) exit(0);
        number = number << 8 | (uint64_t)byte;
    }
    return number;
}

static double read_signed(int size) {
    int64_t number = (int64_t)read_unsigned(1);
    if (number >= 0x80) number -= 0x100;
    while (--size) number = number * 0x100 + (int64_t)read_unsigned(1);
    return (double)number;
}

static double read_float(int size) {
    union { uint32_t bits32; uint64_t bits64; float float32; double float64; } as;
    if (size == 4) {
        as.bits32 = (uint32_t)read_unsigned(4);
        return as.float32;
    }
    as.bits64 = read_unsigned(8);
    return as.float64;
}

static Value from_number(double number) {
    return (Value){.number = number, .text = no_text};
}

static Value read_string(size_t size) {
    Value value = {.text = allocate(size, 1)};
    if (fread(value.text, 1, size, stdin) < size) exit(0);
    return value;
}

static Value read_items(size_t count) {
    Value value = {.text = no_text, .count = count, .items = allocate(count, sizeof(Value))};
    for (size_t i = 0; i < count; i++) value.items[i] = read_value();
    return value;
}

Value read_value(void) {
    int tag = (int)read_unsigned(1);
    if (tag < 0x80) return from_number(tag);
    if (tag < 0x90) return read_items(2 * (size_t)(tag - 0x80));
    if (tag < 0xa0) return read_items((size_t)(tag - 0x90));
    if (tag < 0xc0) return read_string((size_t)(tag - 0xa0));
    if (tag >= 0xe0) return from_number(tag - 0x100);
    if (tag == 0xc0 || tag == 0xc2 || tag == 0xc3) return from_number(tag == 0xc3);
    if (tag == 0xca || tag == 0xcb) return from_number(read_float(4 << (tag - 0xca)));
    if (tag >= 0xcc && tag <= 0xcf) return from_number((double)read_unsigned(1 << (tag - 0xcc)));
    if (tag >= 0xd0 && tag <= 0xd3) return from_number(read_signed(1 << (tag - 0xd0)));
    if (tag >= 0xd9 && tag <= 0xdb) return read_string(read_unsigned(1 << (tag - 0xd9)));
    if (tag == 0xdc || tag == 0xdd) return read_items(read_unsigned(2 << (tag - 0xdc)));
    if (tag == 0xde || tag == 0xdf) return read_items(2 * read_unsigned(2 << (tag - 0xde)));
    fprintf(stderr, "unexpected msgpack tag 0x%x\n", (unsigned)tag);
    exit(1);
}

void free_value(Value value) {
    for (size_t i = 0; i < value.count; i++) free_value(value.items[i]);
    free(value.items);
    if (value.text != no_text) free(value.text);
}

Value get(Value map, const char *key) {
    for (size_t i = 0; i + 1 < map.count; i += 2)
        if (strcmp(map.items[i].text, key) == 0) return map.items[i + 1];
    return from_number(0);
}

static void write_head(int tag, unsigned long number) {
    putchar(tag);
    for (int shift = 24; shift >= 0; shift -= 8) putchar((int)(number >> shift & 0xff));
}

static void write_string(const char *text) {
    write_head(0xdb, strlen(text)); /* str 32 */
    fputs(text, stdout);
}

void send_ready(void) {
    putchar(0x81); /* a map of one */
    write_string("type");
    write_string("ready");
    fflush(stdout);
}

void send_move(unsigned long id, const char *move) {
    putchar(0x82); /* a map of two */
    write_string("id");
    write_head(0xce, id); /* uint 32 */
    write_string("move");
    write_string(move);
    fflush(stdout);
}
