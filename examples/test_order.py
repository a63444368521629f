from pathlib import Path


def test_order(page, phone):
    page.goto(Path(__file__).with_name("order.html").as_uri())
    phone.expect("The total is $24.50")
    phone.tap("the Include cutlery switch")
    phone.expect("Include cutlery is off")
    phone.tap("the Place order button")
    phone.expect('The page says "Order placed"')
