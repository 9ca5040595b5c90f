"""The textures of the ground, the track, the buildings and the trees."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

SIDE = 256


def noise(seed, grain, size=(SIDE, SIDE)):
    """Return blotches about `grain` pixels across that tile, with a standard deviation of 1."""
    width, height = size
    across, down = np.broadcast_to(grain, 2)
    spectrum = np.fft.fft2(np.random.default_rng(seed).normal(size=(height, width)))
    frequency = np.hypot(np.fft.fftfreq(height)[:, None] * down, np.fft.fftfreq(width) * across)
    blotches = np.fft.ifft2(spectrum * np.exp(-(frequency**2) * 4)).real
    return blotches / blotches.std()


def shaded(image, brightness):
    pixels = np.asarray(image) * (1 + brightness[..., None])
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def mottled(first, second, rough, grain=1.5, size=(SIDE, SIDE)):
    """Two colours in soft patches, under a fine grain."""
    seed = sum(first)
    mix = (0.5 + 0.13 * noise(seed, 36, size) + 0.16 * noise(seed + 1, 9, size)).clip(0, 1)[..., None]
    return shaded(
        np.multiply(first, mix) + np.multiply(second, 1 - mix), rough * noise(seed + 2, grain, size)
    )


def courses(colour, joint, width, height, vary=0.07):
    """Bricks, tiles or planks, each row set off by half of one."""
    image = Image.new("RGB", (SIDE, SIDE), joint)
    draw, random = ImageDraw.Draw(image), np.random.default_rng(width)
    for row, top in enumerate(range(0, SIDE, height)):
        shades = random.normal(1, vary, SIDE // width)
        for column in range(-1, SIDE // width):
            left = column * width + row % 2 * width // 2
            fill = tuple(int(each * shades[column]) for each in colour)
            draw.rectangle((left, top, left + width - 2, top + height - 2), fill)
    return shaded(image, 0.03 * noise(1, 2) + 0.025 * noise(2, 40))


def rows(count):
    return np.cos(np.linspace(0, 2 * np.pi * count, SIDE, endpoint=False)) * np.ones((SIDE, 1))


def ballast():
    """Four metres of track. The rails lie at 0.4 and 0.6 of its width."""
    image = mottled((128, 120, 112), (112, 100, 90), 0.2, (2, 3), (512, SIDE))
    draw = ImageDraw.Draw(image)
    for top in np.arange(7) * SIDE / 7 + 10:
        draw.rectangle((169, top, 343, top + 18), (58, 52, 47))
        draw.rectangle((170, top, 342, top + 15), (168, 163, 152))
        for rail in (202, 310):
            draw.rectangle((rail - 11, top + 3, rail + 11, top + 12), (74, 54, 42))
    across = np.abs(np.linspace(-1, 1, 512))
    return shaded(image, 0.04 * noise(3, 3, (512, SIDE)) - 0.2 * np.exp(-(((across - 0.21) / 0.06) ** 2)))


def rail():
    image = Image.new("RGB", (64, 16), (104, 72, 54))
    ImageDraw.Draw(image).rectangle((26, 0, 38, 16), (205, 208, 214))
    return image


def asphalt():
    image = mottled((88, 88, 92), (76, 77, 80), 0.05)
    draw = ImageDraw.Draw(image)
    for box in ((126, 0, 129, 110), (7, 0, 9, SIDE), (246, 0, 248, SIDE)):
        draw.rectangle(box, (222, 222, 214))
    return image


def platform():
    image = courses((170, 166, 158), (128, 125, 120), 16, 16, 0.03)
    draw = ImageDraw.Draw(image)
    for edge, line in ((0, 30), (SIDE - 14, SIDE - 36)):
        draw.rectangle((0, edge, SIDE, edge + 13), (205, 203, 196))
        draw.rectangle((0, line, SIDE, line + 5), (232, 196, 60))
    return image


def fittings():
    """A window, a door, a barn door and a clock in the upper half, and the station's name below."""
    image = Image.new("RGB", (2 * SIDE, SIDE), (238, 234, 224))
    draw = ImageDraw.Draw(image)
    for left in (10, 68):
        for top, bottom in ((8, 40), (46, 120)):
            for y in range(top, bottom):
                draw.line((left, y, left + 50, y), (104 - y // 2, 134 - y // 2, 160 - y // 2))
    draw.rectangle((138, 5, 246, 128), (86, 54, 36))
    for left in (148, 197):
        draw.rectangle((left, 14, left + 38, 56), (84, 112, 136))
        draw.rectangle((left, 66, left + 38, 118), (108, 70, 46))
    draw.rectangle((256, 0, 383, 128), (58, 84, 66))
    for left in range(256, 384, 16):
        draw.line((left, 0, left, 128), (40, 60, 48), 2)
    draw.line((258, 126, 320, 2, 382, 126), (78, 108, 86), 6)
    draw.rectangle((384, 0, 512, 128), (40, 42, 46))
    draw.ellipse((390, 6, 506, 122), (245, 245, 238))
    for angle in np.arange(12) * np.pi / 6:
        ends = [(448 + reach * np.sin(angle), 64 - reach * np.cos(angle)) for reach in (45, 54)]
        draw.line(ends, (30, 30, 30), 4)
    draw.line((448, 18, 448, 64, 433, 91), (30, 30, 30), 5)  # seven o'clock
    draw.rectangle((6, 136, 505, 249), (24, 52, 116))
    draw.text((256, 192), "BRZEZINA", "white", ImageFont.load_default(88), "mm", stroke_width=1)
    return image


def tree(bark, leaf, clumps):
    """Paint a trunk, then dabs of foliage in clumps of (x, y, width, height), lit from above."""
    image = Image.new("RGBA", (2 * SIDE, 4 * SIDE), (*leaf, 0))
    draw, random = ImageDraw.Draw(image), np.random.default_rng(sum(leaf))
    draw.polygon([(240, 1024), (254, 100), (258, 100), (272, 1024)], bark)
    for y in random.uniform(500, 1020, 40):
        left = random.uniform(246, 258)
        draw.line((left, y, left + 8, y), (52, 46, 40), 3)
    for x, y, _, _ in clumps:
        draw.line((256, y + abs(x - 256) * 0.6, x, y), (74, 62, 50), 4)
    for x, y, width, height in clumps:
        tone = random.normal(1, 0.08)
        for across, down in random.normal(0, 0.45, (260, 2)).clip(-1, 1):
            light = tone * (1.12 - 0.3 * down - 0.25 * y / 1024) * random.normal(1, 0.07)
            left, top = x + across * width, y + down * height
            draw.ellipse((left - 5, top - 4, left + 5, top + 4), tuple(int(each * light) for each in leaf))
    # Clear pixels keep the leaves' colour, or filtering would give them a dark rim.
    small = image.convert("RGB").reduce(4)
    small.putalpha(image.getchannel("A").reduce(4).point(lambda alpha: 255 * (alpha > 100)))
    return small


def crown(count, top, bottom, size):
    random = np.random.default_rng(count)
    angles, reach = random.uniform(0, 2 * np.pi, count), np.sqrt(random.uniform(0, 1, count))
    xs = 256 + (245 - size) * reach * np.cos(angles)
    ys = (top + bottom) / 2 + (bottom - top) / 2 * reach * np.sin(angles)
    return [(x, y, size, size * 1.2) for x, y in zip(xs, ys, strict=True)]


def boughs():
    levels = [(y, y / 880 * 185) for y in range(880, 30, -44)]
    return [
        (256 + side * reach, y + abs(side) * reach * 0.15, 12 + reach / 3.5, 24)
        for y, reach in levels
        for side in (-1, 1, -0.5, 0.5, 0)
    ]


def textures():
    made = {
        "grass.jpg": mottled((104, 138, 66), (84, 120, 56), 0.07),
        "meadow.jpg": mottled((136, 160, 76), (108, 146, 68), 0.07),
        "wheat.jpg": shaded(mottled((216, 186, 100), (198, 166, 84), 0.05), 0.04 * rows(16)),
        "ploughed_soil.jpg": shaded(mottled((118, 90, 64), (98, 74, 54), 0.07), 0.13 * rows(16)),
        "sand.jpg": mottled((208, 192, 150), (188, 172, 130), 0.03),
        "water.jpg": mottled((78, 124, 152), (70, 114, 144), 0.025, (14, 3)),
        "gravel.jpg": mottled((158, 150, 134), (140, 132, 118), 0.08),
        "concrete.jpg": mottled((168, 166, 160), (148, 146, 140), 0.03),
        "paving.jpg": courses((158, 152, 146), (120, 116, 112), 8, 8, 0.05),
        "platform.jpg": platform(),
        "asphalt.jpg": asphalt(),
        "plaster.jpg": mottled((234, 220, 184), (224, 208, 170), 0.012),
        "brick.jpg": courses((160, 82, 60), (186, 172, 156), 32, 8),
        "wood.jpg": courses((128, 92, 58), (58, 40, 28), 256, 16),
        "roof_tiles.jpg": shaded(courses((166, 76, 52), (104, 46, 34), 16, 32), 0.08 * rows(16)),
        "ballast.dds": ballast(),
        "rail.tga": rail(),
        "buildings/fittings.png": fittings(),
        "trees/birch.png": tree((226, 224, 214), (118, 156, 66), crown(60, 80, 740, 48)),
        "trees/oak.png": tree((84, 66, 48), (76, 118, 52), crown(110, 90, 790, 46)),
        "trees/pine.png": tree((104, 72, 48), (48, 92, 60), boughs()),
    }
    return {f"textures/{name}": image for name, image in made.items()}
