"""The grammar: every statement with its keyword, its terminator and its fields.

To add a keyword, add it here. Where statements start and end, the markers in twins, the records and
the hints in messages all follow from this table. `rules.py` explains its vocabulary. Common
statements are rules, which native code follows. Rare ones are read by a Python function.
"""

from loaderd.formats.maszyna.core.rules import Flag, Op
from loaderd.formats.maszyna.grammar import directives, events, nodes, sounds, tracks, vehicles
from loaderd.formats.maszyna.grammar.events import LIST_ENDS, MAX_LIGHTS, TRACK_TRIGGERS
from loaderd.formats.maszyna.grammar.forms import Form, directive, event, node
from loaderd.formats.maszyna.grammar.rules import (
    IGNORED,
    NOTHING,
    UNUSUAL,
    Rule,
    appended,
    below,
    choice,
    constant,
    derived,
    function,
    integer,
    items,
    material,
    nil_if,
    number,
    offset_point,
    optional,
    options,
    path,
    phrase,
    placed_point,
    record,
    reference,
    repeated,
    sequence,
    target_ids,
    text,
    vector,
    word,
)

# Nodes: `node rangeMax rangeMin name type fields terminator`


def _track(track_type: str, category: str, paths: int) -> Rule:
    is_switch = track_type == "switch"
    path_flags = Flag.ON_RAILS * (category == "rail") | Flag.CROSSING * (track_type == "cross")
    look = record(
        "",
        tracks.Look,
        nil_if(material("material1"), "none"),
        number("repeat_length", within=below(0.01), then=constant("repeat_length", 4.0)),
        nil_if(material("material2"), "none"),
        function("height", tracks.read_depth, "w") if category == "water" else number("height"),
        number("side_width"),
        number("slope_width"),
    )
    triggers = {
        on: nil_if(
            appended(record("events", tracks.TrackEvent, constant("on", on), reference("event", "event"))),
            "none",
        )
        for on in TRACK_TRIGGERS
    }
    return sequence(
        constant("track_type", track_type),
        constant("category", category),
        number(IGNORED),  # the stated length
        number("width"),
        number("friction"),
        number("joint_spacing"),
        integer("quality"),
        integer("damage"),
        choice("environment", {each: each for each in tracks.ENVIRONMENTS}, sequence(word(), UNUSUAL)),
        choice("look", {"vis": look}, sequence(word(IGNORED), constant("", None))),
        *[appended(path("paths", "look", path_flags))] * paths,
        sequence(constant("state", 0), constant("joint_spacing", 10.0)) if is_switch else NOTHING,
        UNUSUAL if track_type == "turntable" else NOTHING,
        options(
            {
                **triggers,
                **dict.fromkeys(("angle1", "angle2", "fouling1", "fouling2"), word(IGNORED)),
                "velocity": number("velocity"),
                "isolated": nil_if(appended(reference("isolated", "isolated", checked=False)), "none"),
                "overhead": number("overhead"),
                "friction": nil_if(reference("friction_cell", "memcell"), "none"),
                "trackbed": nil_if(material("trackbed" if is_switch else IGNORED), "none"),
                "railprofile": word("rail_profile"),
                "sleepermodel": function("sleepers", tracks.read_sleepers, "wttwwww"),
                "vradius": number("vertical_radius"),
                "uneven": function("uneven", tracks.read_unevenness, "l"),
                "buckle": function("buckle", tracks.read_buckle, "l"),
                "cwr": function("cwr", tracks.read_welded_rail, "l"),
            }
        ),
    )


TRACK_KINDS = {
    "normal": _track("normal", "rail", paths=1),
    "switch": _track("switch", "rail", paths=2),
    "turn": _track("turntable", "rail", paths=1),
    "table": _track("turntable", "rail", paths=1),
    "road": _track("road", "road", paths=1),
    "cross": _track("cross", "road", paths=2),
    "river": _track("river", "water", paths=1),
    "tributary": sequence(function("", tracks.warn_of_tributary, ""), _track("tributary", "water", paths=2)),
}

