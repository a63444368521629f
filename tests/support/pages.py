"""Small web pages for `Phone` to drive."""

HEAD = """<!doctype html><meta name="viewport" content="width=device-width">
<style>
  body { font: 17px sans-serif; margin: 40px 16px; }
  label { display: block; margin: 18px 0 6px; font-size: 14px; }
  input, button { box-sizing: border-box; width: 100%; height: 46px; border-radius: 8px; font: inherit; }
  input { border: 1px solid #888; padding: 0 12px; outline: 0; }
  button { margin-top: 24px; border: 0; background: #1565c0; color: white; }
  p { display: flex; justify-content: space-between; margin: 0; padding: 24px 0;
      border-bottom: 1px solid #ddd; }
</style>"""
SIGN_IN = """<h2>Welcome back</h2>
<label>Email</label><input id="email" value="old@example.com">
<label>Password</label><input id="password" type="password">
<button onclick="setTimeout(() => document.body.innerHTML =
  '<h2>Your order</h2><p><span>Delivery fee</span>$2.50</p><p><span>Total</span>$24.50</p>',
  600)">Continue</button>"""
_TOPICS = "Profile Language Storage Privacy Sounds Display Battery Network Location About"
_ROWS = "".join(f"<p>{topic}</p>" for topic in _TOPICS.split())
SETTINGS = f"<h2>Settings</h2>{_ROWS}<button onclick='window.pressed = true'>Continue</button>"
