"""Runs of components that several types of screen share."""

from dataclasses import replace
from datetime import timedelta

from training.render.compose.node import Node
from training.render.compose.parts import Parts, Say
from training.render.content.numbers import Number
from training.render.truth import Kind

_FIELDS = (
    "Email", "Username", "Phone number", "City", "Address", "Postal code", "Card number", "Amount", "Title",
    "Note", "Website", "Date", "Promo code", "Category", "Quantity", "Description", "Nickname", "Password",
)  # fmt: skip
_FIELD_ICONS = {"Email": "mail", "Username": "person", "Password": "lock", "Phone number": "phone"}
_NUMERIC = ("Phone number", "Postal code", "Card number", "Amount", "Quantity")


def chevron(ui: Parts) -> Node:
    return ui.icon("chevron_left" if ui.theme.rtl else "chevron_right", size=16, tone="muted")


def settings(ui: Parts, *, least: int = 2, most: int = 6, heading: bool = True) -> Node:
    icons, tiles, notes = ui.chance(0.5), ui.chance(0.35), ui.rng.choice((0, 0.3, 0.9))
    chevrons = ui.theme.ios or ui.chance(0.3)
    toggle: Kind = "switch" if ui.chance(0.8) else "checkbox"
    toggles = ui.rng.choice((0.1, 0.5, 0.6, 1))
    rows = []
    for _ in ui.some(least, most):
        is_toggle = ui.chance(toggles)
        phrase = ui.pick("toggles" if is_toggle else "pages")
        title = ui.text(phrase)
        below = ui.note(ui.pick("summaries")) if ui.chance(notes) else None
        hue = ui.rng.randrange(1, 360) if tiles else None
        lead = ui.icon(phrase.icon or ui.any_icon(), tile=hue) if icons else None
        if is_toggle:
            control = ui.toggle(toggle, title)
            title.style["faded"] = not control.enabled and ui.chance(0.8)
            row = ui.row(title, below, lead=[lead], trail=[control])
            rows.append(row.holds("settings", name=title, on=control))
            continue
        value = ui.value(ui.pick("options"), title, tone="muted") if ui.chance(0.45) else None
        badge = ui.badge(title) if not value and ui.chance(0.12) else None
        trail = [badge, chevron(ui) if chevrons else None]
        if value and not ui.theme.ios and ui.chance(0.6):
            value.style["size"] = 0.87
            row = ui.row(title, value, lead=[lead], trail=trail, tap=True)
        else:
            row = ui.row(title, below, lead=[lead], trail=[value, *trail], tap=True)
        rows.append(row.holds("settings", name=title, value=value))
    return ui.rows(rows, ui.pick("sections") if heading and ui.chance(0.75) else None)


def choices(ui: Parts, *, heading: bool = True, flat: bool = False) -> Node:
    """Radio buttons, checkboxes, or rows of which one has a tick."""
    manner = ui.rng.choice(
        ("radio", "radio", "checkbox", "tick" if ui.theme.ios or ui.chance(0.4) else "radio")
    )
    count = ui.some(2, 5)
    chosen, leading, rows = ui.rng.choice(count), ui.chance(0.7), []
    for index in count:
        title = ui.text(ui.pick("chips" if manner == "checkbox" else "options"))
        if manner == "tick":
            title.selected = index == chosen
            tick = ui.toggle("radio", title, True, 0) if title.selected else None
            if tick:
                tick.type = "tick"
            rows.append(ui.row(title, trail=[tick], tap=True).holds("options", name=title, chosen=tick))
            continue
        control = (
            ui.toggle("radio", title, index == chosen) if manner == "radio" else ui.toggle("checkbox", title)
        )
        title.style["faded"] = not control.enabled
        row = ui.row(title, lead=[control]) if leading else ui.row(title, trail=[control])
        rows.append(row.holds("options", name=title, chosen=control))
    return ui.rows(rows, ui.pick("sections") if heading and ui.chance(0.8) else None, flat=flat)


def agreement(ui: Parts, say: Say | None = None) -> Node:
    title = ui.text(say or ui.pick("toggles"), size=0.92, grow=True)
    if ui.chance(0.7):
        return ui.line(ui.toggle("checkbox", title), title, group="row")
    return ui.line(title, ui.toggle("switch", title), group="row")