NODES = (
    node(
        "track",
        "endtrack",
        tracks.SceneryTrack,
        choice("", TRACK_KINDS, function("", tracks.kind_refuser(tuple(TRACK_KINDS)))),
        finish=tracks.finish_track,
        unusual_in_name=("@",),
    ),
    node(
        "traction",
        "endtraction",
        nodes.Traction,
        nil_if(reference("source", "tractionpowersource"), "*", "none"),
        number("voltage"),
        number("max_current"),
        number("resistivity", within=(0.01, 0.01), then=constant("resistivity", 0.075)),
        choice(
            "material", {"none": None, "al": "aluminium"}, sequence(word(IGNORED), constant("", "copper"))
        ),
        number("thickness"),
        integer("damage"),
        offset_point("start"),
        offset_point("end"),
        offset_point("carrier_start"),
        offset_point("carrier_end"),
        number("min_height"),
        number("hanger_spacing"),
        integer("wires"),
        number("wire_offset"),
        choice("visible", {"vis": True}, sequence(word(IGNORED), constant("", False))),
        derived("sag", Op.SAG, "start", "end", "carrier_start", "carrier_end", "min_height"),
        derived("spans", Op.SPANS, "start", "end", "hanger_spacing"),
        choice(
            "",
            {
                "parallel": sequence(
                    constant("has_parallel", True), nil_if(reference("parallel", "traction"), "*", "none")
                )
            },
            NOTHING,
        ),
        optional(function("", nodes.rest_skipper("parallel"))),
    ),
    node(
        "tractionpowersource",
        "end",
        nodes.TractionPowerSource,
        placed_point("position"),
        number("voltage"),
        number("frequency"),
        number("resistance", within=below(0.1), then=constant("resistance", 0.2)),
        number("max_current"),
        number("fast_fuse_time"),
        integer("fast_fuse_repeats"),
        number("slow_fuse_time"),
        choice(
            "",
            {
                "recuperation": constant("recuperation", True),
                "section": constant("section", True),
                "norecuperation": NOTHING,  # the usual way to say neither
            },
            optional(function("", nodes.rest_skipper("recuperation", "section", "norecuperation"))),
        ),
    ),
    node(
        "memcell",
        "endmemcell",
        nodes.MemCell,
        placed_point("position"),
        text("text"),
        items("values", number(), number()),
        nil_if(reference("track", "track"), "none"),
        optional(function("", nodes.report_memcell_end)),
        on_unclosed=nodes.check_unclosed_memcell,
    ),
    Form("node", "eventlauncher", "end", nodes.EventLauncher, read=nodes.read_launcher, on_unclosed=None),
    Form("node", "dynamic", "enddynamic", vehicles.Vehicle, read=vehicles.read_vehicle),
    Form("node", "sound", "endsound", sounds.Sound, read=sounds.read_sound),
    # The second pass reads these, in `core/models.pyx` and `core/shapes.pyx`. A named model gives an anchor.
    node("model", "endmodel", nodes.Anchor, Rule(Op.MODEL_POSITION, "position", "wwwwwt")),
    *(Form("node", type, "endtri") for type in ("triangles", "triangle_strip", "triangle_fan")),
    *(Form("node", type, "endline") for type in ("lines", "line_strip", "line_loop")),
)

# Events: `event name type delay targets fields {option} endevent`


def _equality(field: str, value: Rule) -> Rule:
    return nil_if(record(field, events.Comparison, constant("operator", "=="), value), "*")


def _child(field: str) -> Rule:
    return nil_if(appended(reference(field, "event")), "none", "none_*")


_TRACKS, _CELLS = target_ids("tracks", "track"), target_ids("cells", "memcell")
_TESTS = {
    "trackoccupied": sequence(constant("track_occupied", True), _TRACKS),
    "trackfree": sequence(constant("track_free", True), _TRACKS),
    "probability": function("probability", events.read_probability),
    "memcompare": sequence(
        record(
            "compare",
            events.CellComparison,
            constant("mode", "all"),
            _equality("text", text("value")),
            _equality("value1", number("value")),
            _equality("value2", number("value")),
        ),
        _CELLS,
    ),
    "memcompareex": sequence(function("compare", events.read_comparison, "wwt?"), _CELLS),
    "propability": function("probability", events.read_probability),
}
_CONDITION = choice(
    "", {"condition": record("condition", events.Condition, options(_TESTS, until=LIST_ENDS))}, NOTHING
)
_CHILDREN_END = (*LIST_ENDS, "condition")
_ELSE_BRANCH = sequence(
    repeated(_child("else_events"), until=(*_CHILDREN_END, "else"), any_case=True),
    choice("", {"else": UNUSUAL}, NOTHING, any_case=True),  # A second `else` switches back.
)
_SET_VALUES = (
    nil_if(text("text"), "*"),
    items("values", nil_if(number(), "*"), nil_if(number(), "*")),
    _CONDITION,
    optional(function("", events.refuse_surplus_value), until=LIST_ENDS),
)
_MASK = (
    constant("mask", 7),
    optional(choice("mask", {"none": function("", events.read_no_mask)}, integer()), until=LIST_ENDS),
)
_STOP = function("", events.read_stop, "")

