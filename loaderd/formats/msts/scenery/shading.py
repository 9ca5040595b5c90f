"""The materials that shapes and track profiles describe."""

from loaderd.assets.types import Alpha, Material, Wrap

ALPHA_TEST = 200 / 255
WRAPS: dict[int, Wrap] = {1: "repeat", 2: "mirror", 3: "clamp", 4: "clamp"}
UNLIT_SHADERS = ("tex", "blendatex", "addatex")

NORMAL, BROAD_HIGHLIGHT, SHARP_HIGHLIGHT, FULL_BRIGHT, HALF_BRIGHT, DARK = -5, -6, -7, -8, -11, -12
VEGETATION = (-9, -10)
ROUGHNESS = {BROAD_HIGHLIGHT: 0.5, SHARP_HIGHLIGHT: 0.25}
BRIGHTNESS = {HALF_BRIGHT: 0.5, DARK: 0.2}  # linear


def material_of(image: str, shader: str, lighting: int, alpha_test: bool, address_mode: int) -> Material:
    """A shader that is not known is lit and opaque."""
    shader = shader.lower()
    alpha: Alpha = "mask" if alpha_test else "opaque"
    if shader.startswith(("blendatex", "addatex")):
        alpha = "blend" if shader.startswith("blend") else "add"
    brightness, wrap = BRIGHTNESS.get(lighting, 1.0), WRAPS.get(address_mode, "repeat")
    return Material(
        colour=(brightness, brightness, brightness, 1.0),
        image=image or None,
        wrap=(wrap, wrap),
        alpha=alpha,
        cutoff=ALPHA_TEST if alpha == "mask" else 0.5,
        unlit=shader in UNLIT_SHADERS or lighting in (FULL_BRIGHT, HALF_BRIGHT),
        roughness=ROUGHNESS.get(lighting, 1.0),
    )
