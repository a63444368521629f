"""A whole screen: content, the bars around it, and what lies over it."""

from training.render.compose import blocks, overlays, system
from training.render.compose.node import Node
from training.render.compose.parts import Maybe, Parts, Say
from training.render.compose.screens import SCREENS

_OVERLAYS = (overlays.dialog, overlays.sheet, overlays.menu, overlays.drawer, overlays.toast)
_OVERLAY_WEIGHTS = (8, 6, 4, 2, 6)


def compose_page(ui: Parts, *, calm: bool) -> Node:
    """A calm page has no overlay, error banner or spinner, and is not scrolled: a twin starts from one."""
    make = ui.rng.choices(list(SCREENS), list(SCREENS.values()))[0]
    content = make(ui)
    main = [block for block in content.blocks if block]
    if ui.chance(0.16):
        main.insert(
            0,
            ui.banner(ui.rng.choice(("info", "success") if calm else ("error", "error", "info", "success"))),
        )
    if not calm and ui.chance(0.05):
        main.insert(ui.rng.randint(0, min(2, len(main))), blocks.loading(ui))
    overlay = ui.rng.choices(_OVERLAYS, _OVERLAY_WEIGHTS)[0](ui) if not calm and ui.chance(0.3) else None
    keyboard = None if calm else _focus(ui, [overlay] if overlay else [*main, content.footer])
    navigation = (
        _navigation(ui)
        if content.title and not keyboard and ui.chance(0.1 if content.footer else 0.45)
        else None
    )
    has_fab = content.title and not (content.footer or keyboard or calm) and ui.chance(0.2)
    slots: dict[str, list[Maybe]] = {
        "status": [system.status_bar(ui) if ui.chance(0.92) else None],
        "top": [
            _app_bar(ui, content.title, top_level=bool(navigation))
            if ui.chance(0.95 if content.title else 0.4)
            else None,
            ui.segments("tabs") if content.title and ui.chance(0.22) else None,
        ],
        "main": list(main),
        "fab": [overlays.fab(ui) if has_fab else None],
        "footer": [content.footer],
        "bottom": [navigation],
        "overlay": [overlay],
        "keyboard": [keyboard],
        "system": [system.navigation_bar(ui) if ui.chance(0.85) else None],
    }
    return ui.box(
        "page",
        (node.into(slot) for slot, nodes in slots.items() for node in nodes if node),
        screen_type=make.__name__,
        centred=content.centred,
        scroll=ui.rng.randint(10, 320) if not calm and ui.chance(0.3) else 0,
    )


def _focus(ui: Parts, within: list[Maybe]) -> Maybe:
    """Sometimes focuses a field, and returns the keyboard if one opens."""
    fields = [n for node in within if node for n in node.walk() if n.kind == "field" and n.enabled]
    fields = [field for field in fields if field.type != "digit"]
    if not fields or not ui.chance(0.45):
        return None
    field = ui.rng.choice(fields[:4])
    field.focused = True
    return system.keyboard(ui, numeric=bool(field.style.get("numeric"))) if ui.chance(0.65) else None


def _app_bar(ui: Parts, title: Say, *, top_level: bool) -> Node:
    ios, rtl = ui.theme.ios, ui.theme.rtl
    back = ("chevron_right" if rtl else "chevron_left") if ios else "forward" if rtl else "back"
    lead: Maybe = ui.tool(ui.rng.choice((back, back, back, "close", "menu")), bare=True)
    if top_level:
        lead = ui.tool("menu", bare=True) if ui.chance(0.4) else None
    elif ios and ui.chance(0.3):
        lead = ui.button(ui.say("Cancel"), "text", off=0, bar=True)
    if ui.chance(0.25):
        trail = [
            ui.button(ui.say(ui.rng.choice(("Save", "Done", "Edit", "Next"))), "text", off=0.3, bar=True)
        ]
    else:
        trail = [ui.tool(ui.any_icon(), bare=True, enabled=not ui.chance(0.08)) for _ in ui.some(0, 2)]
        if trail and ui.chance(0.15):
            trail[0].children.append(ui.badge(trail[0], corner=True))
        trail += [ui.tool("more_horizontal" if ios else "more", bare=True)] if ui.chance(0.3) else []
    heading = ui.text(title, "title", bare=True, clip=True) if title else None
    parts = (lead.into("lead") if lead else None, heading, *(node.into("trail") for node in trail))
    return ui.box("app_bar", parts, "app_bar")


def _navigation(ui: Parts) -> Node:
    phrases = [ui.say("Home")._replace(icon="home"), *(ui.pick("destinations") for _ in ui.some(2, 4))]
    bar = ui.tabs("bottom_bar", phrases, icons=True, texts=ui.chance(0.85))
    if ui.chance(0.3):
        tab = ui.rng.choice(bar.children)
        tab.children.append(ui.badge(tab, "" if ui.chance(0.25) else None, corner=True))
    return bar
