"""Turns a tree of components into one kit's HTML."""

from collections.abc import Iterable
from pathlib import Path

import jinja2
from markupsafe import Markup

from training.render.compose.node import Node
from training.render.content.pictures import picture
from training.render.style import icons
from training.render.style.palette import channels, oklch
from training.render.style.theme import Theme

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def markup(page: Node, theme: Theme, modules: Path) -> str:
    """A component that the kit has no macro for is drawn by the procedural kit or the shared layout."""

    def draw(nodes: Iterable[Node]) -> Markup:
        return Markup().join(macros[node.type](node) for node in nodes)

    def svg(name: str, filled: bool | None = None, icon_set: str | None = None) -> Markup:
        drawing = icons.svg(modules, icon_set or theme.icons, name, bool(filled or theme.filled_icons))
        return Markup(drawing)

    helpers = {"t": theme, "draw": draw, "svg": svg, "mark": _mark, "picture": picture, "oklch": oklch}
    macros: dict[str, jinja2.runtime.Macro] = {}
    for alias, name in (("layout", "layout"), ("base", "procedural"), ("kit", theme.kit.name)):
        module = _TEMPLATES.get_template(f"{name}.html.j2").make_module(helpers)
        helpers[alias] = module
        macros |= {
            key: value for key, value in vars(module).items() if isinstance(value, jinja2.runtime.Macro)
        }
    return str(draw([page]))


def root_attributes(theme: Theme) -> dict[str, str]:
    """The attributes of the page's `html` element, through which stylesheets learn the theme."""
    variables = theme.palette | theme.shapes | {"font": theme.font}
    variables |= {f"{name}-rgb": channels(colour) for name, colour in theme.palette.items()}
    classes = [f"x-{part}-{variant}" for part, variant in theme.variants.items()]
    classes += [f"x-{theme.platform}", f"x-top-{theme.bar}", "ios" if theme.look == "ios" else "md"]
    classes += ["dark" if theme.dark else "light", "x-wash" if theme.wash else ""]
    return {
        "class": " ".join(classes),
        "style": "".join(f"--{name}:{value};" for name, value in variables.items())
        + f"font-size:{theme.font_size}px",
        "lang": theme.language,
        "dir": "rtl" if theme.rtl else "ltr",
        "data-bs-theme": "dark" if theme.dark else "light",
    }


def _mark(node: Node, box: str = "") -> Markup:
    """The attributes by which measure.js finds a node. Its header lists the values of `box`."""
    if not node.kind and not node.group:
        return Markup()
    attributes = Markup('data-{}="{}"').format("element" if node.kind else "group", node.key)
    return (
        attributes
        + (Markup(' data-box="{}"').format(box) if box else "")
        + (" data-focus" if node.focused else "")
    )
