# Builds libloaderd.a and the example. An engine may as well compile the four loaderd*.c files itself.

BUILD ?= build
CFLAGS ?= -std=c99 -O2 -Wall -Wextra
MSGPACK := $(shell pkg-config --exists msgpack-c && echo msgpack-c || echo msgpack)
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard loaderd*.c))

$(BUILD)/example: $(BUILD)/example.o $(BUILD)/libloaderd.a
	$(CC) $(LDFLAGS) -o $@ $^ $(shell pkg-config --libs $(MSGPACK))

$(BUILD)/libloaderd.a: $(OBJECTS)
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c $(wildcard *.h)
	@mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -fPIC $(shell pkg-config --cflags $(MSGPACK)) -c -o $@ $<
