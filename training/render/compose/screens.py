"""The types of screen. Each gives its title and content, and page.py puts the bars around them."""

import calendar as months
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta

from training.render.compose import blocks
from training.render.compose.node import Node
from training.render.compose.parts import Maybe, Parts, Say

_Block = Callable[[Parts], Node]


@dataclass
class Content:
    title: Say
    blocks: list[Maybe]
    footer: Maybe = None
    """It stays at the bottom while the blocks scroll."""
    centred: bool = False


def settings(ui: Parts) -> Content:
    extras = (blocks.settings, blocks.settings, blocks.settings, blocks.choices, blocks.slider)
    more = [
        ui.rng.choice(extras)(ui) for _ in range(ui.rng.randint(0, 1) if ui.brief else ui.rng.randint(1, 4))
    ]
    title = ui.say("Settings") if ui.chance(0.5) else ui.pick("pages")
    last = blocks.red_herring(ui) if ui.chance(0.25) else None
    return Content(title, [ui.search() if ui.chance(0.15) else None, blocks.settings(ui), *more, last])


def form(ui: Parts) -> Content:
    extras: tuple[_Block, ...] = (
        blocks.agreement,
        blocks.inline_radios,
        blocks.choices,
        Parts.segments,
        Parts.chips,
        blocks.slider,
    )
    body: list[Maybe] = [
        blocks.fields(ui),
        *(extra(ui) for extra in ui.rng.sample(extras, ui.rng.randint(0, 2))),
    ]
    if ui.chance(0.5):
        return Content(ui.pick("pages"), body, blocks.buttons(ui))
    return Content(ui.pick("pages"), [*body, blocks.buttons(ui)])


def login(ui: Parts) -> Content:
    head = ui.stack(
        ui.image(width=ui.rng.randint(56, 96), round=ui.chance(0.5)) if ui.chance(0.5) else None,
        ui.text(
            ui.say(ui.rng.choice(("Sign in", "Welcome", "Log in"))), "title", size=ui.rng.uniform(1.4, 2)
        ),
        centre=ui.chance(0.6),
    )
    body = [
        head,
        blocks.fields(ui, (ui.rng.choice(("Email", "Username", "Phone number")), "Password")),
        blocks.agreement(ui, ui.say("Remember me")) if ui.chance(0.6) else None,
        ui.button(ui.say("Sign in"), "filled", off=0.35, wide=True),
        ui.button(ui.say("Forgot password?"), "text", off=0, wide=True) if ui.chance(0.6) else None,
        ui.sentence() if ui.chance(0.7) else None,
    ]
    return Content("", body, centred=ui.chance(0.5))


def cart(ui: Parts) -> Content:
    pictures, steppers, receipt = ui.chance(0.6), ui.chance(0.45), ui.chance(0.3)
    rows, prices = [], []
    for _ in ui.some(2, 4):
        product = ui.pick("products")
        name, number = ui.text(product), ui.price(2, 90)
        price = ui.value(number, name, strong=ui.chance(0.5))
        lead = [ui.image(product.icon, width=48) if pictures else None]
        if steppers and not receipt:
            stepper, count = ui.stepper(name)
            number = replace(number, value=number.value * int(count.text))
            row = ui.row(name, price, lead=lead, trail=[stepper]).holds(
                "items", name=name, price=price, quantity=count
            )
        else:
            note = ui.note(ui.pick("variants")) if ui.chance(0.5) else None
            row = ui.row(name, note, lead=lead, trail=[price]).holds(
                "items", name=name, price=price, variant=note
            )
        rows.append(row)
        prices.append(number)
    totals = blocks.totals(ui, replace(prices[0], value=sum((p.value for p in prices[1:]), prices[0].value)))
    if receipt:
        return Content(ui.say("Receipt"), [None if ui.brief else blocks.details(ui), ui.rows(rows), totals])
    extra = ui.rng.choice(
        (None, blocks.agreement(ui), blocks.fields(ui, (ui.rng.choice(("Promo code", "Note")),)))
    )
    pay = ui.button(ui.pick("checkouts"), "filled", wide=True)
    return Content(ui.say(ui.rng.choice(("Cart", "Checkout"))), [ui.rows(rows), extra, totals], pay)


