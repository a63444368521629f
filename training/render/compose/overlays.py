"""What lies over a screen's content."""

from training.render.compose import blocks
from training.render.compose.node import Node
from training.render.compose.parts import Parts


def _actions(ui: Parts, pool: str, least: int, most: int, macro: str = "item") -> list[Node]:
    icons, items = ui.chance(0.9 if pool == "pages" else 0.5) and macro == "item", []
    for _ in ui.some(least, most):
        phrase = ui.pick(pool)
        item = ui.element(macro, "button", phrase, (phrase.icon or ui.any_icon()) if icons else "")
        item.enabled = not ui.chance(0.12)
        items.append(item)
    return items


def dialog(ui: Parts) -> Node:
    sort = ui.rng.choice(("question", "question", "error", "choice", "entry", "busy"))
    if sort == "busy":
        return ui.box("dialog", [blocks.loading(ui)], "dialog")
    heading = ui.say("Error") if sort == "error" else ui.pick("questions" if sort == "question" else "pages")
    if sort == "error":
        body = ui.box("stack", [ui.text(ui.pick("errors"), "error", bare=True)], "error")
    elif sort == "choice":
        body = blocks.choices(ui, heading=False, flat=True)
    elif sort == "entry":
        body = blocks.fields(ui, most=1)
    else:
        body = ui.text(ui.pick("paragraphs" if ui.chance(0.5) else "summaries"), bare=True)
    labels = [ui.say("OK")] if sort == "error" else [ui.pick("dismissals"), ui.pick("confirmations")]
    actions = [ui.button(label, "text", off=0).into("actions") for label in labels]
    actions[-1].enabled = sort not in ("choice", "entry") or ui.chance(0.6)
    return ui.box("dialog", (ui.text(heading, "title", bare=True).into("title"), body, *actions), "dialog")


def sheet(ui: Parts) -> Node:
    if ui.chance(0.5 if ui.theme.ios else 0.2):
        cancel = ui.element("action", "button", ui.say("Cancel")).into("cancel")
        cancel.enabled = True
        return ui.box("action_sheet", (*_actions(ui, "actions", 2, 4, "action"), cancel), "sheet")
    title = ui.text(ui.pick("pages"), "title", size=1.15, grow=True)
    head = ui.line(title, ui.tool("close") if ui.chance(0.5) else None)
    if ui.chance(0.35):
        body = [ui.box("stack", _actions(ui, "actions", 3, 6), gap=0, bleed=True)]
    else:
        make = ui.rng.choice((blocks.choices, blocks.slider, Parts.chips, blocks.details, blocks.shortcuts))
        body = [make(ui), blocks.buttons(ui)]
    return ui.box("sheet", (head, *body), "sheet", handle=ui.chance(0.7))


def menu(ui: Parts) -> Node:
    top = ui.rng.choice((50, 70, ui.rng.randint(60, max(61, ui.theme.height - 340))))
    side = ui.rng.choice((8, 8, ui.rng.randint(8, 140)))
    return ui.box("menu", _actions(ui, "actions", 2, 6), "menu", top=top, side=side, no_scrim=ui.chance(0.85))


def drawer(ui: Parts) -> Node:
    items = _actions(ui, "pages", 4, 9)
    current = ui.rng.choice(items[:4])
    for item in items:
        item.selected, item.enabled = item is current, True
    name = ui.pick("contacts")
    head = ui.card(ui.avatar(name, 56, letter=ui.chance(0.5)), ui.text(name, "heading"), hero=ui.chance(0.4))
    return ui.box("drawer", (head, *items), "drawer", width=ui.rng.randint(250, 310))


def toast(ui: Parts) -> Node:
    failed = ui.chance(0.3)
    message = ui.text(ui.pick("errors" if failed else "toasts"), "error" if failed else "body", bare=True)
    action = ui.element("toast_action", "button", ui.say("Retry" if failed else "Undo"))
    action.enabled = True
    body = ui.box("stack", [message], "error" if failed else None, grow=True)
    parts = (body, action.into("action") if ui.chance(0.4) else None)
    return ui.box(
        "toast", parts, "toast", bottom=ui.rng.randint(30, 130), red=failed and ui.chance(0.4), no_scrim=True
    )


def fab(ui: Parts) -> Node:
    label = ui.pick("actions") if ui.chance(0.3) else None
    icon = label.icon if label and label.icon else ui.rng.choice(("add", "add", "add", "edit", ui.any_icon()))
    node = ui.element("fab", "button", label or "", icon, tonal=ui.chance(0.5))
    node.enabled = True
    return node