def inline_radios(ui: Parts) -> Node:
    titles = [ui.text(ui.pick("options"), clip=True) for _ in range(2)]
    chosen = ui.rng.choice(titles)
    pairs = (ui.line(ui.toggle("radio", t, t is chosen), t, group="row", gap=8, grow=True) for t in titles)
    return ui.line(*pairs)


def slider(ui: Parts) -> Node:
    phrase = ui.pick("levels")
    title = ui.text(phrase, grow=True)
    control = ui.gauge("slider", title)
    percent = 100 * (control.fraction or 0)
    shown = ui.value(ui.number(percent, percent, "%"), title, tone="muted") if ui.chance(0.6) else None
    icon = ui.icon(phrase.icon) if phrase.icon and ui.chance(0.5) else None
    return ui.box("stack", (ui.line(title, shown), ui.line(icon, control)), "row", gap=6)


def progress(ui: Parts) -> Node:
    title = ui.text(ui.pick("stats"), grow=True)
    bar = ui.gauge("progress", title)
    percent = 100 * (bar.fraction or 0)
    return ui.box(
        "stack", (ui.line(title, ui.value(ui.number(percent, percent, "%"), title)), bar), "row", gap=8
    )


def steppers(ui: Parts) -> Node:
    rows = []
    for _ in ui.some(1, 3):
        title = ui.text(ui.pick("products"))
        stepper, count = ui.stepper(title)
        rows.append(ui.row(title, trail=[stepper]).holds("quantities", name=title, quantity=count))
    return ui.rows(rows)


def _entry(ui: Parts, name: str) -> Say:
    def digits(count: int) -> str:
        return "".join(ui.rng.choices("0123456789", k=count))

    handle = ui.rng.choice(("user", "hello", "demo", "team", "guest", "test.account")) + digits(
        ui.rng.randrange(3)
    )
    pools = {
        "City": "cities",
        "Title": "tasks",
        "Note": "messages",
        "Category": "chips",
        "Description": "subjects",
    }
    if name in pools:
        return ui.pick(pools[name])
    return {
        "Email": f"{handle}@example.{ui.rng.choice(('com', 'org', 'net'))}",
        "Phone number": f"({ui.rng.randint(201, 989)}) 555-01{digits(2)}",
        "Address": f"{ui.rng.randint(1, 240)} {ui.rng.choice(('Station Road', 'Main St', 'Park Avenue'))}",
        "Postal code": digits(5),
        "Card number": f"4111 {digits(4)} {digits(4)} {digits(4)}",
        "Amount": ui.formats.show(ui.number(1, 3000, places=2)),
        "Quantity": str(ui.rng.randint(1, 40)),
        "Website": f"https://example.com/{handle}",
        "Date": ui.formats.day(ui.today + timedelta(ui.rng.randrange(90)), "yMd"),
        "Promo code": ui.rng.choice(("SAVE", "WELCOME", "SPRING")) + digits(2),
        "Password": "x" * ui.rng.randint(5, 14),
    }.get(name, handle)


def fields(ui: Parts, names: tuple[str, ...] = (), *, most: int = 6) -> Node:
    filled, icons, hints = ui.rng.choice((0.1, 0.55, 0.55, 0.95)), ui.chance(0.25), ui.chance(0.55)
    nodes = []
    for name in names or ui.rng.sample(_FIELDS, len(ui.some(min(2, most), most))):
        value = _entry(ui, name) if ui.chance(filled) else ""
        hint: Say = ""
        if hints:
            examples = name not in ("Password", "Category") and ui.chance(0.35)
            prompt = f"{ui.rng.choice(('Enter', 'Your', 'Add'))} {name.lower()}"
            plain = (
                prompt
                if ui.theme.language == "en" and ui.chance(0.7)
                else ui.say(ui.rng.choice(("Required", "Optional")))
            )
            hint = _entry(ui, name) if examples else plain
        node = ui.field(
            ui.say(name), value, hint, numeric=name in _NUMERIC, tall=name == "Note" and ui.chance(0.5)
        )
        node.password, node.enabled = name == "Password", most == 1 or not ui.chance(0.12)
        if icons:
            node.children.append(ui.icon(_FIELD_ICONS.get(name, "edit"), size=20, tone="muted").into("lead"))
        ending = {"Password": ui.rng.choice(("eye", "eye_off")), "Category": "dropdown", "Date": "calendar"}
        if (name in ending and ui.chance(0.8)) or (value and ui.chance(0.1)):
            trail = ui.icon(ending.get(name, "close"), size=20, tone="muted", clickable=True)
            node.children.append(trail.into("trail"))
        if node.enabled and ui.chance(0.1):
            node.style["invalid"] = True
            message = ui.text(ui.pick("field_errors"), "error", size=0.78).named(node.label)
            node.children.append(ui.box("stack", [message], "error").into("help"))
        elif ui.chance(0.12):
            node.children.append(ui.note(ui.pick("summaries"), size=0.78).into("help"))
        nodes.append(node)
    return ui.box("form", nodes, bleed=True)