def transactions(ui: Parts) -> Content:
    label = ui.note(ui.pick("accounts"))
    balance = ui.value(ui.price(50, 40000, sign=-1 if ui.chance(0.15) else 1), label, size=2, strong=True)
    icons, plus, red, day, rows = ui.chance(0.7), ui.chance(0.7), ui.chance(0.5), ui.today, []
    for _ in ui.some(3, 10):
        earned = ui.chance(0.3)
        phrase = ui.pick("income" if earned else "spending")
        day -= timedelta(ui.rng.randrange(3))
        name, when = ui.text(phrase, clip=True), ui.note(ui.formats.day(day))
        tone = "success" if earned else "error" if red else ""
        amount = ui.value(
            ui.price(2, 2500, sign=1 if earned else -1, plus=plus), name, tone=tone, strong=True
        )
        lead = ui.icon(phrase.icon, disc=True) if icons else None
        rows.append(
            ui.row(name, when, lead=[lead], trail=[amount]).holds(
                "transactions", name=name, date=when, amount=amount
            )
        )
    head = ui.card(label, balance, hero=ui.chance(0.5), centre=ui.chance(0.4), gap=4)
    extra = None if ui.brief else ui.rng.choice((None, blocks.shortcuts, Parts.segments, blocks.buttons))
    return Content(
        ui.say("Transactions"), [head, extra(ui) if extra else None, ui.rows(rows, ui.pick("sections"))]
    )


def products(ui: Parts) -> Content:
    grid, rated, buy, items = ui.chance(0.5), ui.chance(0.5), ui.chance(0.5), []
    photos, height = ui.chance(0.35), ui.rng.randint(80, 150)
    for _ in ui.some(3, 8):
        product = ui.pick("products")
        name = ui.text(product, clip=grid)
        price = ui.value(ui.price(2, 900), name, strong=True, tone="error" if ui.chance(0.1) else "")
        rating = ui.note(ui.number(2.5, 5, places=1)) if rated else None
        stars = ui.line(ui.icon("star", size=15, filled=True), rating, gap=4) if rating else None
        emoji = "" if photos else product.icon
        if grid:
            add = ui.round_button("add", name, size=30, variant="filled") if buy else None
            tag = ui.badge(name, ui.pick("chips"), tone="accent") if ui.chance(0.15) else None
            item = ui.card(
                ui.image(emoji, height=height),
                name,
                stars,
                ui.line(price, add, spread=True),
                tag,
                gap=5,
                tight=True,
            )
        elif buy:
            add = ui.button(ui.say("Add"), "tonal", small=True)
            item = ui.row(name, stars, price, lead=[ui.image(emoji, width=64)], trail=[add])
        else:
            item = ui.row(name, stars, lead=[ui.image(emoji, width=56)], trail=[price], tap=True)
        items.append(item.holds("products", name=name, price=price, rating=rating))
    listing = (
        ui.box("grid", items, "list", columns=2 if ui.theme.width < 600 else 4) if grid else ui.rows(items)
    )
    return Content(
        ui.say("Shop"),
        [ui.search() if ui.chance(0.4) else None, ui.chips() if ui.chance(0.4) else None, listing],
    )


def dashboard(ui: Parts) -> Content:
    extras: tuple[_Block, ...] = (
        blocks.chart,
        blocks.progress,
        blocks.tiles,
        blocks.details,
        Parts.segments,
        blocks.shortcuts,
    )
    return Content(
        ui.pick("sections"), [blocks.tiles(ui), *(e(ui) for e in ui.rng.sample(extras, 1 if ui.brief else 3))]
    )


def table(ui: Parts) -> Content:
    return Content(
        ui.pick("pages"), [ui.segments() if ui.chance(0.5) else None, blocks.table(ui), blocks.buttons(ui)]
    )


