"""The vehicles' skins. Each has a side in its upper half, and an end at the left of its lower half."""

from PIL import Image, ImageDraw, ImageFont

from examples.artwork.paint import noise, shaded

SIZE = (1024, 256)
SIDE_PICTURE, END_PICTURE = (0, 0.5, 1, 1), (0, 0, 0.25, 0.5)
GLASS, FRAME, WHITE = (52, 72, 90), (176, 180, 182), (240, 238, 228)


def window(draw, left, top, width, height):
    draw.rounded_rectangle((left, top, left + width, top + height), 4, GLASS, FRAME, 2)
    draw.rectangle((left + 3, top + 3, left + width - 3, top + height // 3), (84, 110, 132))


def label(draw, at, text, size):
    draw.text(at, text, WHITE, ImageFont.load_default(size), "mm")


def weathered(image):
    return shaded(image, 0.015 * noise(4, (4, 40), SIZE))


def green():
    dark, light = (34, 92, 62), (112, 164, 104)
    draw = ImageDraw.Draw(image := Image.new("RGB", SIZE, dark))
    draw.rectangle((0, 0, 1024, 66), light)
    draw.rectangle((0, 67, 1024, 72), WHITE)
    for cab, door in ((18, 92), (946, 886)):
        window(draw, cab, 16, 60, 40)
        draw.rectangle((door, 8, door + 46, 120), outline=(20, 56, 38), width=2)
        window(draw, door + 8, 16, 30, 40)
    for left in range(184, 820, 116):
        draw.rectangle((left, 18, left + 76, 54), (70, 116, 76))
        for top in range(21, 54, 5):
            draw.line((left + 2, top, left + 74, top), (28, 60, 42), 2)
    label(draw, (512, 98), "BR 07-012", 26)
    draw.rectangle((0, 128, 256, 194), light)
    draw.rectangle((0, 195, 256, 242), (236, 190, 48))
    for left in (22, 134):
        window(draw, left, 142, 100, 44)
    return weathered(image)


def cream():
    draw = ImageDraw.Draw(image := Image.new("RGB", SIZE, (232, 222, 190)))
    for top in (0, 128):
        draw.rectangle((0, top + 74, 1024, top + 127), (140, 44, 44))
        draw.rectangle((0, top + 4, 1024, top + 7), (140, 44, 44))
    for left in range(112, 900, 74):
        window(draw, left, 22, 56, 44)
    for left in (18, 968):
        draw.rectangle((left, 12, left + 38, 124), outline=(70, 40, 36), width=2)
        window(draw, left + 8, 22, 22, 44)
    for x in (82, 940):
        label(draw, (x, 96), "2", 26)
    label(draw, (512, 98), "Brzezina - Zalesie", 16)
    return weathered(image)


def brown():
    draw = ImageDraw.Draw(image := Image.new("RGB", SIZE, (126, 68, 48)))
    for top in range(0, 256, 32):
        draw.line((0, top, 1024, top), (98, 52, 38), 2)
    label(draw, (154, 52), "BR 5301", 22)
    label(draw, (870, 84), "58 t", 22)
    return shaded(weathered(image), 0.04 * noise(5, 30, SIZE))


def textures():
    made = {"green.dds": green(), "cream.dds": cream(), "brown.jpg": brown()}
    return {f"dynamic/brzezina/{name}": image for name, image in made.items()}
