"""What an author needs to know of a field, and the grammar table does not say."""

from loaderd.formats.maszyna.grammar.rules import (
    IGNORED,
    NOTHING,
    Rule,
    choice,
    items,
    material,
    number,
    options,
    reference,
    repeated,
    sequence,
    vector,
    word,
)


def _by_field(groups: dict[str, str]) -> dict[str, str]:
    return {field: value for value, fields in groups.items() for field in fields.split()}


# By a field's name, or else as `keyword.field` for one form alone. A number with no known unit has "".
UNITS = _by_field(
    {
        "m": """range_max range_min position start end carrier_start carrier_end start_control end_control
            radius vertical_radius width joint_spacing repeat_length height side_width slope_width spacing
            offset ballast_offset min_height hanger_spacing wire_offset range fog_start fog_end cell_size
            origin length centre""",
        "mm": "amplitude",
        "degrees": "start_roll end_roll yaw angles rotate",
        "s": "delay random_delay departure_delay blade_delay fast_fuse_time slow_fuse_time period",
        "km/h": "velocity speed trackvel.value",
        "V": "voltage voltage.value",
        "A": "max_current",
        "Hz": "frequency",
        "Ω": "resistance",
        "Ω/km": "resistivity",
        "hhmm": "clock",
        "hh:mm": "hour",
        "m or degrees": "vector",
        "m/s or degrees/s": "animation.speed",
        "": """friction quality damage overhead wires fast_fuse_repeats values value mask rate mode lights
            thickness line_width radio_channel slot scale normal uv colour ambient diffuse specular""",
    }
)

# The records' fields that hold a bare name, where others hold an id, with the kind that they name.
NAMED_KINDS = {"track_name": "track", "tracks": "track"}

# Kinds of file, named after the methods of `Assets` that find them.
FILE = "file:"
MESH, MATERIAL, INCLUDE = f"{FILE}mesh", f"{FILE}material", f"{FILE}include"

# What `core/geometry.pyx`, `models.pyx`, `shapes.pyx` and `transforms.pyx` read by themselves. The table has
# no rules for that, so these stand in for them. No load follows them.
PATH = sequence(
    *(vector("start"), number("start_roll"), vector("start_control"), vector("end_control")),
    *(vector("end"), number("end_roll"), number("radius")),
)
_MODEL_OPTIONS = ("lights", "lightcolors", "angles", "scale", "notransition")
MODEL = sequence(
    *(vector("position"), number("yaw"), reference("mesh", MESH), material("skin")),
    options(
        {
            "lights": repeated(number("lights"), until=_MODEL_OPTIONS),
            "lightcolors": repeated(word("light_colour"), until=_MODEL_OPTIONS),
            "angles": vector("angles"),
            "scale": vector("scale"),
            "notransition": NOTHING,
        }
    ),
)
_COLOURS = {f"{name}:": vector(name) for name in ("ambient", "diffuse", "specular")}
_TRIANGLES = sequence(
    choice("", {"material": sequence(options(_COLOURS, until=["endmaterial"]), word(IGNORED))}, NOTHING),
    material("material"),
    repeated(
        *(vector("position"), vector("normal"), items("uv", number(), number())),
        choice("", {"end": NOTHING}, word(IGNORED)),
    ),
)
_LINES = sequence(vector("colour"), number("line_width"), repeated(vector("position")))
SHAPES: dict[str, Rule] = {"endtri": _TRIANGLES, "endline": _LINES}  # by terminator