def buttons(ui: Parts) -> Node:
    if ui.chance(0.45):
        first = ui.button(ui.pick("dismissals"), ui.rng.choice(("outlined", "text", "tonal")), grow=True)
        return ui.line(first, ui.button(ui.pick("actions"), "filled", grow=True))
    if ui.chance(0.5):
        return ui.stack(*(ui.button(ui.pick("actions"), wide=True) for _ in ui.some(1, 3)))
    return ui.line(*(ui.button(ui.pick("actions"), small=ui.chance(0.3)) for _ in ui.some(1, 3)), wrap=True)


def shortcuts(ui: Parts) -> Node:
    cells, variant = [], ui.rng.choice(("tonal", "filled", "outlined"))
    for _ in range(ui.rng.choice((3, 4, 4, 8))):
        phrase = ui.pick("destinations")
        title = ui.text(phrase, size=0.8, clip=True)
        cells.append(
            ui.stack(ui.round_button(phrase.icon, title, size=50, variant=variant), title, centre=True, gap=6)
        )
    return ui.box("grid", cells, columns=min(len(cells), 4))


def measurement(ui: Parts) -> tuple[Say, Number]:
    if ui.chance(0.4):
        return ui.pick("stats"), ui.number(0, ui.rng.choice((9, 60, 400, 25000)))
    if ui.chance(0.25):
        return ui.pick("accounts"), ui.price(20, 9000)
    fact = ui.pick("facts")
    return fact, ui.number(1, 100 if fact.icon in ("%", "°C") else 300, fact.icon, ui.rng.choice((0, 0, 1)))


def tiles(ui: Parts, facts: list[tuple[Say, Number]] | None = None) -> Node:
    columns = len(facts) if facts else ui.rng.choice((2, 2, 3, 3))
    facts = facts or [measurement(ui) for _ in range(columns * ui.rng.choice((1, 1, 2)))]
    above, centre, bare, icons = ui.chance(0.5), ui.chance(0.5), ui.chance(0.3), ui.chance(0.3)
    size = ui.rng.uniform(1.2, 1.6) if columns == 2 else ui.rng.uniform(0.95, 1.15)
    cards = []
    for label, number in facts:
        name = ui.note(label, clip=True)
        value = ui.value(number, name, size=size, strong=True)
        icon = ui.icon(ui.any_icon()) if icons else None
        card = ui.card(
            icon, *((name, value) if above else (value, name)), centre=centre, bare=bare, gap=3, tight=True
        )
        cards.append(card.holds("statistics", label=name, value=value))
    return ui.box("grid", cards, "list", columns=columns)


def details(ui: Parts) -> Node:
    facts: list[tuple[Say, Say | Number]] = [
        (ui.say("Order number"), f"#{ui.rng.randint(1000, 999999)}"),
        (ui.say("Date"), ui.formats.day(ui.today, "yMMMd")),
        (ui.say("Time"), ui.formats.clock(ui.rng.randrange(1440))),
        (ui.say("Status"), ui.pick("statuses")),
        (ui.say("Version"), ".".join(str(ui.rng.randrange(14)) for _ in range(3))),
        (ui.say("City"), ui.pick("cities")),
        *(measurement(ui) for _ in range(4)),
    ]
    facts = ui.rng.sample(facts, len(ui.some(2, 6)))
    if ui.chance(0.35):
        return ui.card(ui.box("stack", (ui.pair(*fact, "details") for fact in facts), "list"))
    stacked, rows = ui.chance(0.35), []
    for label, shown in facts:
        name = ui.note(label) if stacked else ui.text(label)
        value = ui.value(shown, name, tone="" if stacked else "muted")
        row = ui.row(name, value) if stacked else ui.row(name, trail=[value])
        rows.append(row.holds("details", label=name, value=value))
    return ui.rows(rows, ui.pick("sections") if ui.chance(0.5) else None)