# Each has its type, the kind of record that its targets are, its record and its fields.
EVENTS = (
    event("updatevalues", "memcell", events.SetValues, *_SET_VALUES),
    event("addvalues", "memcell", events.SetValues, *_SET_VALUES),
    event(
        "copyvalues",
        "memcell",
        events.CopyValues,
        choice("source", {"": UNUSUAL}, reference("", "memcell")),
        *_MASK,
    ),
    event("getvalues", "memcell", events.Event, without_target=UNUSUAL),
    event(
        "putvalues",
        None,
        events.PutValues,
        offset_point("position"),
        choice("command", {f"{events.STOP.lower()}*": _STOP}, text(), any_case=True),
        items("values", number(), number()),
    ),
    event("whois", "memcell", events.WhoIs, *_MASK),
    event("logvalues", "memcell", events.Event),
    event(
        "multiple",
        None,
        events.Multiple,
        repeated(choice("", {"else": _ELSE_BRANCH}, _child("events"), any_case=True), until=_CHILDREN_END),
        _CONDITION,
    ),
    event(
        "switch",
        "track",
        events.Switch,
        choice("state", {"0": 0, "1": 1}, function("", events.read_switch_state)),
        optional(number("rate"), until=LIST_ENDS),
        optional(number("blade_delay"), until=LIST_ENDS),
    ),
    event("trackvel", "track", events.SetNumber, number("value")),
    event(
        "trackbuckle",
        "track",
        events.TrackBuckle,
        number("amplitude"),
        *(optional(number(field), until=LIST_ENDS) for field in ("length", "centre")),
        optional(function("side", events.read_side), until=LIST_ENDS),
        UNUSUAL,
    ),
    event("voltage", "tractionpowersource", events.SetNumber, number("value")),
    event(
        "sound",
        "sound",
        events.PlaySound,
        integer("mode"),
        optional(integer("radio_channel"), until=LIST_ENDS),
    ),
    event(
        "lights",
        "anchor",
        events.Lights,
        repeated(appended(number("lights")), until=LIST_ENDS, most=MAX_LIGHTS),
        optional(function("", events.skip_surplus_lights), until=LIST_ENDS),
    ),
    event(
        "animation",
        "anchor",
        events.Animation,
        choice("animation", {each: each for each in events.ANIMATIONS}, function("", events.read_animation)),
        word("submodel"),
        vector("vector"),
        number("speed"),
    ),
    event(
        "texture",
        "anchor",
        events.Texture,
        choice("slot", {str(slot): slot for slot in events.SLOTS}, sequence(integer(), UNUSUAL)),
        material("material"),
        nil_if(reference("cell", "memcell"), "none"),
    ),
    event(
        "visible",
        "anchor",
        events.Visible,
        choice("visible", events.TRUTH, function("", events.read_odd_truth)),
    ),
    event("friction", None, events.SetNumber, number("value")),
    event("message", None, events.Message, phrase("text", until=LIST_ENDS)),
)

# Directives: a keyword, and then either fields up to a terminator, or a fixed number of them

DIRECTIVES = (
    directive("trainset", vehicles.SceneryTrainset, vehicles.read_trainset, fields=4, words=2),
    directive("endtrainset", vehicles.EndTrainset, vehicles.read_end_trainset, fields=0),
    directive("assignment", vehicles.Assignment, vehicles.read_assignment),
    directive("firstinit", directives.FirstInit, directives.read_first_init, fields=0),
    directive("config", directives.Config, directives.read_config),
    directive("time", directives.Time, directives.read_time),
    directive("atmo", directives.Atmo, directives.read_atmo),
    directive("sky", directives.Sky, directives.read_sky),
    directive("camera", directives.Camera, directives.read_camera),
    directive("isolated", directives.Isolated, directives.read_isolated),
    directive("area", directives.Area, directives.read_area),
    directive("lua", directives.Lua, directives.read_lua, fields=1),
    directive("terrain", directives.Terrain, directives.read_terrain),
    directive("editorterrain", directives.EditorTerrain, directives.read_editor_terrain),
    # These give no record. `core/transforms.pyx` applies the first seven, and the last three are skipped.
    *(directive(keyword, fields=3) for keyword in ("origin", "rotate", "scale")),
    *(directive(keyword, fields=0) for keyword in ("endorigin", "endscale", "group", "endgroup")),
    *(directive(keyword) for keyword in ("light", "description", "test")),
)
