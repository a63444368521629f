"""How a screen looks: its device, colours, fonts, shapes and icons."""