def totals(ui: Parts, subtotal: Number) -> Node:
    lines = [(ui.say("Subtotal"), subtotal), *((ui.pick("charges"), ui.price(1, 9)) for _ in ui.some(1, 2))]
    if ui.chance(0.4):
        off = (-subtotal.value / ui.rng.choice((4, 5, 10))).quantize(subtotal.value)
        lines.append((ui.say("Discount"), replace(subtotal, value=off)))
    total = replace(subtotal, value=sum((number.value for _, number in lines[1:]), subtotal.value))
    rows = [ui.pair(label, number, "totals", size=0.94) for label, number in lines]
    rows.append(ui.pair(ui.say("Total"), total, "totals", strong=True, size=ui.rng.uniform(1, 1.25)))
    return ui.card(ui.box("stack", rows, "list", gap=ui.rng.randint(4, 12)), bare=ui.chance(0.4))


def table(ui: Parts) -> Node:
    columns = {
        "price": ("Price", lambda: ui.price(1, 900)),
        "quantity": ("Quantity", lambda: ui.number(1, 120)),
        "change": ("Change", lambda: ui.number(-9, 9, "%", 1, plus=True)),
        "weight": ("Weight", lambda: ui.number(0.1, 30, "kg", 1)),
    }
    chosen = ui.rng.sample(list(columns), ui.rng.choice((2, 2, 3)))
    heads = [
        ui.text(ui.say(name), "heading", size=0.82, clip=True)
        for name in ("Name", *(columns[c][0] for c in chosen))
    ]
    rows = []
    for _ in ui.some(3, 9):
        name = ui.text(ui.pick("products"), size=0.88, clip=True)
        cells = {
            c: ui.value(columns[c][1](), head, size=0.88) for c, head in zip(chosen, heads[1:], strict=True)
        }
        rows.append(ui.box("table_row", (name, *cells.values()), "row").holds("table", name=name, **cells))
    manner = ui.rng.choice(("ruled", "striped", "boxed"))
    return ui.box("table", (ui.box("table_row", heads), ui.box("stack", rows, "list", gap=0)), manner=manner)


def chart(ui: Parts) -> Node:
    days = [ui.today + timedelta(n) for n in range(7)]
    bars = [ui.rng.randint(8, 100) for _ in range(ui.rng.choice((7, 7, 14, 24)))]
    plot = ui.element("chart", "image", bars=bars, curve=ui.chance(0.45), height=ui.rng.randint(80, 170))
    axis = ui.line(
        *(ui.note(ui.formats.weekday(day), size=0.7, clip=True) for day in days), spread=True, gap=2
    )
    return ui.card(ui.text(ui.pick("stats"), "heading"), plot, axis, bare=ui.chance(0.3))


def article(ui: Parts) -> Node:
    count = ui.note(ui.number(1, 900))
    actions = ui.line(ui.tool(ui.rng.choice(("heart", "thumb_up"))), count, ui.tool("chat"), ui.tool("share"))
    return ui.card(
        ui.image(height=ui.rng.randint(100, 200)) if ui.chance(0.7) else None,
        ui.text(ui.pick("headlines"), "heading"),
        ui.note(ui.pick("paragraphs")) if ui.chance(0.6) else None,
        actions if ui.chance(0.5) else ui.line(ui.button(ui.pick("actions"), small=True)),
        bare=ui.chance(0.3),
    )


def paragraph(ui: Parts) -> Node:
    heading = ui.text(ui.pick("pages"), "heading", size=ui.rng.uniform(1, 1.5)) if ui.chance(0.6) else None
    return ui.stack(heading, ui.text(ui.pick("paragraphs"), size=ui.rng.uniform(0.85, 1)), gap=6)


def red_herring(ui: Parts) -> Node:
    """Red text that is not an error message, so that colour alone does not mean an error."""
    if ui.chance(0.5):
        return ui.button(
            ui.pick("warnings"), ui.rng.choice(("text", "outlined", "filled")), danger=True, wide=True
        )
    return ui.text(ui.pick("warnings"), tone="error", strong=ui.chance(0.5))


def loading(ui: Parts) -> Node:
    caption = ui.note(ui.say("Loading…")) if ui.chance(0.4) else None
    return ui.stack(ui.spinner().named(caption), caption, centre=True)


MIXTURE = (
    settings, settings, choices, agreement, inline_radios, slider, progress, steppers, fields, buttons,
    buttons, shortcuts, tiles, details, table, chart, article, paragraph, red_herring,
    Parts.chips, Parts.segments, Parts.search, Parts.sentence,
)  # fmt: skip