def weather(ui: Parts) -> Content:
    mean, unit = ui.rng.uniform(-14, 28), ui.rng.choice(("°", "°", "°C"))
    city, sky = ui.text(ui.pick("cities"), "heading", size=1.4), ui.pick("skies")
    now = ui.value(ui.number(mean - 2, mean + 2, unit), city, size=ui.rng.uniform(3, 5), light=True)
    head = ui.card(
        city, ui.icon(sky.icon, size=48), now, ui.text(sky), centre=True, hero=ui.chance(0.6), gap=2
    )
    facts = blocks.tiles(ui, [
        (ui.say("Feels like"), ui.number(mean - 5, mean, unit)),
        (ui.say("Humidity"), ui.number(20, 99, "%")),
        (ui.say("Wind"), ui.number(1, 50, "km/h")),
    ])  # fmt: skip
    rows = []
    for ahead in ui.some(3, 7):
        day = ui.text(ui.formats.weekday(ui.today + timedelta(ahead), "EEEE"))
        low = ui.value(ui.number(mean - 9, mean - 1, unit), day, tone="muted")
        high = ui.value(ui.number(mean, mean + 7, unit), day)
        icon = ui.icon(ui.pick("skies").icon)
        rows.append(ui.row(day, trail=[icon, low, high]).holds("forecast", day=day, low=low, high=high))
    return Content(ui.say("Weather"), [head, None if ui.brief else facts, ui.rows(rows)])


def alarms(ui: Parts) -> Content:
    rows, size, light = [], ui.rng.uniform(1.5, 2.6), ui.chance(0.5)
    for minutes in sorted(ui.rng.sample(range(300, 1380, 5), len(ui.some(2, 7)))):
        time = ui.text(ui.formats.clock(minutes), size=size, light=light)
        name, switch = ui.note(ui.pick("alarms")), ui.toggle("switch", time, off=0.04)
        time.style["tone"] = "" if switch.checked else "muted"
        rows.append(ui.row(time, name, trail=[switch]).holds("alarms", time=time, name=name, on=switch))
    return Content(ui.say("Alarms"), [ui.rows(rows)])


def chat(ui: Parts) -> Content:
    bubbles, minutes, timed = [], ui.rng.randrange(1300), ui.chance(0.6)
    for _ in ui.some(3, 10):
        minutes += ui.rng.randrange(9)
        message = ui.text(ui.pick("messages"))
        time = ui.note(ui.formats.clock(minutes), size=0.7) if timed else None
        bubbles.append(
            ui.box("bubble", (message, time), "row", mine=ui.chance(0.5)).holds(
                "messages", text=message, time=time
            )
        )
    send = ui.round_button("send", off=0.3, size=42, variant="filled") if ui.chance(0.5) else ui.tool("send")
    composer = ui.line(ui.tool(ui.rng.choice(("attach", "add", "emoji"))), ui.search("Message", ""), send)
    return Content(ui.pick("contacts"), [ui.box("stack", bubbles, "list", gap=8)], composer)


def mail(ui: Parts) -> Content:
    letters, subjects, stars, rows = ui.chance(0.6), ui.chance(0.5), ui.chance(0.4), []
    for age in ui.some(3, 11):
        contact, unread = ui.pick("contacts"), ui.chance(0.35)
        sender = ui.text(contact, strong=unread, clip=True)
        subject = ui.text(ui.pick("subjects"), size=0.9, clip=True) if subjects else None
        preview = ui.note(ui.pick("paragraphs" if subjects else "messages"), clip=True)
        when = (
            ui.formats.day(ui.today - timedelta(age))
            if age > 2
            else ui.formats.clock(1200 - 170 * age - ui.rng.randrange(99))
        )
        time = ui.note(when, size=0.76)
        count = ui.badge(sender, tone="accent") if unread and not stars else None
        side = ui.stack(time, ui.tool("star", size=20) if stars else count, end=True, gap=4)
        row = ui.row(
            sender, subject, preview, lead=[ui.avatar(contact, 42, letter=letters)], trail=[side], tap=True
        )
        rows.append(
            row.holds(
                "conversations", sender=sender, subject=subject, preview=preview, time=time, unread=count
            )
        )
    return Content(
        ui.say("Inbox" if subjects else "Messages"), [ui.search() if ui.chance(0.4) else None, ui.rows(rows)]
    )


