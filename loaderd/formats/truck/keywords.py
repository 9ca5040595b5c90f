"""The game's 120 keywords, and which section is open after each."""

import re

# What a line is when it has no keyword.
DATA = ""
COMMENT = ";"  # or a blank line
GROUP = ";grp:"
TITLE = "title"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SECTIONS = _words("""
    airbrakes animators assetpacks axles beams brakes cab camerarail cameras cinecam collisionboxes commands
    commands2 contacters customdashboardinputs engine engoption engturbo exhausts fixes flaregroups_no_import
    flares flares2 flares3 flexbodies flexbodywheels fusedrag globals guisettings help hooks hydros interaxles
    lockgroups managedmaterials materialflarebindings meshwheels meshwheels2 minimass nodes nodes2 particles
    pistonprops props railgroups ropables ropes rotators rotators2 screwprops scripts shocks shocks2 shocks3
    slidenodes soundsources soundsources2 texcoords ties torquecurve transfercase triggers turbojets
    turboprops turboprops2 videocamera wheeldetachers wheels wheels2 wings
""")
FLAGS = _words("""
    disabledefaultsounds forwardcommands hideInChooser importcommands lockgroup_default_nolock rescuer rollon
    slidenode_connect_instantly
""")
ADVANCED = "enable_advanced_deformation"
TEXT_BLOCKS = _words("comment description")
ENDS = _words("end end_comment end_description end_section")
DISCARDING = _words("set_shadows SlopeBrake")
OBSOLETE = _words("envmap hookgroup nodecollision rigidifiers")
SWITCHES = _words("section end_section")

WITH_ARGUMENTS = _words("""
    AntiLockBrakes cruisecontrol default_skin extcamera guid set_collision_range set_skeleton_settings
    speedlimiter submesh_groundmodel TractionControl author fileformatversion fileinfo detacher_group
    set_beam_defaults set_beam_defaults_scale set_default_minimass set_inertia_defaults
    set_managedmaterials_options set_node_defaults add_animation flexbody_camera_mode forset forvert
    prop_camera_mode section sectionconfig SlopeBrake
""")
BARE = SECTIONS | FLAGS | TEXT_BLOCKS | ENDS | OBSOLETE | {ADVANCED, "backmesh", "submesh", "set_shadows"}
SPELLINGS = {keyword.lower(): keyword for keyword in sorted(BARE | WITH_ARGUMENTS)}

OPENERS = SECTIONS | TEXT_BLOCKS | DISCARDING
CLOSERS = ENDS | _words("author fileformatversion fileinfo submesh section sectionconfig")
BOUNDARIES = OPENERS | CLOSERS  # a `;grp:` line holds until the next of these

_FIRST_WORD = re.compile(r"([A-Za-z][A-Za-z0-9_]*)([ \t,:|]|$)")


def keyword_of(line: str) -> str:
    """Return a line's keyword as the game spells it, or else `DATA`, `COMMENT` or `GROUP`."""
    text = line.lstrip(" \t").rstrip("\r\n")
    if text[:1] in ";/":
        return GROUP if text.startswith(GROUP) else COMMENT
    if text[0].isdigit():
        return DATA
    if text[:6].lower() == "forset":
        return "forset"
    if not (match := _FIRST_WORD.match(text)):
        return DATA
    keyword = SPELLINGS.get(match[1].lower(), DATA)
    stands_right = match[2] if keyword in WITH_ARGUMENTS else not text[match.end(1) :].strip(" \t")
    return keyword if stands_right else DATA


def section_after(keyword: str) -> str | None:
    """Return the section that is open after one of the `BOUNDARIES`."""
    return keyword if keyword in OPENERS else None


def on_its_own(comment: str) -> str:
    """Return a comment as a whole line, where it must not start a group."""
    return f"; {comment[1:]}" if comment.startswith(GROUP) else comment


def groups_of(line: str) -> tuple[str, ...]:
    names = (name.strip() for name in line.partition(GROUP)[2].split(","))
    return tuple(dict.fromkeys(name for name in names if name))