def _duration(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02d}"


def player(ui: Parts) -> Content:
    seek, length = ui.gauge("slider"), ui.rng.randint(100, 500)
    play = ui.round_button(ui.rng.choice(("play", "pause")), size=64, variant="filled")
    skip = [ui.tool(name, size=32, enabled=not ui.chance(0.2)) for name in ("previous", "next")]
    song = ui.stack(
        ui.text(ui.pick("songs"), "heading", size=1.3), ui.note(ui.pick("genres")), gap=2, grow=True
    )
    body: list[Maybe] = [
        ui.image(height=ui.rng.randint(180, 320)),
        ui.line(song, ui.tool("heart")),
        ui.line(seek),
        ui.line(ui.note(_duration(length * (seek.fraction or 0))), ui.note(_duration(length)), spread=True),
        ui.line(ui.tool("shuffle"), skip[0], play, skip[1], ui.tool("repeat"), spread=True),
    ]
    return Content(ui.say("Music"), body, centred=True)


def library(ui: Parts) -> Content:
    songs, selecting, rows = ui.chance(0.5), ui.chance(0.25), []
    for _ in ui.some(3, 12):
        phrase = ui.pick("songs" if songs else "files")
        name = ui.text(phrase, clip=True)
        size = ui.value(
            _duration(ui.rng.randint(90, 400)) if songs else ui.number(0.1, 90, "MB", 1),
            name,
            size=0.85,
            tone="muted",
        )
        lead = ui.image(width=46) if songs else ui.icon(phrase.icon, disc=True)
        end = ui.toggle("checkbox", name, off=0.05) if selecting else ui.tool("more").named(name)
        fields = {"name": name, "length" if songs else "size": size, "chosen": end if selecting else None}
        rows.append(
            ui.row(name, size, lead=[lead], trail=[end], tap=True).holds(
                "songs" if songs else "files", **fields
            )
        )
    return Content(ui.say("Library" if songs else "Files"), [ui.rows(rows)])


def tasks(ui: Parts) -> Content:
    rows, dated, bins = [], ui.chance(0.5), ui.chance(0.3)
    for ahead in ui.some(3, 10):
        name = ui.text(ui.pick("tasks"))
        done = ui.toggle("checkbox", name, off=0.08)
        name.style["struck"] = done.checked and bins
        due = ui.note(ui.formats.day(ui.today + timedelta(ahead), "MMMEd")) if dated else None
        row = ui.row(name, due, lead=[done], trail=[ui.tool("delete").named(name) if bins else None])
        rows.append(row.holds("tasks", name=name, done=done, due=due))
    return Content(ui.say("Tasks"), [ui.segments() if ui.chance(0.4) else None, ui.rows(rows)])


def profile(ui: Parts) -> Content:
    name = ui.pick("contacts")
    head = ui.stack(
        ui.avatar(name, ui.rng.randint(64, 110), letter=ui.chance(0.3)),
        ui.text(name, "heading", size=1.35),
        ui.note(f"member{ui.rng.randint(10, 999)}@example.com"),
        centre=True,
        gap=5,
    )
    counts = blocks.tiles(ui, [(ui.pick("stats"), ui.number(0, ui.rng.choice((50, 3000)))) for _ in range(3)])
    photos = ui.box("grid", (ui.image(height=110) for _ in range(6)), columns=3, gap=3)
    return Content(
        ui.say("Profile"),
        [head, counts, blocks.buttons(ui), photos if ui.chance(0.3) else blocks.settings(ui)],
    )


def search(ui: Parts) -> Content:
    rows = []
    for _ in ui.some(3, 8):
        name = ui.text(ui.pick("cities" if ui.theme.language == "en" else "products"))
        distance = ui.value(ui.number(0.2, 90, "km", 1), name, tone="muted", size=0.87)
        rows.append(
            ui.row(name, lead=[ui.icon("location")], trail=[distance], tap=True).holds(
                "results", name=name, distance=distance
            )
        )
    return Content(ui.say("Search"), [ui.search(), ui.chips(), ui.rows(rows, ui.pick("sections"))])


def calendar(ui: Parts) -> Content:
    first = ui.today.replace(day=1)
    monday = first - timedelta(first.weekday())
    cells = [ui.note(ui.formats.weekday(monday + timedelta(n), "EEEEE"), centre=True) for n in range(7)]
    cells += [ui.stack() for _ in range(first.weekday())]
    earliest = ui.rng.randint(1, ui.today.day) if ui.chance(0.3) else 1
    for number in range(1, months.monthrange(first.year, first.month)[1] + 1):
        day = ui.element("day", "button", str(number))
        day.selected, day.enabled = number == ui.today.day, number >= earliest
        cells.append(day)
    arrows = [ui.tool("chevron_left"), ui.tool("chevron_right")][:: -1 if ui.theme.rtl else 1]
    head = ui.line(arrows[0], ui.text(ui.formats.day(first, "yMMMM"), "heading"), arrows[1], spread=True)
    rows = []
    for hour in sorted(ui.rng.sample(range(7, 21), len(ui.some(1, 4)))):
        name = ui.text(ui.pick("events"))
        time = ui.value(ui.formats.clock(60 * hour), name, tone="muted")
        rows.append(ui.row(name, trail=[time]).holds("events", name=name, time=time))
    return Content(
        ui.say("Calendar"),
        [ui.card(head, ui.box("grid", cells, columns=7, gap=2), bare=ui.chance(0.5)), ui.rows(rows)],
    )


def empty(ui: Parts) -> Content:
    picture = (
        ui.icon(ui.any_icon(), size=ui.rng.randint(48, 96))
        if ui.chance(0.6)
        else ui.image(width=160, round=True)
    )
    message = ui.stack(
        picture,
        ui.text(ui.pick("empty"), "heading", size=1.3, centre=True),
        ui.note(ui.pick("paragraphs"), centre=True),
        ui.button(ui.pick("actions")) if ui.chance(0.7) else None,
        centre=True,
    )
    return Content(
        ui.pick("pages"), [blocks.loading(ui) if not ui.brief and ui.chance(0.25) else message], centred=True
    )


def passcode(ui: Parts) -> Content:
    typed = ui.rng.randint(0, 4)
    boxes = [ui.field(None, str(ui.rng.randrange(10)) if n < typed else "", macro="digit") for n in range(4)]
    title = ui.text(ui.say("Enter code"), "title", size=1.4)
    keys = [ui.element("pad_key", "key", digit) for digit in "1234567890"]
    keys.append(ui.element("pad_key", "key", icon="backspace"))
    for node in (*keys, *boxes):
        node.enabled, node.label = True, title if node in boxes else None
    cells = (*keys[:9], ui.stack(), *keys[9:])
    pad = ui.box("grid", cells, "keypad", columns=3, pad=ui.rng.choice(("discs", "rings", "bare", "tiles")))
    return Content("", [ui.stack(title, ui.line(*boxes), centre=True), pad], centred=True)


def feed(ui: Parts) -> Content:
    return Content(
        ui.pick("sections"),
        [ui.chips() if ui.chance(0.4) else None, *(blocks.article(ui) for _ in ui.some(1, 3))],
    )


def mixture(ui: Parts) -> Content:
    makers: list[Callable[[Parts], Node]] = ui.rng.sample(
        blocks.MIXTURE, 3 if ui.brief else ui.rng.randint(4, 7)
    )
    return Content(ui.pick("pages"), [make(ui) for make in makers])


SCREENS: dict[Callable[[Parts], Content], float] = {
    settings: 6, form: 5, login: 2, cart: 3.5, transactions: 2.5, products: 2, dashboard: 1.5, table: 1,
    weather: 1, alarms: 1, chat: 1, mail: 1.5, player: 0.7, library: 1, tasks: 1.2, profile: 1, search: 1,
    calendar: 0.6, empty: 0.8, passcode: 0.5, feed: 0.8, mixture: 6,
}  # fmt: skip
"""Each type of screen, with how often it is drawn."""
